import { text } from 'node:stream/consumers'
import { execa } from 'execa'
import { type App, instanceIdOf, kube, pathOf, ref, test, until } from './harness/index.ts'
import { open } from './harness/kube.ts'
import { preload } from './harness/preload.ts'
import { pinned, untilCleared } from './harness/story.ts'

/** Each new spec is answered by a pass, which would have replaced the pod. */
async function untilPassesLater(app: App) {
  for (const patience of ['31s', '32s']) await app.configure({ patience })
  return kube.get(ref('Pod', app.manifests.resource.metadata.namespace, `${app.name}-0`))
}

const TAKES_OUR_PORTS = `
  import { createServer } from 'node:net'
  for (const port of [19090, 19092]) createServer().listen(port).unref()`

const LIST_PORTS = `fs.readFileSync('/proc/net/tcp', 'utf8').match(/0100007F:\\w+(?= \\S+ 0A)/g).sort().join()`

test.concurrent('a pod is adopted once its quota has room, and then outlives its sidecar', async ({
  scenario,
  expect,
}) => {
  const { namespace, group } = scenario
  const quota = await kube.create({
    ...ref('ResourceQuota', namespace, 'team'),
    spec: { hard: { 'limits.memory': '300Mi' } },
  })
  await until('the quota', async () => (await kube.get(quota)).status.used)
  const app = await scenario.define('kafkajs', {
    replicas: 1,
    spec: pinned('5m'),
    env: preload(TAKES_OUR_PORTS),
    edit({ statefulSet }) {
      Object.assign(statefulSet.spec.template.spec.containers[0], {
        resources: { limits: { cpu: '500m', memory: '200Mi' } },
        ports: [{ containerPort: 19090 }],
        readinessProbe: { tcpSocket: { port: 19092 }, periodSeconds: 1 },
      })
    },
  })
  await app.createStatefulSet()
  await scenario.settled()
  const { uid } = app.pod(0).metadata
  await app.createResource()
  expect((await app.untilDiagnosed('NoSidecar')).message).toMatch(
    /app-0.*ResourceQuota team.*256Mi more of limits.memory/,
  )
  const { metadata } = await untilPassesLater(app)
  expect([metadata.uid, metadata.deletionTimestamp]).toEqual([uid, undefined])

  await kube.patch(quota, { spec: { hard: { 'limits.memory': '456Mi' } } })
  await until('the replacement', () => instanceIdOf(app.pod(0)))
  await app.untilReady()
  expect(app.pod(0).status.qosClass).toBe('Guaranteed')
  const traffic = await scenario.produce()
  await traffic.audit()

  const inSidecar = (command: string[]) => execa`kubectl exec -n ${namespace} app-0 -c seatkeeper -- ${command}`
  const loopbackPorts = async () => (await inSidecar(['/nodejs/bin/node', '-p', LIST_PORTS])).stdout.split(',')
  const [ports, rebalances] = [await loopbackPorts(), group.rebalances()]
  expect(ports).toHaveLength(2)
  await app.signal(0, 'SIGKILL', 'seatkeeper')
  await until('the restart', () =>
    app.pod(0).status.initContainerStatuses.some((each) => each.restartCount === 1 && each.started),
  )
  await traffic.audit()
  expect(await loopbackPorts()).toEqual(ports)
  expect([app.runs(0).length, app.pod(0).status.containerStatuses[0].restartCount]).toEqual([2, 0])
  expect(group.rebalances()).toBe(rebalances)

  const fromOutside = async (path: string) =>
    text(await open(`${pathOf(ref('Pod', namespace, 'app-0:19091'))}/proxy${path}`))
  await expect(fromOutside('/terminating')).rejects.toMatchObject({ status: 403 })
  expect(await fromOutside('/metrics')).toContain('seatkeeper_sidecar_terminating 0')
  await inSidecar(app.pod(0).spec.initContainers[0].lifecycle.preStop.exec.command)
  expect(await fromOutside('/metrics')).toContain('seatkeeper_sidecar_terminating 1')
})

test.concurrent.for([
  ['hostNetwork', { hostNetwork: true, nodeSelector: { pool: 'none' } }],
  ['Windows', { nodeSelector: { 'kubernetes.io/os': 'windows' } }],
] as const)(
  'a %s pod is left without a sidecar, status says why, and it is not replaced',
  async ([cause, pod], { scenario, expect }) => {
    const labels = { 'pod-security.kubernetes.io/enforce': 'privileged' }
    await kube.patch(ref('Namespace', undefined, scenario.namespace), { metadata: { labels } })
    const edit = ({ statefulSet }) => Object.assign(statefulSet.spec.template.spec, pod)
    const app = await scenario.define('kafkajs', { replicas: 1, edit })
    await app.createResource()
    await app.createStatefulSet()
    expect((await app.untilDiagnosed('NoSidecar')).message).toMatch(new RegExp(`app-0.*${cause}.*Env`))
    expect((await untilPassesLater(app)).spec.initContainers).toBeUndefined()
    expect(new Set(scenario.pods.history.map(({ object }) => object.metadata.uid)).size).toBe(1)
    expect(app.condition()).toMatchObject({ status: 'False', reason: 'NoSidecar' })

    await app.configure({ mode: 'Env' })
    await untilCleared(app, 'NoSidecar')
    await until('a pod with its variables', () => instanceIdOf(app.pod(0)))
  },
)
