import { parseDuration } from '../model/duration.ts'
import type { Observed } from '../model/world.ts'
import { away, type SeatMember } from '../observe/membership.ts'
import { isStuck } from '../observe/restart.ts'
import type { Retirement, Seat } from '../observe/seat.ts'

export type ReleaseReason = Retirement | 'LeftBehind' | 'ReplacementCannotStart' | 'RebalanceWaiting'

export type Verdict =
  | { act: 'keep' }
  | { act: 'hold' | 'vacate'; members: SeatMember[] }
  | { act: 'release'; members: SeatMember[]; reason: ReleaseReason }

export interface Situation extends Observed {
  /** When a dynamic member was last seen to join. */
  dynamicJoinedAt?: number
  /** Seats that are terminating together are not all stopped yet. */
  gathering: boolean
}

const keep: Verdict = { act: 'keep' }
/** The longest that a stopped seat waits for those terminating with it. */
const gatherMs = 10_000
/** The longest that a rebalance waits for a seat that is expected back. */
const imminentMs = 15_000
const unmeasuredRestartMs = 10_000
/** The threads of one process join within this time of each other. */
const threadSpreadMs = 5000

const endedOf = (seat: Seat): SeatMember[] => seat.members.filter(({ standing }) => standing === 'ended')

/** Whether stopped seats should wait for others, so that all go in one rebalance. */
export function isGathering(seats: Seat[], now: number): boolean {
  const stops = seats.flatMap((seat) =>
    seat.retirement && seat.restart?.stoppedAt && endedOf(seat).length > 0 ? Date.parse(seat.restart.stoppedAt) : [],
  )
  const followsSoon = ({ process, members, retirement, wantedBy, set }: Seat): boolean =>
    process.state === 'running' &&
    members.some(({ standing }) => standing === 'current') &&
    !wantedBy &&
    (retirement !== undefined || set?.ordered === false)
  return now - Math.min(...stops) < gatherMs && seats.some(followsSoon)
}

/** When the running process first joined, as this seat or as a dynamic member. */
function firstJoinOf({ process, members }: Seat, { dynamicJoinedAt }: Situation): number | undefined {
  if (process.state !== 'running') return undefined
  const own = members.find(({ standing }) => standing === 'current')?.seenAt
  return own ?? (dynamicJoinedAt !== undefined && dynamicJoinedAt >= process.startedAt ? dynamicJoinedAt : undefined)
}

function isAboutToReturn(seat: Seat, { now, resource }: Situation): boolean {
  const firstThread = seat.members.find(({ standing }) => standing === 'current')
  if (firstThread) return now < firstThread.seenAt + threadSpreadMs
  if (!seat.wantedBy || !seat.restart || isStuck(seat.restart, now)) return false
  const samples = resource.status?.sizing.samplesMs ?? []
  const usualMs = samples.length > 0 ? Math.max(...samples) * 1.5 : unmeasuredRestartMs
  const remainingMs = Date.parse(seat.restart.since) + usualMs - now
  return remainingMs > 0 && remainingMs <= imminentMs
}

function releaseReasonFor(seat: Seat, situation: Situation): ReleaseReason | undefined {
  const { now, kafka, resource } = situation
  const overdue = (since: number | undefined): boolean =>
    since !== undefined && now - since >= parseDuration(resource.spec.patience)
  const groupWaits = kafka.state === 'PreparingRebalance'
  if (seat.retirement) return situation.gathering && !groupWaits ? undefined : seat.retirement
  if (overdue(firstJoinOf(seat, situation))) return 'LeftBehind'
  // Where an id is contested, the member may be the other process's.
  const blockedSince = seat.obstacle && !seat.before?.displacedAt && seat.restart?.blockedSince
  if (blockedSince && overdue(Date.parse(blockedSince))) return 'ReplacementCannotStart'
  return groupWaits && !isAboutToReturn(seat, situation) ? 'RebalanceWaiting' : undefined
}

function mayHold({ restart, wantedBy, retirement }: Seat, { now, kafka, resource }: Situation): boolean {
  const { enabled, max } = resource.spec.hold
  if (!enabled || !wantedBy || retirement || !restart?.planned || isStuck(restart, now)) return false
  // Heartbeats for an absent member would stall a rebalance until its timeout.
  const atRest = kafka.protocol === 'Classic' && kafka.state === 'Stable' && kafka.generation !== 'unsupported'
  return atRest && now - Date.parse(restart.since) < parseDuration(max)
}

/** A removed member that still runs simply rejoins, so only those of a process that has ended are ever removed. */
export function verdictFor(seat: Seat, situation: Situation): Verdict {
  if (!seat.managed || situation.resource.spec.suspend) return keep
  const ended = endedOf(seat)
  const reason = ended.length > 0 && releaseReasonFor(seat, situation)
  if (reason) return { act: 'release', members: ended, reason }
  // Under KIP-848 a member that did not say it was leaving locks its successor out.
  const lockingOut = ended.filter(({ epoch }) => epoch !== undefined && epoch !== away)
  if (lockingOut.length > 0 && !seat.retirement) return { act: 'vacate', members: lockingOut }
  const absent = seat.members.filter(({ standing }) => standing !== 'returned')
  return absent.length > 0 && mayHold(seat, situation) ? { act: 'hold', members: absent } : keep
}
