export type Sasl =
  | { mechanism: 'PLAIN' | 'SCRAM-SHA-256' | 'SCRAM-SHA-512'; username: string; password: string }
  | {
      mechanism: 'OAUTHBEARER'
      tokenEndpoint: string
      clientId: string
      clientSecret: string
      scope?: string
      extensions?: Record<string, string>
    }
  /** With no role, this process logs in as itself. */
  | { mechanism: 'AWS_MSK_IAM'; region?: string; role?: { arn: string; externalId: string } }

/** Where connections may go. It is set by whoever runs this process, never by whoever names the brokers. */
export interface Destinations {
  /** Address ranges. By default the link-local ones and the clouds' metadata services. */
  refused?: string[]
  /** Exceptions to those. */
  allowed?: string[]
  /** Hosts, or domains that start with a dot, which may be shown an MSK IAM token although they are not Amazon's. */
  mskHosts?: string[]
}

/** How to reach one Kafka cluster. Certificates and keys are PEM text. */
export interface ClusterSettings {
  bootstrapServers: string[]
  tls?: { ca?: string; cert?: string; key?: string }
  sasl?: Sasl
  destinations?: Destinations
}

export type FailureReason =
  | 'BrokerUnreachable'
  | 'AddressRefused'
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

export interface MemberIds {
  memberId: string
  instanceId?: string
}

export type StaticMember = Required<MemberIds>

export interface DescribedMember {
  memberId: string
  instanceId?: string
  clientId: string
  /** The address that it connected from, as the broker saw it. For a classic static member, at its first join. */
  host: string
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

/** `stale`: the generation has moved on. `searching`: it has not been found yet. */
export type Beat = Outcome | 'rebalancing' | 'stale' | 'searching'

/**
 * `unknown`: not found this time. `unsupported`: this broker cannot be probed without a heartbeat. `exhausted`: it is
 * too far from every start.
 */
export type Generation = number | 'unknown' | 'unsupported' | 'exhausted'

/** What a broker does with the session timeout that a returning static member brings. */
export type NewTimeouts = 'Applied' | 'Ignored' | 'Unknown'

export interface TimeoutBounds {
  minMs: number
  maxMs: number
}

export interface PartitionOffsets {
  topic: string
  partition: number
  /** Missing if the group has never committed one. */
  committed?: number
  /** The end of the log, short of any open transaction. */
  end: number
}

/** What Seatkeeper asks of one Kafka cluster. Every call settles within a deadline. */
export interface Cluster {
  clusterId(): Promise<string>
  /** Calls made close together share one request per broker. */
  describe(groupId: string): Promise<DescribedGroup>
  /**
   * Instance ids by group id, for every live consumer group that may be described. A group in `known` is listed and not
   * described again. A broker that would log a denial for each group that it hides is not asked.
   */
  staticMembers(known?: ReadonlyMap<string, string[]>): Promise<Map<string, string[]>>
  newTimeouts(): Promise<NewTimeouts>
  /** Leaves out topics that do not exist, and never creates one. Fails if one may not be described. */
  partitionCounts(topics: string[]): Promise<Record<string, number>>
  /** For these topics, or else for all that the group has offsets in. Calls close together share a request per broker. */
  offsets(groupId: string, topics?: string[]): Promise<PartitionOffsets[]>
  /** One LeaveGroup, so one rebalance. It names both ids, which makes each entry a compare-and-delete. */
  remove(groupId: string, members: MemberIds[], reason: string): Promise<Outcome[]>
  /**
   * A classic group's generation, which changes nothing and restarts no timer. It is quick just above a start. A
   * long search reads `unknown` and goes on in the background: ask again with the same starts.
   */
  generation(groupId: string, member: MemberIds, ...starts: number[]): Promise<Generation>
  /** Restarts an absent classic member's session timer. With no generation, the heartbeats themselves search for it. */
  heartbeat(groupId: string, member: StaticMember, generation: number | undefined): Promise<Beat>
  /** Frees a dead KIP-848 member's instance id for its successor, and keeps its partitions. */
  vacate(groupId: string, member: StaticMember): Promise<Outcome>
  /** Causes exactly one rebalance of a Stable classic group, and removes or fences no member. */
  rebalance(groupId: string): Promise<void>
  /** The broker's session timeout bounds, or undefined where it does not tell. `denied` hears if an ACL is why. */
  timeoutBounds(protocol: 'Classic' | 'Consumer', denied?: () => void): Promise<TimeoutBounds | undefined>
  /** The session timeout in force for a KIP-848 group. */
  groupTimeout(groupId: string): Promise<number>
  setGroupTimeout(groupId: string, ms: number): Promise<void>
  close(): Promise<void>
}
