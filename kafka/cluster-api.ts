/** How to reach one Kafka cluster. Certificates and keys are PEM text. */
export interface ClusterSettings {
  bootstrapServers: string[]
  tls?: { ca?: string; cert?: string; key?: string }
  sasl?:
    | { mechanism: 'PLAIN' | 'SCRAM-SHA-256' | 'SCRAM-SHA-512'; username: string; password: string }
    | { mechanism: 'OAUTHBEARER'; tokenEndpoint: string; clientId: string; clientSecret: string; scope?: string }
}

export type FailureReason =
  | 'BrokerUnreachable'
  | 'CertificateUntrusted'
  | 'TlsFailed'
  | 'AuthenticationFailed'
  | 'AclMissing'
  | 'BrokerUnsupported'
  | 'BrokerRefused'

/** Every failure of a Cluster method. The message names the cause and the fix, and never a credential. */
export class KafkaFailure extends Error {
  readonly reason: FailureReason

  constructor(reason: FailureReason, message: string) {
    super(message)
    this.reason = reason
  }
}

export interface StaticMember {
  memberId: string
  instanceId: string
}

export interface DescribedMember {
  memberId: string
  instanceId?: string
  clientId: string
  /** Subscribed topics. A classic group shows them only while it is Stable. */
  topics: string[]
  /** Assigned partitions by topic. */
  assignment: Record<string, number[]>
  /** Set for a KIP-848 member; -2 while it is away and its seat is kept. */
  epoch?: number
  /** The generation that a classic member reports in its subscription, if it does. */
  generationHint?: number
}

export interface DescribedGroup {
  /** `None`: no such group. `Other`: a streams, share or Connect group, whose members are not shown. */
  protocol: 'Classic' | 'Consumer' | 'None' | 'Other'
  /** Kafka's own word: Stable, PreparingRebalance, CompletingRebalance, Assigning, Reconciling, Empty or Dead. */
  state: string
  assignor?: string
  /** The group epoch under KIP-848. */
  epoch?: number
  members: DescribedMember[]
}

/** `replaced`: the instance id now belongs to another member id. `gone`: the group does not know it. */
export type Outcome = 'done' | 'replaced' | 'gone'

/** `unsupported`: this broker cannot be probed safely. `unknown`: not found this time. */
export type Generation = number | 'unknown' | 'unsupported'

export interface TimeoutBounds {
  minMs: number
  maxMs: number
}

/** What Seatkeeper asks of one Kafka cluster. Every call settles within a deadline. */
export interface Cluster {
  clusterId(): Promise<string>
  /** Calls made close together share one request per broker. */
  describe(groupId: string): Promise<DescribedGroup>
  /** Instance ids by group id, for every consumer group that has some and may be described. It is costly: call it rarely. */
  staticMembers(): Promise<Record<string, string[]>>
  /** Leaves out topics that do not exist, and never creates one. Fails if one may not be described. */
  partitionCounts(topics: string[]): Promise<Record<string, number>>
  /** One LeaveGroup, so one rebalance. It names both ids, which makes each entry a compare-and-delete. */
  remove(groupId: string, members: StaticMember[], reason: string): Promise<Outcome[]>
  /**
   * A classic group's generation, which changes nothing and restarts no timer. It is quick near `from`. A long search
   * reads `unknown` and goes on in the background: ask again with the same `from`.
   */
  generation(groupId: string, member: { memberId: string; instanceId?: string }, from: number): Promise<Generation>
  /** Restarts an absent classic member's session timer. `stale`: the generation has moved on. */
  heartbeat(groupId: string, member: StaticMember, generation: number): Promise<Outcome | 'rebalancing' | 'stale'>
  /** Frees a dead KIP-848 member's instance id for its successor, and keeps its partitions. */
  vacate(groupId: string, member: StaticMember): Promise<Outcome>
  /** Causes exactly one rebalance of a Stable classic group, and removes or fences no member. */
  rebalance(groupId: string): Promise<void>
  /** The broker's session timeout bounds, or undefined where it does not tell. */
  timeoutBounds(protocol: 'Classic' | 'Consumer'): Promise<TimeoutBounds | undefined>
  /** The session timeout in force for a KIP-848 group. */
  groupTimeout(groupId: string): Promise<number>
  setGroupTimeout(groupId: string, ms: number): Promise<void>
  close(): Promise<void>
}
