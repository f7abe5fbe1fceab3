// How a group's committed offsets move. Kafka shows only where they are, so the rest is learnt from one reading to the
// next. It is kept in memory: in status it would change with every reading.

export interface Offsets {
  topic: string
  partition: number
  committed?: number
  end: number
}

export interface PartitionProgress {
  committed?: number
  /** The committed offset. With none, where the log ended at the first reading. */
  position: number
  end: number
  movedAt?: number
  /** Since when records have waited with no commit. */
  stillSince: number
  /** That wait began before the first reading. */
  startUnseen: boolean
  /** In how many readings since then the log has grown. */
  growths: number
  /** An earlier end of the log that the consumer has yet to reach, and when it was read. */
  mark: number
  markedAt: number
  /** How long the consumer took to reach the mark before that one, if it has reached any. */
  tookMs?: number
}

export interface Progress {
  /** The time of the last reading. */
  at: number
  byTopic: Map<string, PartitionProgress[]>
  /** How long this app lets records wait before it commits. Unknown until it has been seen to commit. */
  commitWaitMs?: number
  /** The group's lag. Unknown if it has records to read and no offset at all. */
  records?: number
}

/** A transaction's marker takes an offset but is no record, so a few offsets may wait for ever. */
const markerAllowance = 5
const longestCommitWaitMs = 1_800_000
/** So that one long stall does not pass for the app's habit. */
const fadePerCommit = 0.8

export const lagOf = ({ committed, end }: PartitionProgress): number =>
  committed === undefined ? 0 : Math.max(0, end - committed)

export const hasWaitingRecords = ({ position, end }: Pick<PartitionProgress, 'position' | 'end'>): boolean =>
  end - position > markerAllowance

/** At least how long the oldest record that is not committed has waited. */
export const delayOf = ({ markedAt, tookMs = 0 }: PartitionProgress, { at }: Progress): number =>
  Math.max(at - markedAt, tookMs)

function firstReading({ committed, end }: Offsets, now: number): PartitionProgress {
  const position = committed ?? end
  const startUnseen = hasWaitingRecords({ position, end })
  return {
    committed,
    position,
    end,
    movedAt: undefined,
    stillSince: now,
    startUnseen,
    growths: 0,
    mark: end,
    markedAt: now,
    tookMs: startUnseen ? undefined : 0,
  }
}

function nextReading(before: PartitionProgress, { committed, end }: Offsets, now: number): PartitionProgress {
  const position = committed ?? before.position
  const moved = committed !== undefined && committed !== before.committed
  const waiting = hasWaitingRecords({ position, end })
  const still = waiting && !moved
  const reached = !waiting || !hasWaitingRecords({ position, end: before.mark })
  const tookMs = waiting ? now - before.markedAt : 0
  return {
    committed,
    position,
    end,
    movedAt: moved ? now : before.movedAt,
    stillSince: still ? before.stillSince : now,
    startUnseen: still && before.startUnseen,
    growths: still ? before.growths + Number(end > before.end) : 0,
    mark: reached ? end : before.mark,
    markedAt: reached ? now : before.markedAt,
    tookMs: reached ? tookMs : before.tookMs,
  }
}

export function followOffsets(before: Progress | undefined, readings: Offsets[], now: number): Progress {
  const byTopic: Progress['byTopic'] = new Map()
  let waitedMs = -1
  let records = 0
  for (const reading of readings) {
    const last = before?.byTopic.get(reading.topic)?.[reading.partition]
    const next = last ? nextReading(last, reading, now) : firstReading(reading, now)
    if (last && next.movedAt === now && !last.startUnseen) waitedMs = Math.max(waitedMs, now - last.stillSince)
    records += lagOf(next)
    const partitions = byTopic.get(reading.topic) ?? []
    partitions[reading.partition] = next
    byTopic.set(reading.topic, partitions)
  }
  const learnt = Math.min(longestCommitWaitMs, Math.max(waitedMs, (before?.commitWaitMs ?? 0) * fadePerCommit))
  const known = readings.some(({ committed }) => committed !== undefined) || readings.every(({ end }) => end === 0)
  return {
    at: now,
    byTopic,
    commitWaitMs: waitedMs < 0 ? before?.commitWaitMs : learnt,
    records: known && readings.length > 0 ? records : undefined,
  }
}
