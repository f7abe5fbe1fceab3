import type { Pod } from '../model/workload.ts'

export const crashLoop = 'CrashLoopBackOff'
export const notCreated = 'NotCreated'
const waitsForEarlierPod = 'WaitsForEarlierPod'

/** The kubelet's reasons that waiting alone does not fix. ContainerCreating and PodInitializing are merely slow. */
const obstacles = new Set([
  crashLoop,
  'ErrImagePull',
  'ImagePullBackOff',
  'ErrImageNeverPull',
  'InvalidImageName',
  'ImageInspectError',
  'RegistryUnavailable',
  'SignatureValidationFailed',
  'CreateContainerConfigError',
  'CreateContainerError',
  'RunContainerError',
  'PreCreateHookError',
  'PreStartHookError',
  'PostStartHookError',
])

/** Why one of the pod's containers cannot start, in the kubelet's or the scheduler's word. */
export function obstacleIn(pod: Pod | undefined): string | undefined {
  if (!pod || pod.deletedAt !== undefined) return undefined
  if (pod.unschedulable) return 'Unschedulable'
  return [...pod.initContainers, ...pod.containers].find(({ reason = '' }) => obstacles.has(reason))?.reason
}

/** The first pod of a StatefulSet that is missing or, under OrderedReady, not Ready. Later ones are created after it. */
export type PodAhead = 'Missing' | 'Starting' | 'Stuck'

/** Why a wanted pod does not exist. A seat that has no member to lose simply waits for its turn. */
export function obstacleToCreation(ahead: PodAhead | undefined, first: boolean): string | undefined {
  if (!ahead) return notCreated
  if (first || ahead === 'Starting') return undefined
  return ahead === 'Stuck' ? waitsForEarlierPod : notCreated
}
