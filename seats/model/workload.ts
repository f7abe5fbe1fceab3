/** The few facts about Kubernetes objects that the rules need. Their times are by other machines' clocks. */

export const enabledLabel = 'seatkeeper.dev/enabled'
export const gatePrefix = 'seated.seatkeeper.dev/'
export const annotations = {
  instanceId: 'seatkeeper.dev/instance-id',
  sessionTimeoutMs: 'seatkeeper.dev/session-timeout-ms',
  injections: 'seatkeeper.dev/injections',
}

export interface Container {
  name: string
  state: 'waiting' | 'running' | 'terminated'
  /** Why it waits, in the kubelet's word. */
  reason?: string
  /** How often it has been started. That numbers its latest run, be that running or over. */
  runs: number
  /** How its last run ended, with the kubelet's word for it. */
  exit?: { code: number; reason?: string }
}

export interface Pod {
  name: string
  uid: string
  createdAt: number
  /** When its deletion was asked for. */
  deletedAt?: number
  /** Succeeded or Failed: no container will start again. */
  finished: boolean
  node?: string
  /** For a pod that lacks injection: its own addresses, which a hostNetwork pod does not have. */
  addresses?: string[]
  /** The revision of the template that it was made from. */
  revision?: string
  unschedulable: boolean
  ready: boolean
  labelled: boolean
  instanceId?: string
  /** For a pod that lacks its sidecar: why a replacement would get none, or be refused with one. */
  sidecarObstacle?: string
  sessionTimeoutMs?: number
  /** For each ConsumerGroup that it was injected for, the digest of that spec. */
  injections: Record<string, string>
  /** The ConsumerGroups whose readiness gate is still shut. */
  shutGates: string[]
  containers: Container[]
  initContainers: Container[]
}

export interface StatefulSet {
  name: string
  /** The first ordinal. */
  start: number
  replicas: number
  deleting: boolean
  /** `OrderedReady`. */
  ordered: boolean
  /** Pods before this index keep the old template. */
  partition: number
  /** The controller has pods left to replace. */
  rolling: boolean
  /** The revision that the controller replaces pods with, if it does and has caught up with the spec. */
  revision?: string
  minReadyMs: number
  labelled: boolean
  containers: string[]
}

const meshProxies = new Set([
  'istio-proxy',
  'linkerd-proxy',
  'linkerd-debug',
  'consul-dataplane',
  'envoy-sidecar',
  'kuma-sidecar',
])

/** The containers that run consumers. A mesh proxy may outlive them. */
export function appOf<C extends { name: string }>(containers: C[], named: string[] | undefined): C[] {
  return containers.filter(({ name }) => (named ? named.includes(name) : !meshProxies.has(name)))
}

export const wants = (set: StatefulSet | undefined, ordinal: number): set is StatefulSet =>
  set !== undefined && !set.deleting && ordinal >= set.start && ordinal < set.start + set.replicas

/** The highest ordinals are the spares, but at least one pod is always a seat. */
export const isSpareOrdinal = (
  { start, replicas }: Pick<StatefulSet, 'start' | 'replicas'>,
  ordinal: number,
  spares: number,
): boolean => spares > 0 && ordinal > start && ordinal >= start + replicas - spares

/** Whether a staged rollout keeps this ordinal on the old template. */
export const isHeldBack = (set: StatefulSet, ordinal: number): boolean => ordinal < set.start + set.partition
