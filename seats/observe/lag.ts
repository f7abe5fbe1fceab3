// Status changes only for a seat that falls behind, so a group that keeps up causes no write.
import type { Observed } from '../model/context.ts'
import type { Memory, SeatMemory } from '../model/memory.ts'
import { delayOf, hasWaitingRecords, lagOf, type PartitionProgress, type Progress } from '../model/progress.ts'
import type { World } from '../model/world.ts'
import type { Seat } from './seats.ts'

/** Longer than Kafka Streams' commit interval of 30 s, as it shows between two readings. */
const leastDelayMs = 45_000
const leastStallMs = 60_000
/** Neither limit is below this many times the app's own wait between commits. */
const commitWaits = 2
/** An aborted transaction also leaves offsets that nobody commits. A stall takes a log that keeps growing, or many. */
const stallEvidence = { growths: 3, records: 1000 }

const limitOf = (leastMs: number, { commitWaitMs = 0 }: Progress): number =>
  Math.max(leastMs, commitWaits * commitWaitMs)

/** Two significant digits, so that status need not follow every record. */
const rounded = (records: number): number => Number(records.toPrecision(2))

const totalOf = (partitions: PartitionProgress[]): number => partitions.reduce((sum, each) => sum + lagOf(each), 0)

const waitingIn = (partitions: PartitionProgress[]): PartitionProgress[] =>
  partitions.filter((each) => each.committed !== undefined && hasWaitingRecords(each))

/** What an earlier leader found stands until this one has seen the consumer reach a mark. */
const isBehind = (partitions: PartitionProgress[], wasBehind: boolean, progress: Progress): boolean =>
  waitingIn(partitions).some(
    (each) => delayOf(each, progress) >= limitOf(leastDelayMs, progress) || (wasBehind && each.tookMs === undefined),
  )

/** Whether no seat can be found behind or stalled. */
export function keepsUp(progress: World['progress']): boolean {
  if (!progress || progress === 'Unreadable') return !progress
  const isRecent = (each: PartitionProgress): boolean =>
    delayOf(each, progress) < leastDelayMs && progress.at - each.stillSince < leastStallMs
  return [...progress.byTopic.values()].every((partitions) => partitions.every(isRecent))
}

function stalledSince({ members, before }: Seat, partitions: PartitionProgress[], progress: Progress) {
  const waiting = waitingIn(partitions)
  if (waiting.length === 0) return undefined
  const latest = (times: number[]): number => times.reduce((a, b) => Math.max(a, b), 0)
  const activeAt = latest([...partitions.map(({ movedAt = 0 }) => movedAt), ...members.map(({ join }) => join.at)])
  if (before?.stalledSince !== undefined && activeAt <= before.stalledSince) return before.stalledSince

  const many = totalOf(waiting) >= stallEvidence.records
  const stuck = waiting.filter(({ movedAt, growths }) => movedAt && (many || growths >= stallEvidence.growths))
  const since = Math.max(
    activeAt,
    stuck.reduce((first, { stillSince }) => Math.min(first, stillSince), progress.at),
  )
  const overdue = progress.commitWaitMs !== undefined && progress.at - since >= limitOf(leastStallMs, progress)
  return overdue ? since : undefined
}

function partitionsOf({ members }: Seat, { byTopic }: Progress): PartitionProgress[] {
  const found: PartitionProgress[] = []
  for (const { assignment } of members)
    for (const topic in assignment)
      for (const partition of assignment[topic] ?? []) {
        const each = byTopic.get(topic)?.[partition]
        if (each) found.push(each)
      }
  return found
}

export function seatLagOf(seat: Seat, { progress, kafka }: Observed): Pick<SeatMemory, 'lag' | 'stalledSince'> {
  const { before } = seat
  if (progress === 'Unreadable') return {}
  const partitions = progress ? partitionsOf(seat, progress) : []
  // Brokers before 4.0 show no assignment during a rebalance.
  if (!progress || (partitions.length === 0 && seat.members.length > 0 && kafka.state !== 'Stable'))
    return { lag: before?.lag, stalledSince: before?.stalledSince }

  const isRead = seat.joined || seat.coveredBy !== undefined
  const stalled = isRead ? stalledSince(seat, partitions, progress) : undefined
  const shown = isRead
    ? stalled !== undefined || isBehind(partitions, before?.lag !== undefined, progress)
    : waitingIn(partitions).length > 0
  return { lag: shown ? rounded(totalOf(partitions)) : undefined, stalledSince: stalled }
}

export function groupLagOf(seats: SeatMemory[], { progress, last }: Observed): Pick<Memory, 'lag' | 'lagUnknown'> {
  if (progress === 'Unreadable') return { lagUnknown: progress }
  if (!progress) return { lag: last?.lag, lagUnknown: last?.lagUnknown }
  const partitions = [...progress.byTopic.values()].flat()
  if (progress.records === undefined) {
    const overdue = partitions.some((each) => delayOf(each, progress) >= leastDelayMs)
    return { lagUnknown: overdue || last?.lagUnknown === 'NoCommits' ? 'NoCommits' : undefined }
  }
  const shown = seats.some(({ lag }) => lag !== undefined) || isBehind(partitions, last?.lag !== undefined, progress)
  return { lag: shown ? rounded(progress.records) : undefined }
}
