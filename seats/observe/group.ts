import type { Observed } from '../model/context.ts'
import { digest } from '../model/digest.ts'
import type { Memory } from '../model/memory.ts'
import { subscriberCounts, topicsOf } from '../model/partitions.ts'
import { type Sized, type SizingEvidence, sizeTimeout, slowestRestartOf } from '../model/session-timeout.ts'
import type { Member } from '../model/world.ts'
import { crashLoop } from './obstacles.ts'
import { type Dynamic, dynamicMembersOf } from './predecessors.ts'
import { rosterOf } from './roster.ts'
import { observeSeats, type Seat } from './seats.ts'

export type GroupMemory = NonNullable<Memory['group']>

/** All that one observation shows. */
export interface Group {
  seats: Seat[]
  /** Members that belong to no seat. */
  foreign: Member[]
  dynamic: Map<Seat, Dynamic>
  record: GroupMemory
  timeout: Sized
  /** The slowest recent restart. */
  slowestMs?: number
}

/** What Kafka shows only of a Stable classic group is carried over meanwhile. */
export function groupRecordOf(foreign: Member[], { now, kafka, last }: Observed): GroupMemory {
  const before = last?.group
  const dynamic = foreign.filter(({ instanceId }) => instanceId === undefined)
  const dynamicDigest = dynamic.length > 0 ? digest(dynamic.map(({ memberId }) => memberId).sort()) : undefined
  const dynamicJoined = dynamicDigest !== before?.dynamicDigest && dynamic.length >= (before?.dynamicMembers ?? 0)
  const topics = topicsOf(kafka.members)
  const shown = topics.length > 0
  const counts = shown && kafka.partitionCounts
  return {
    kafkaClusterId: kafka.clusterId,
    protocol: kafka.protocol,
    state: kafka.state,
    assignor: kafka.assignor || before?.assignor,
    members: kafka.members.length,
    foreignMembers: foreign.length - dynamic.length,
    dynamicMembers: dynamic.length,
    dynamicDigest,
    dynamicJoinedAt: dynamicJoined ? now : dynamicDigest ? before?.dynamicJoinedAt : undefined,
    partitions: counts ? Object.values(counts).reduce((sum, count) => sum + count, 0) : before?.partitions,
    subscriptions: shown ? digest(topics) : before?.subscriptions,
    subscribers: shown ? digest([topics, subscriberCounts(topics, kafka.members)]) : before?.subscribers,
  }
}

function evidenceOf(seats: Seat[]): SizingEvidence {
  const timeouts = (test: (seat: Seat) => boolean): number[] =>
    seats.filter(test).flatMap(({ pod }) => pod?.sessionTimeoutMs ?? [])
  return {
    samplesMs: seats.flatMap(({ finished }) => (finished?.measured ? finished.durationMs : [])),
    joinedWithMs: timeouts(({ joined }) => joined),
    crashingWithMs: timeouts(({ obstacle }) => obstacle === crashLoop),
  }
}

/** No API names the leader. It stays the same through static restarts, so what a sidecar said lasts until a rebalance. */
function leaderOf(seats: Seat[], { kafka, last }: Observed): string | undefined {
  if (kafka.protocol !== 'Classic' || kafka.state !== 'Stable') return undefined
  const leads = ({ home, members }: Seat): boolean | undefined =>
    home.slots?.some((slot) => slot.leads && members.some(({ memberId }) => memberId === slot.memberId))
  return seats.find(leads)?.name ?? (kafka.generation === last?.group?.generation ? last.group.leader : undefined)
}

export function observe(world: Observed): Group {
  const { resource, last, kafka, now } = world
  const { entries, foreign } = rosterOf(world)
  const record = groupRecordOf(foreign, world)
  const slowestMs = last && slowestRestartOf(last.sizing.samplesMs, last.seats.length)
  const seats = observeSeats(entries, { slowestMs, dynamicJoinedAt: record.dynamicJoinedAt }, world)
  const timeout = sizeTimeout(resource.spec, last, evidenceOf(seats), kafka.bounds, now)
  record.leader = leaderOf(seats, world)
  return { seats, foreign, dynamic: dynamicMembersOf(seats, foreign, world), record, timeout, slowestMs }
}
