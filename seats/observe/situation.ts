import type { Observed } from '../model/context.ts'
import { setNameOf } from '../model/identity.ts'
import { isHeldBack } from '../model/workload.ts'
import type { Restart, RestartProgress } from './restarts.ts'
import type { Presence } from './seats.ts'

export type Retirement = 'ScaledDown' | 'StatefulSetDeleted' | 'OptedOut'

export type Situation =
  | { is: 'NodeLost' }
  /** Its pod has never opted in, or runs without injection and without a member. */
  | { is: 'Unmanaged' }
  /** A spare holds its members, whatever its own pod is at. */
  | { is: 'Covered'; home: Situation }
  /** Its pod is back, and waits for the spare to let go. */
  | { is: 'Parked' }
  /** Its pod has no seat, and is parked or covers another's. */
  | { is: 'Spare' }
  /** Its pod is going or gone, and nobody is coming back. */
  | { is: 'Retired'; why: Retirement }
  /** Its app runs on, but has closed a consumer. */
  | { is: 'Closed'; since: number }
  /** It has a running member, and others that the app has not taken up again. */
  | { is: 'LeftBehind'; since: number }
  | { is: 'Seated' }
  /** Its app runs on, but no longer has a member. */
  | { is: 'Dropped' }
  /** Its new run seems to have joined without an instance id. */
  | { is: 'Dynamic'; since: number }
  /** Its new run is well past the group's measured restarts, and has not joined. */
  | { is: 'Hung' }
  | { is: 'Blocked'; obstacle: string; restart: Restart }
  /** It is `slow` once it has run long without joining, in a group with no measured restart to compare with. */
  | { is: 'Restarting' | 'Starting'; restart: Restart; slow: boolean }

export const homeSituationOf = (situation: Situation): Situation =>
  situation.is === 'Covered' ? situation.home : situation

/** The pod should be consuming by now, and is not. */
export function isFailing(situation: Situation): boolean {
  const home = homeSituationOf(situation)
  return 'slow' in home ? home.slow : ['Dropped', 'Dynamic', 'Hung', 'Blocked'].includes(home.is)
}

/** What the whole group shows of how its pods start. */
export interface Starts {
  slowestMs?: number
  dynamicJoinedAt?: number
}

/** Gives a pod that is just starting the chance to join as itself. */
const dynamicGraceMs = 10_000

function retirementOf(seat: Presence, world: Observed): Retirement | undefined {
  const { wantedBy, set, ordinal, pod, name, home } = seat
  if (seat.spare && seat.members.length > 0) return 'ScaledDown'
  if (wantedBy) {
    const optedOut = !wantedBy.labelled && !isHeldBack(wantedBy, ordinal)
    return optedOut && !(home.staying && pod?.labelled) ? 'OptedOut' : undefined
  }
  const named = world.resource.spec.statefulSets.includes(setNameOf(name))
  if (!named) return home.staying && pod && world.resource.name in pod.injections ? undefined : 'OptedOut'
  if (home.staying) return undefined
  return set && !set.deleting ? 'ScaledDown' : 'StatefulSetDeleted'
}

function whileJoined({ members, spare }: Presence): Situation {
  if (spare) return { is: 'Spare' }
  if (!members.some(({ holder }) => holder === 'Ended')) return { is: 'Seated' }
  const changes = members.map(({ holder, join }) => (holder === 'Home' ? join.at : (join.leftAt ?? 0)))
  return { is: 'LeftBehind', since: Math.max(...changes) }
}

function whileAbsent(restart: Restart, obstacle: string | undefined, starts: Starts, world: Observed): Situation {
  const { now, patienceMs, last } = world
  const { slowestMs, dynamicJoinedAt = 0 } = starts
  const runningMs = now - (restart.runSeenAt ?? now)
  if (dynamicJoinedAt >= restart.since && runningMs >= dynamicGraceMs) return { is: 'Dynamic', since: dynamicJoinedAt }
  if (obstacle) return { is: 'Blocked', obstacle, restart }
  if (slowestMs !== undefined && runningMs >= slowestMs + patienceMs) return { is: 'Hung' }
  const slow = slowestMs === undefined && runningMs >= Math.max(patienceMs, last?.sessionTimeoutMs ?? 0)
  return { is: restart.first ? 'Starting' : 'Restarting', restart, slow }
}

export function situationOf(seat: Presence, progress: RestartProgress, starts: Starts, world: Observed): Situation {
  const home = situationAtHome(seat, progress, starts, world)
  return seat.coveredBy ? { is: 'Covered', home } : home
}

const awaitsHandback = ({ home, coveredBy, before }: Presence): boolean =>
  (coveredBy ?? before?.coveredBy) !== undefined && (home.standby?.parked.length ?? 0) > 0

function situationAtHome(seat: Presence, progress: RestartProgress, starts: Starts, world: Observed): Situation {
  const { home, members, pod, set } = seat
  if (home.nodeLost) return { is: 'NodeLost' }
  if (seat.uninjected && !pod?.labelled && !set?.labelled) return { is: 'Unmanaged' }
  const why = retirementOf(seat, world)
  if (why) return { is: 'Retired', why }
  const closings = members.flatMap(({ holder, join }) => (holder === 'Closed' && join.leftAt) || [])
  if (closings.length > 0) return { is: 'Closed', since: Math.max(...closings) }
  if (seat.joined) return whileJoined(seat)
  if (awaitsHandback(seat)) return { is: 'Parked' }
  if (progress.restart) return whileAbsent(progress.restart, progress.obstacle, starts, world)
  return { is: seat.lostAt === undefined ? 'Unmanaged' : 'Dropped' }
}
