import type { Observed } from '../model/context.ts'
import type { Pod, StatefulSet } from '../model/workload.ts'
import { reconsider } from './containers.ts'
import { type Fencing, fencingOf } from './fencing.ts'
import { type Holders, holdersOf } from './holders.ts'
import { type Neighbours, neighboursOf } from './neighbours.ts'
import type { PodAhead } from './obstacles.ts'
import { type RestartProgress, trackRestart } from './restarts.ts'
import type { Entry } from './roster.ts'
import { type Home, homeOf, isRunning } from './runs.ts'
import { homeSituationOf, type Situation, type Starts, situationOf } from './situation.ts'
import { type Parking, parkingOf } from './spares.ts'

/** Who is in a seat. */
export interface Presence extends Omit<Entry, 'members'>, Holders, Parking {
  home: Home
  /** How many members are new in this reconcile. */
  arrivals: number
  /** The spare that holds its members. */
  coveredBy?: Pod
  /** Its own pod has a running member or stands by as a spare, and is not shutting down. */
  joined: boolean
  /** Since when a run that had joined has been running without a member. */
  lostAt?: number
  /** The pod that last joined had no injection. */
  uninjected: boolean
}

export interface Seat extends Presence, RestartProgress, Fencing {
  situation: Situation
}

function lostAtOf({ before }: Entry, home: Home, now: number): number | undefined {
  if (!before || !home.staying || home.nodeLost) return undefined
  const { restart, joins, lostAt } = before
  const hadJoined = restart ? !restart.first : joins !== undefined || lostAt !== undefined
  return hadJoined && isRunning(restart ? restart.run : before.run, home) ? (lostAt ?? now) : undefined
}

function presenceOf(listed: Entry, neighbours: Neighbours, world: Observed): Presence {
  const home = homeOf(listed.pod, world)
  const entry = home.runs.length > 1 ? { ...listed, before: reconsider(listed.before, home) } : listed
  const { pod, before, set } = entry
  const holders = holdersOf(entry, home, neighbours, world)
  const atHome = holders.members.some(({ holder }) => holder === 'Home')
  const parking = parkingOf(entry, home, world)
  const joined = (atHome || parking.standsBy) && home.staying
  const covered = holders.members.find(({ holder }) => holder === 'OtherPod')
  const wasUninjected = before ? before.uninjected === true : set?.labelled === false
  // Object.assign, because V8 builds a spread with further keys many times more slowly.
  return Object.assign(
    {},
    entry,
    holders,
    Object.assign(parking, {
      home,
      coveredBy: covered && neighbours.byRun(covered.join.run),
      arrivals: holders.members.filter((member) => !member.before).length,
      joined,
      lostAt: joined ? undefined : lostAtOf(entry, home, world.now),
      uninjected: atHome ? pod?.instanceId === undefined : wasUninjected,
    }),
  )
}

function asPodAhead({ pod, home, situation }: Seat, { ordered }: StatefulSet): PodAhead | undefined {
  if (!pod) return 'Missing'
  if (!ordered || (pod.ready && home.staying)) return undefined
  const { is } = homeSituationOf(situation)
  return is === 'Blocked' || is === 'Hung' ? 'Stuck' : 'Starting'
}

/** The entries must be in the order of their ordinals. */
export function observeSeats(entries: Entry[], starts: Starts, world: Observed): Seat[] {
  const neighbours = neighboursOf(entries, world)
  const ahead = new Map<StatefulSet | undefined, PodAhead | undefined>()
  return entries.map((entry) => {
    const { wantedBy } = entry
    const presence = presenceOf(entry, neighbours, world)
    const progress = trackRestart(presence, ahead.get(wantedBy), world)
    const situation = situationOf(presence, progress, starts, world)
    const seat = Object.assign(presence, progress, fencingOf(presence, world), { situation })
    if (wantedBy && !ahead.get(wantedBy)) ahead.set(wantedBy, asPodAhead(seat, wantedBy))
    return seat
  })
}
