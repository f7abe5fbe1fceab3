import { instanceIdOf } from '../../e2e/harness/app.ts'
import { call, kube, pathOf, ref } from '../../e2e/harness/kube.ts'
import { ENABLED } from '../../e2e/harness/manifests.ts'
import { until } from '../../e2e/harness/until.ts'
import type { Broker } from './broker.ts'

export const PODS = 10
const FINALIZER = 'seatkeeper.dev/bench'
const image = 'localhost/none:lab'

/** Plays the kubelet. No scheduler takes these pods, so nothing else reports on them. */
function report(pod, state) {
  const running = 'running' in state
  const containerStatuses = [{ name: 'app', image, imageID: '', restartCount: 0, ready: running, state }]
  const conditions = [{ type: 'Ready', status: running ? 'True' : 'False' }]
  const body = { status: { phase: 'Running', conditions, containerStatuses } }
  return call(`${pathOf(pod)}/status`, { method: 'PATCH', body, type: 'application/strategic-merge-patch+json' })
}

/** A ConsumerGroup and its StatefulSet, seated. `lingering` pods stay, once deleted, until they are let go. */
export async function addGroup(broker: Broker, namespace: string, name: string, lingering = false) {
  const groupId = `${namespace}.${name}`
  const spec = { groupId, statefulSets: [name], kafka: { bootstrapServers: [broker.address] } }
  await kube.create({ ...ref('ConsumerGroup', namespace, name), spec })
  const template = {
    metadata: { labels: { app: name, [ENABLED]: 'true' }, finalizers: lingering ? [FINALIZER] : [] },
    spec: { schedulerName: 'none', automountServiceAccountToken: false, containers: [{ name: 'app', image }] },
  }
  const set = { replicas: PODS, podManagementPolicy: 'Parallel', selector: { matchLabels: { app: name } }, template }
  const statefulSet = await kube.create({ ...ref('StatefulSet', namespace, name), spec: set })
  const pods: any[] = []
  for (let ordinal = 0; ordinal < PODS; ordinal++) {
    const pod = ref('Pod', namespace, `${name}-${ordinal}`)
    pods.push(await until('a pod', () => report(pod, { running: { startedAt: new Date().toISOString() } })))
  }
  const instanceIds = pods.map((pod) => instanceIdOf(pod)!)
  if (instanceIds.includes(undefined!)) throw new Error(`A pod of ${groupId} missed injection.`)
  const memberIds = await broker.seat(groupId, instanceIds)
  return { groupId, statefulSet, pods, instanceIds, memberIds }
}

export type FleetGroup = Awaited<ReturnType<typeof addGroup>>

/**
 * Scales a lingering group away pod by pod. From each report of an exit, it times the member's removal, and the API
 * server's answer to the report, in which the operator has no part.
 */
export async function timeReleases(broker: Broker, { groupId, statefulSet, pods, instanceIds }: FleetGroup) {
  const times: { releaseMs: number; reportMs: number }[] = []
  for (let left = PODS - 1; left >= 0; left--) {
    const pod = pods[left]
    const removed = broker.removalOf(instanceIds[left]!).then(() => performance.now())
    await kube.patch(statefulSet, { spec: { replicas: left } })
    await until('the pod to terminate', async () => (await kube.get(pod)).metadata.deletionTimestamp, {
      intervalMs: 50,
    })
    const [{ state }] = pod.status.containerStatuses
    const reportedAt = performance.now()
    await report(pod, { terminated: { ...state.running, exitCode: 0, finishedAt: new Date().toISOString() } })
    const reportMs = performance.now() - reportedAt
    times.push({ releaseMs: (await removed) - reportedAt, reportMs })
    await broker.seat(groupId, instanceIds.slice(0, left))
    await kube.patch(pod, { metadata: { finalizers: null } })
  }
  await Promise.all(
    [statefulSet, ref('ConsumerGroup', statefulSet.metadata.namespace, statefulSet.metadata.name)].map((each) =>
      kube.delete(each),
    ),
  )
  return times
}

export async function addNamespace(name: string) {
  await kube.create(ref('Namespace', undefined, name))
  await until('the default service account', () => kube.get(ref('ServiceAccount', name, 'default')))
}
