import { podNameOf } from '../model/identity.ts'
import type { Pod, StatefulSet } from '../model/workload.ts'

export const crashLoop = 'CrashLoopBackOff'
export const notCreated = 'NotCreated'

/** The kubelet's reasons that waiting alone does not mend. ContainerCreating and PodInitializing are merely slow. */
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

export function obstacleIn(pod: Pod): string | undefined {
  if (pod.deletedAt !== undefined) return undefined
  if (pod.unschedulable) return 'Unschedulable'
  return [...pod.initContainers, ...pod.containers].find(({ reason = '' }) => obstacles.has(reason))?.reason
}

/** Why a wanted seat's app cannot start, if anything shows that it cannot. */
export function obstacleFor(set: StatefulSet, ordinal: number, pods: ReadonlyMap<string, Pod>): string | undefined {
  const podAt = (at: number): Pod | undefined => pods.get(podNameOf({ statefulSet: set.name, ordinal: at }))
  const pod = podAt(ordinal)
  if (pod) return obstacleIn(pod)
  // OrderedReady creates a pod only once all before it are Ready, so it is as stuck as the first that is not.
  for (let before = set.start; set.ordered && before < ordinal; before++) {
    const earlier = podAt(before)
    if (!earlier) break
    if (!earlier.ready || earlier.deletedAt !== undefined) return obstacleIn(earlier) && notCreated
  }
  return notCreated
}
