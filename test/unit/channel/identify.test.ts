import { expect, test } from 'vitest'
import { identifier } from '../../../operator/channel/identify.ts'

const audience = 'seatkeeper.seatkeeper.svc'
const pods = { 'shop/app-0': { uid: 'one', instanceId: 'id.0' }, 'shop/app-1': { uid: 'two' } }

const user = (namespace: string, name?: string, uid?: string) => ({
  username: `system:serviceaccount:${namespace}:default`,
  extra: name && { 'authentication.kubernetes.io/pod-name': [name], 'authentication.kubernetes.io/pod-uid': [uid] },
})
const good = { authenticated: true, audiences: [audience], user: user('shop', 'app-0', 'one') }

test.for([
  ["a pod's own", {}, { namespace: 'shop', name: 'app-0', uid: 'one' }],
  ['not valid', { authenticated: false }, 'TokenRefused'],
  ['for the API server', { audiences: ['https://kubernetes.default.svc'] }, 'TokenRefused'],
  ['accepted with no regard for the audience', { audiences: undefined }, 'TokenRefused'],
  ['bound to no pod', { user: user('shop') }, 'TokenRefused'],
  ["a person's", { user: { ...good.user, username: 'oidc:system:serviceaccount:shop:default' } }, 'TokenRefused'],
  ["a namesake's in another namespace", { user: user('other', 'app-0', 'one') }, 'PodUnknown'],
  ["an earlier or later pod's of the same name", { user: user('shop', 'app-0', 'three') }, 'PodUnknown'],
  ["an uninjected pod's", { user: user('shop', 'app-1', 'two') }, 'PodUnknown'],
] as const)('who calls with a token that is %s', async ([, change, expected]) => {
  const asked: object[] = []
  const api: any = { create: async (_, review) => asked.push(review) && { status: { ...good, ...change } } }
  const identify = identifier(api, audience, (namespace, name) => pods[`${namespace}/${name}`])
  expect(await identify('token')).toEqual(expected)
  expect(asked).toEqual([{ spec: { token: 'token', audiences: [audience] } }])
})
