import { text } from 'node:stream/consumers'
import { execa } from 'execa'
import { pino } from 'pino'
import { Api } from '../../kubernetes/api.ts'
import { loadKubeconfig } from '../../kubernetes/kubeconfig.ts'
import { follow } from '../../operator/kubernetes/watch.ts'
import { Mirror } from '../../reconciler/mirror.ts'
import { inLab } from '../lab/places.ts'
import { accountWith } from './harness/accounts.ts'
import { kube, operatorPods, pathOf, ref, test, until } from './harness/index.ts'
import { open } from './harness/kube.ts'

test.concurrent('a client that priority and fairness turns away still gets its first list and all its answers', async ({
  scenario,
  expect,
  onTestFinished,
}) => {
  const { namespace } = scenario
  const { user, token } = await accountWith(scenario, 'slow', [
    { apiGroups: [''], resources: ['configmaps'], verbs: ['list', 'watch', 'create'] },
  ])
  const named = { apiVersion: 'flowcontrol.apiserver.k8s.io/v1', metadata: { name: namespace } }
  const limited = { nominalConcurrencyShares: 0, borrowingLimitPercent: 0, limitResponse: { type: 'Reject' } }
  const everything = { verbs: ['*'], apiGroups: ['*'], resources: ['*'], namespaces: ['*'] }
  const rules = [{ subjects: [{ kind: 'User', user: { name: user } }], resourceRules: [everything] }]
  for (const object of [
    { ...named, kind: 'PriorityLevelConfiguration', spec: { type: 'Limited', limited } },
    {
      ...named,
      kind: 'FlowSchema',
      spec: { priorityLevelConfiguration: named.metadata, matchingPrecedence: 500, rules },
    },
  ]) {
    await kube.create(object)
    onTestFinished(async () => void (await kube.delete(object)))
  }
  const config = loadKubeconfig({}, process.env)
  config.users = [{ name: config.getCurrentUser()!.name, token: await token() }]
  const api = new Api({ config, deadlineMs: 120_000 })
  const path = pathOf(ref('ConfigMap', namespace))
  const rejections = new RegExp(`^apiserver_flowcontrol_rejected_requests_total.*"${namespace}".* [1-9]`, 'm')

  let created = 0
  const create = () => api.create(path, { metadata: { name: `map-${created++}` } })
  await until('a request to be turned away', async () => {
    await Promise.all(Array.from({ length: 20 }, create))
    return rejections.test(await text(await open('/metrics')))
  })

  const seen = new Set<string>()
  const mirror = new Mirror((key) => key.includes('/map-') && seen.add(key))
  await Promise.all([
    ...Array.from({ length: 10 }, create),
    follow(api, { path, read: () => true, mirror }, pino({ enabled: false }), scenario.signal),
  ])
  await until('every map', () => seen.size === created)
  expect(
    (await kube.list(ref('ConfigMap', namespace))).filter(({ metadata }) => /^map-/.test(metadata.name)),
  ).toHaveLength(created)
})

test.concurrent('the demo and the tests have no route to a pod, as on kind', async ({ expect }) => {
  const [{ status }] = await operatorPods()
  const script = `net.connect(8080, '${status.podIP}', process.exit); setTimeout(process.exit, 3000, 1)`
  expect((await execa({ reject: false })`${inLab('unrouted')} node --eval ${script}`).exitCode).toBe(1)
})
