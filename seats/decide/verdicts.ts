import type { ReleaseReason } from '../model/action.ts'
import type { Observed } from '../model/context.ts'
import type { SeatRecord } from '../model/status.ts'
import { away } from '../model/world.ts'
import type { Group } from '../observe/group.ts'
import { isAbandoned, type SeatMember } from '../observe/holders.ts'
import type { Restart } from '../observe/restarts.ts'
import type { Seat } from '../observe/seats.ts'
import type { Retirement } from '../observe/situation.ts'
import type { Covers } from './covers.ts'

export type Reason = NonNullable<SeatRecord['reason']>

/** A release stands for as long as its reason does, so its members may all be gone already. */
export type Verdict =
  | { act: 'keep'; reason: Reason }
  | { act: 'vacate'; reason: 'IdLocked'; members: SeatMember[] }
  | { act: 'hold'; reason: 'PlannedRestart'; members: SeatMember[]; forMs: number }
  | { act: 'release'; reason: ReleaseReason; members: SeatMember[] }

export interface Decision {
  seat: Seat
  verdict: Verdict
}

/** What the verdicts of a group share. */
interface Terms extends Observed {
  /** Seats that are terminating together are not all stopped yet. */
  gathering: boolean
  /** How long a restart may be expected to take. */
  usualRestartMs: number
  /** The seats that a parked consumer is about to take. */
  handingOver: ReadonlySet<Seat>
}

/** The longest that a stopped seat waits for those terminating with it. */
const gatherMs = 10_000
/** A consumer that is closed to be opened again, like the next thread of a process, has joined within this time. */
const reopenMs = 5000
/** The longest that a rebalance waits for a seat that is expected back. */
const imminentMs = 15_000
const unmeasuredRestartMs = 10_000

const keep = (reason: Reason): Verdict => ({ act: 'keep', reason })

const release = (reason: ReleaseReason, { members }: Seat): Verdict => ({
  act: 'release',
  reason,
  members: members.filter(isAbandoned),
})

function retire(why: Retirement, seat: Seat, { gathering, kafka }: Terms): Verdict {
  if (!seat.members.some(isAbandoned)) return keep('MayStillRun')
  return gathering && kafka.state !== 'PreparingRebalance' ? keep('Gathering') : release(why, seat)
}

function isDueBack({ wantedBy }: Seat, { since }: Restart, { usualRestartMs, now }: Terms): boolean {
  const dueInMs = since + usualRestartMs - now
  return wantedBy !== undefined && dueInMs > 0 && dueInMs <= imminentMs
}

/** Keeps a seat whose holder is away, unless its members are in somebody's way. */
function wait(seat: Seat, dueBack: boolean, otherwise: Verdict, { kafka }: Terms): Verdict {
  if (kafka.state === 'PreparingRebalance' && !dueBack && seat.members.some(isAbandoned))
    return release('RebalanceWaiting', seat)
  // Under KIP-848 a member that did not say it was leaving locks its successor out.
  const members = seat.members.filter(({ holder, epoch = away }) => holder === 'Ended' && epoch !== away)
  return members.length > 0 ? { act: 'vacate', reason: 'IdLocked', members } : otherwise
}

function holdIfPlanned(
  { members, wantedBy }: Seat,
  { restart, slow }: { restart: Restart; slow: boolean },
  terms: Terms,
): Verdict {
  const { now, kafka, resource, holdMaxMs } = terms
  if (slow && members.length === 0) return keep('NoMember')
  if (!restart.planned) return keep('UnplannedRestart')
  // Heartbeats for an absent member would stall a rebalance until its timeout.
  const atRest = kafka.protocol === 'Classic' && kafka.state === 'Stable' && kafka.generation !== 'exhausted'
  const own = members.filter(({ holder }) => holder !== 'Outsider')
  if (!resource.spec.hold.enabled || !atRest || !wantedBy || own.length === 0) return keep('NotHeld')
  const forMs = restart.since + holdMaxMs - now
  return forMs > 0 ? { act: 'hold', reason: 'PlannedRestart', members: own, forMs } : keep('HoldEnded')
}

/** The table "Keep or release" in docs/how-it-works.md. */
function verdictFor(seat: Seat, terms: Terms): Verdict {
  const { situation } = seat
  const { now, patienceMs, resource } = terms
  const waited = (since: number | undefined, ms: number): boolean => since !== undefined && now - since >= ms
  if (resource.spec.suspend) return keep('Suspended')
  if (terms.handingOver.has(seat)) return keep('HandingOver')
  switch (situation.is) {
    case 'Seated':
    case 'Covered':
    case 'Spare':
    case 'Unmanaged':
      return keep(situation.is)
    case 'Parked':
      return keep('Covered')
    case 'Starting':
      return keep(situation.slow ? 'NoMember' : 'Starting')
    case 'NodeLost':
      return keep('NodeUnreachable')
    case 'Dropped':
      return keep('NoMember')
    case 'Retired':
      return retire(situation.why, seat, terms)
    case 'Closed':
      return waited(situation.since, reopenMs) ? release('ConsumerClosed', seat) : keep('MayReopen')
    case 'LeftBehind':
    case 'Dynamic':
      if (waited(situation.since, patienceMs)) return release('LeftBehind', seat)
      return wait(seat, !waited(situation.since, reopenMs), keep('Patience'), terms)
    case 'Hung':
      return release('ReplacementHangs', seat)
    case 'Blocked':
      if (seat.displacedAt.length > 0) return wait(seat, false, keep('IdContested'), terms)
      if (waited(situation.restart.stoppedAt, patienceMs)) return release('ReplacementCannotStart', seat)
      return wait(seat, false, keep('Patience'), terms)
    case 'Restarting':
      return wait(seat, isDueBack(seat, situation.restart, terms), holdIfPlanned(seat, situation, terms), terms)
  }
}

/** Whether stopped seats should wait for others, so that all go in one rebalance. */
function isGathering(seats: Seat[], now: number): boolean {
  const stops = seats.flatMap(
    ({ situation, restart, members }) =>
      (situation.is === 'Retired' && members.some(isAbandoned) && (restart?.stoppedAt ?? members[0]?.join.leftAt)) ||
      [],
  )
  // OrderedReady stops one pod after another.
  const followsSoon = ({ members, situation, wantedBy, spare, set }: Seat): boolean =>
    (!wantedBy || spare) &&
    members.some(({ holder }) => holder === 'Home') &&
    (set && !set.deleting ? !set.ordered : situation.is === 'Retired')
  return now - Math.min(...stops) < gatherMs && seats.some(followsSoon)
}

export function decideSeats({ seats, slowestMs }: Group, { handingOver }: Covers, world: Observed): Decision[] {
  const usualRestartMs = slowestMs === undefined ? unmeasuredRestartMs : slowestMs * 1.5
  const terms = { gathering: isGathering(seats, world.now), usualRestartMs, handingOver, ...world }
  return seats.map((seat) => ({ seat, verdict: verdictFor(seat, terms) }))
}
