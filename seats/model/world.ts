import type { Template } from './client-settings.ts'
import type { Progress } from './progress.ts'
import type { Report } from './report.ts'
import type { Resource } from './resource.ts'
import type { Pod, StatefulSet } from './workload.ts'

/** The epoch of a KIP-848 member that has left and keeps its seat. */
export const away = -2

export interface Member {
  memberId: string
  instanceId?: string
  clientId?: string
  /** The address that it joined from, as the broker saw it. */
  host?: string
  topics: string[]
  assignment: Record<string, number[]>
  /** KIP-848 only. */
  epoch?: number
}

export interface Problem {
  reason: string
  message: string
}

/** A group as Kafka described it just now. */
export interface Observation {
  clusterId: string
  protocol: 'Classic' | 'Consumer' | 'None' | 'Other'
  state: string
  assignor?: string
  members: Member[]
  /**
   * The group epoch, or the generation of a Stable classic group. `unsupported`: only a hold's heartbeats can find it.
   * `exhausted`: the search has given up.
   */
  generation: number | 'unknown' | 'unsupported' | 'exhausted'
  /** What the broker does with the timeout that a returning member brings. By default it applies it. */
  newTimeouts?: 'Applied' | 'Ignored' | 'Unknown'
  /** For the subscribed topics. Missing if Kafka did not tell. */
  partitionCounts?: Record<string, number>
  bounds?: { minMs: number; maxMs: number }
  /** The timeout in force for a KIP-848 group. */
  groupTimeoutMs?: number
  /** The cluster's groups, by the base ids of their static members. */
  groupsByBaseId?: ReadonlyMap<string, string[]>
}

export const hidesGeneration = ({ generation }: Observation): boolean =>
  generation === 'unsupported' || generation === 'exhausted'

/** All that the planner knows. The pods must be read after the group, so that they are the fresher of the two. */
export interface World {
  now: number
  /** When the group was last observed, if this operator has observed it. */
  lastObservedAt?: number
  /** How long this operator has had nothing new to put in the status. */
  unchangedForMs?: number
  clusterName: string
  resource: Resource
  /** Other ConsumerGroups with the same group id or one of the same StatefulSets. */
  overlapping: Resource[]
  /** Those that the spec or a seat names, and any other in the namespace whose pods' ids could be taken for theirs. */
  statefulSets: StatefulSet[]
  /** Names in the spec that belong to a Deployment. */
  deployments: string[]
  /** What the named StatefulSets' templates tell their apps. */
  templates?: Template[]
  pods: Pod[]
  unreachableNodes: string[]
  /** By pod UID, while the channel to that pod's sidecar is up. */
  reports: ReadonlyMap<string, Report>
  /** The member ids whose latest heartbeat from the operator was accepted. */
  held: ReadonlySet<string>
  /** Missing when the group could not be observed. */
  kafka?: Observation
  /** Missing until the offsets have been read. */
  progress?: Progress | 'Unreadable'
  /** Why the group could not be observed, or what else Kafka or Kubernetes refused. */
  problem?: Problem
  /** A pod created now can be expected to get its injection. */
  webhookReady: boolean
}
