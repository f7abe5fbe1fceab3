import type { Spec } from '../model/resource.ts'
import { type PodSpec, type Requirements, selects, without } from './pod-manifest.ts'
import { type Quota, quotaObstacle } from './quota.ts'
import type { LimitRange } from './resource-bounds.ts'
import { sidecarName } from './sidecar-container.ts'
import { withoutHandoverHook } from './sidecar-hooks.ts'
import { type Ports, portsFor } from './sidecar-ports.ts'
import { resourcesFor } from './sidecar-resources.ts'

/** How the sidecar fits into one pod. */
export interface Fit {
  ports: Ports
  resources: Requirements
}

export interface Fitting {
  own: Spec['sidecar']
  chartResources: Requirements
  limitRanges: LimitRange[]
  /** On the webhook's second call, the resources that the sidecar has by now. */
  current?: Requirements
}

const osLabels = ['kubernetes.io/os', 'beta.kubernetes.io/os']

function runsOnWindows(pod: PodSpec): boolean {
  if (pod.os) return pod.os.name === 'windows'
  const { nodeSelector = {}, affinity } = pod
  const terms = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms
  return (
    osLabels.some((label) => nodeSelector[label] === 'windows') ||
    'node.kubernetes.io/windows-build' in nodeSelector ||
    (terms?.every(({ matchExpressions }) =>
      matchExpressions?.some((expression) => osLabels.includes(expression.key) && !selects(expression, 'linux')),
    ) ??
      false)
  )
}

function obstacleIn(pod: PodSpec): string | undefined {
  if (pod.hostNetwork)
    return "Under hostNetwork every process on the node could use the sidecar's connection to Kafka. Turn hostNetwork off, or set spec.mode to Env."
  if (runsOnWindows(pod)) return 'The sidecar does not run on Windows. Set spec.mode to Env.'
  if (pod.containers.some(({ name }) => name === sidecarName))
    return `The pod has a container of its own named ${sidecarName}. Rename it.`
  return undefined
}

export const withoutSidecar = (pod: PodSpec): PodSpec => ({
  ...pod,
  containers: pod.containers.map(withoutHandoverHook),
  initContainers: without(pod.initContainers, [sidecarName]),
})

/** `pod` is without the sidecar. Text says why it must stay so, and how to change that. */
export function fitSidecar(pod: PodSpec, { own, chartResources, limitRanges, current }: Fitting): Fit | string {
  const obstacle = obstacleIn(pod)
  if (obstacle) return obstacle
  const ports = portsFor(pod, own?.ports)
  if (typeof ports === 'string') return ports
  const resources = resourcesFor(pod, limitRanges, { chart: chartResources, own: own?.resources, current })
  return typeof resources === 'string' ? resources : { ports, resources }
}

/**
 * Why the replacement of this running pod would get no sidecar, or be refused with one. The webhook itself ignores
 * quotas, which may still count the pod that has just gone.
 */
export function replacementObstacle(pod: PodSpec, fitting: Fitting, quotas: Quota[]): string | undefined {
  const rest = withoutSidecar(pod)
  const fit = fitSidecar(rest, fitting)
  return typeof fit === 'string' ? fit : quotaObstacle(rest, fit.resources, fitting.limitRanges, quotas)
}
