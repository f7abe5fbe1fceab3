// What one tenant of a shared cluster can have the operator do.
import { once } from 'node:events'
import { request } from 'node:https'
import { json } from 'node:stream/consumers'
import { accountWith } from './harness/accounts.ts'
import { withObjects } from './harness/commands.ts'
import { kube, operatorPods, RELEASE, ref, test, until } from './harness/index.ts'
import { forwardPort } from './harness/port-forward.ts'

const writesGroups = { apiGroups: ['seatkeeper.dev'], resources: ['consumergroups'], verbs: ['create', 'get', 'patch'] }
const reads = (...resourceNames: string[]) => ({
  apiGroups: [''],
  resources: ['secrets'],
  verbs: ['get'],
  resourceNames,
})
const edits = (verb: string, ...resourceNames: string[]) => ({
  apiGroups: ['apps'],
  resources: ['statefulsets'],
  verbs: [verb],
  resourceNames,
})

test.concurrent('a ConsumerGroup is refused unless its author may read its Secrets and edit its StatefulSets', async ({
  scenario,
  expect,
}) => {
  const names = Array.from({ length: 32 }, (_, index) => `set${index}`)
  const [none, some, all] = await Promise.all([
    accountWith(scenario, 'none', [writesGroups]),
    accountWith(scenario, 'some', [writesGroups, reads('mine'), edits('update', ...names.slice(0, 9))]),
    accountWith(scenario, 'all', [writesGroups, reads(), edits('patch')]),
  ])
  async function apply({ user }, statefulSets: string[], connection = {}, labels = {}) {
    const { metadata, ...type } = ref('ConsumerGroup', scenario.namespace, 'app')
    const spec = {
      groupId: scenario.groupId,
      statefulSets,
      kafka: { bootstrapServers: ['kafka.kafka.svc:9092'], ...connection },
    }
    const run = withObjects({ ...type, metadata: { ...metadata, labels }, spec })({ reject: false })
    const { failed, stderr } = await run`kubectl apply --server-side --as ${user} -f -`
    return failed ? stderr : 'applied'
  }

  expect(await apply(none, ['set0'])).toContain(`${none.user} may not edit the StatefulSet set0`)
  expect(await apply(some, ['set0', 'theirs'])).toContain('may not edit the StatefulSet theirs')
  expect(await apply(some, ['set0'], { secretName: 'theirs' })).toContain('may not get the Secret theirs')
  expect(await apply(some, ['set0'], { tls: { caSecretName: 'theirs' } })).toContain('may not get the Secret theirs')
  expect(await apply(some, names.slice(0, 9))).toContain('more than 8 StatefulSets')
  expect(await apply(some, names.slice(0, 8), { secretName: 'mine', tls: { caSecretName: 'mine' } })).toBe('applied')
  expect(await apply(all, names, { secretName: 'theirs' })).toBe('applied')

  // What is stored can be applied again and labelled by anyone, but not pointed elsewhere.
  expect(await apply(none, names, { secretName: 'theirs' }, { team: 'shop' })).toBe('applied')
  expect(await apply(none, names, { secretName: 'theirs', bootstrapServers: ['mine:9092'] })).toContain('may not get')
  await until('the operator to write its status', () => scenario.resources.get('app').status.conditions)

  // A request takes the right on the StatefulSets, but none on the Secrets. Anyone may take one back.
  const onCall = await accountWith(scenario, 'on-call', [writesGroups, edits('patch')])
  const annotate = ({ user }, change: string) =>
    withObjects()({ reject: false })`kubectl annotate -n ${scenario.namespace} consumergroup app ${change} --as ${user}`
  expect((await annotate(none, 'seatkeeper.dev/request={}')).stderr).toContain('may not edit the StatefulSet set0')
  expect((await annotate(onCall, 'seatkeeper.dev/request={}')).stderr).toBe('')
  expect((await annotate(none, 'seatkeeper.dev/request-')).stderr).toBe('')
})

test.concurrent("the webhook tells a caller without a StatefulSet's UID nothing, not even whether it exists", async ({
  scenario,
  expect,
}) => {
  const app = await scenario.define('kafkajs', { replicas: 0 })
  await app.createResource()
  const { uid } = (await kube.apply(app.manifests.statefulSet)).metadata
  const port = await forwardPort((await operatorPods())[0], 9443, scenario.signal)
  const { webhooks } = await kube.get(ref('MutatingWebhookConfiguration', undefined, RELEASE))
  const trust = { ca: atob(webhooks[0].clientConfig.caBundle), servername: `${RELEASE}.${RELEASE}.svc` }
  async function ask(name: string, uid?: string) {
    const ownerReferences = [{ kind: 'StatefulSet', name, uid, controller: true }]
    const object = { ...app.manifests.statefulSet.spec.template, metadata: { name: `${name}-0`, ownerReferences } }
    const call = request({
      ...trust,
      host: '127.0.0.1',
      port,
      path: '/inject',
      method: 'POST',
      headers: { 'content-type': 'application/json' },
    })
    call.end(JSON.stringify({ request: { uid: 'mine', namespace: scenario.namespace, object } }))
    return ((await json((await once(call, 'response'))[0])) as any).response
  }

  expect(atob((await ask('app', uid)).patch)).toContain(scenario.groupId)
  const nothing = { uid: 'mine', allowed: true, warnings: [expect.any(String)] }
  expect([await ask('app', 'guessed'), await ask('app')]).toEqual([nothing, nothing])
  expect(await ask('absent', 'guessed')).toEqual(await ask('app', 'guessed'))
})
