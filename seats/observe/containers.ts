// Kafka does not say which of a pod's containers a member runs in. Status may go by a presumption, but a removal may not.
import { memoryMs, type SeatMemory } from '../model/memory.ts'
import { type Home, parseRunId, type Run, ranIn, runIdOf } from './runs.ts'

export interface Consumer {
  /** The latest run of the container that is presumed to hold the members. */
  run: Run
  /** Whether no other container can hold a member that is put down to this run. */
  isSole: (run: string | undefined) => boolean
  /** What must be remembered of a pod with several containers. */
  containers?: SeatMemory['containers']
}

/** `Joined`: members wait to be put down to a run. `Outlived`: members are alive although their presumed run is over. */
export type Evidence = 'Joined' | 'Outlived' | undefined

/** One join after a container's restart may be chance. This many in a row are not. */
const provingRejoins = 2

/** Whether this container alone has restarted, once, and the seat's members had all come from one recent run. */
function isInStep(run: Run, { runs }: Home, { containers, joins = [] }: SeatMemory, now: number): boolean {
  const alone = runs.every((each, index) => each.number - Number(each === run) === containers?.runs[index])
  // A member that came with no new run to explain it may be another container's reopened consumer.
  return alone && joins.every((join) => join.run === joins[0]?.run && !join.unexplained && now - join.at < memoryMs)
}

/** The presumption starts at the first container, and moves to one whose restart is followed by a join. */
function presume(
  home: Home,
  before: SeatMemory | undefined,
  evidence: Evidence,
  now: number,
): Omit<Consumer, 'isSole'> {
  const { runs, pod } = home
  const known = ranIn(before?.run, pod) ? before?.containers : undefined
  const presumed = runs.find(({ position }) => position === parseRunId(before?.run)?.position) ?? (runs[0] as Run)
  const choose = (run: Run, rejoins: number) => ({
    run,
    containers: { runs: runs.map(({ number }) => number), rejoins },
  })
  if (evidence === 'Outlived') {
    const [steadiest] = runs.filter((run) => run.running && run !== presumed).sort((a, b) => a.number - b.number)
    return choose(steadiest ?? presumed, 0)
  }
  const restarted = runs.filter(({ running, number }, index) => running && number !== known?.runs[index])
  const run = restarted.includes(presumed) ? presumed : restarted[0]
  if (evidence !== 'Joined' || !run) return { run: presumed, containers: known }
  if (!before || !known || !isInStep(run, home, before, now)) return choose(run, 0)
  return choose(run, run === presumed ? known.rejoins + 1 : 1)
}

export function consumerIn(
  home: Home,
  before: SeatMemory | undefined,
  evidence: Evidence,
  now: number,
): Consumer | undefined {
  const { runs } = home
  if (runs.length <= 1) return runs[0] && { run: runs[0], isSole: () => true }
  const { run, containers } = presume(home, before, evidence, now)
  const steady = runs.every((each, index) => each === run || (each.running && each.number === containers?.runs[index]))
  const proven = steady && (containers?.rejoins ?? 0) >= provingRejoins
  // A member that has outlasted the restarts which proved it may be a second consuming container's.
  const provingRun = home.pod && runIdOf(home.pod, run.position, containers?.runs[runs.indexOf(run)] ?? 0)
  return { run, containers, isSole: (id) => proven && id === provingRun }
}

/**
 * What a sidecar's connections add to a seat's record. A container that stops while they stay open holds no member. One
 * that stops as they all close, while the presumed one runs on, is the consumer.
 */
export function reconsider(before: SeatMemory | undefined, { pod, runs, slots }: Home): SeatMemory | undefined {
  if (!pod || !slots?.length || !before?.containers || !ranIn(before.run, pod)) return before
  const known = before.containers.runs
  const stopped = runs.map(
    ({ id, running, number }, index) =>
      id !== before.run && known[index] !== 0 && (!running || number !== known[index]),
  )
  const index = stopped.indexOf(true)
  const [suspect, presumed] = [runs[index], runs.find(({ id }) => id === before.run)]
  if (!suspect || !presumed?.running) return before
  if (slots.every(({ state }) => state === 'Connected'))
    return { ...before, containers: { runs: known.map((number, at) => (stopped[at] ? 0 : number)), rejoins: 0 } }
  if (!slots.every(({ state }) => state === 'Disconnected')) return before
  const run = runIdOf(pod, suspect.position, known[index] ?? 0)
  return { ...before, run, joins: before.joins?.map((join) => (join.run === before.run ? { ...join, run } : join)) }
}
