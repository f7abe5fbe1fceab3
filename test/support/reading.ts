// What consumers' own output shows of how a topic was read.

/** One record on its way through one process. */
export interface Reading {
  record: string
  partition: string | number
  at: number
  /** The process. */
  reader: unknown
}

/** Readers that take turns faster than this are reading side by side. */
const TURN_MS = 1000
/** At ten records a second, a partition that is silent for longer than this was not being consumed. */
const [INTERVAL_MS, SILENCE_MS] = [100, 250]

/** One change of reader is a handover, and two may be a handback, or a process that wakes with records in hand. */
function overlapOf(readings: Reading[]) {
  const changes = readings.filter(({ reader }, index) => index > 0 && reader !== readings[index - 1]!.reader)
  let [longestMs, run] = [0, [] as number[]]
  for (const { at } of changes) {
    run = at - run.at(-1)! < TURN_MS ? [...run, at] : [at]
    if (run.length > 2) longestMs = Math.max(longestMs, at - run[0]!)
  }
  return longestMs
}

function ofPartition(readings: Reading[], since: number) {
  const figures = { longestGapMs: 0, unconsumedMs: 0, duplicates: 0, moves: 0 }
  const seen = new Set<string>()
  let last: Reading | undefined
  for (const reading of readings) {
    const { record, at, reader } = reading
    if (seen.has(record)) {
      figures.duplicates += Number(at >= since)
      continue
    }
    if (at >= since && last) {
      figures.longestGapMs = Math.max(figures.longestGapMs, at - last.at)
      figures.unconsumedMs += at - last.at > SILENCE_MS ? at - last.at - INTERVAL_MS : 0
      figures.moves += Number(last.reader !== reader)
    }
    seen.add(record)
    last = reading
  }
  return { ...figures, overlapMs: overlapOf(readings.filter(({ at }) => at >= since)) }
}

/** From `since` on, for a topic with steady traffic. */
export function readingOf(readings: Reading[], since: number) {
  const inOrder = readings.toSorted((a, b) => a.at - b.at)
  const partitions = [...new Set(inOrder.map(({ partition }) => partition))].map((wanted) =>
    ofPartition(
      inOrder.filter(({ partition }) => partition === wanted),
      since,
    ),
  )
  return {
    /** The longest gap of each partition that changed hands. */
    gapsMs: partitions.filter(({ moves }) => moves > 0).map(({ longestGapMs }) => longestGapMs),
    longestGapMs: Math.max(0, ...partitions.map(({ longestGapMs }) => longestGapMs)),
    /** Summed over the partitions. It means something only at ten records a second. */
    unconsumedMs: partitions.reduce((sum, { unconsumedMs }) => sum + unconsumedMs, 0),
    /** The longest that two processes read one partition side by side. */
    overlapMs: Math.max(0, ...partitions.map(({ overlapMs }) => overlapMs)),
    duplicates: partitions.reduce((sum, { duplicates }) => sum + duplicates, 0),
  }
}
