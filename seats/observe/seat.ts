import { timestamp } from '../model/duration.ts'
import { setNameOf } from '../model/identity.ts'
import type { Join, Restart, SeatRecord } from '../model/status.ts'
import { isHeldBack, type Pod } from '../model/workload.ts'
import type { Observed } from '../model/world.ts'
import { crashLoop, obstacleFor } from './blockage.ts'
import { membershipOf } from './membership.ts'
import { type Mishap, mishapOf } from './mishap.ts'
import { processOf } from './process.ts'
import { type Facts, hasCrashed, restartOf } from './restart.ts'
import type { Entry } from './roster.ts'

export type Retirement = 'ScaledDown' | 'StatefulSetDeleted' | 'OptedOut'

/** All that is known of one seat in this look. */
export interface Seat extends Facts {
  joins: Join[]
  /** The restart under way. */
  restart?: Restart
  /** The restart that ended in this look. */
  finished?: NonNullable<SeatRecord['lastRestart']> & { measured: boolean }
  /** The process that last joined had no injection. */
  uninjected: boolean
  /** False for a pod that has never opted in, whatever its id. */
  managed: boolean
  /** Why nobody is coming back to the members of a pod that is going or gone. */
  retirement?: Retirement
  mishap?: Mishap
}

function retirementOf({ wantedBy, set, ordinal, pod, name }: Entry, world: Observed): Retirement | undefined {
  const staying = pod !== undefined && pod.deletedAt === undefined && !pod.finished
  if (wantedBy) {
    const optedOut = !wantedBy.labelled && !isHeldBack(wantedBy, ordinal)
    return optedOut && !(staying && pod.labelled) ? 'OptedOut' : undefined
  }
  const named = world.resource.spec.statefulSets.includes(setNameOf(name))
  if (!named) return staying && world.resource.name in pod.injections ? undefined : 'OptedOut'
  if (staying) return undefined
  return set && !set.deleting ? 'ScaledDown' : 'StatefulSetDeleted'
}

/** A restart is over once the seat is joined. It was none if the process and its members stayed the same. */
function finish(facts: Facts, restart: Restart): Seat['finished'] {
  const since = Date.parse(restart.since)
  const rejoined = facts.members.find(({ standing, seenAt }) => standing === 'current' && seenAt >= since)
  if (!rejoined || facts.process.run === restart.run) return undefined
  const outcome = restart.outcome ?? 'Kept'
  return { at: timestamp(rejoined.seenAt), durationMs: rejoined.seenAt - since, outcome, measured: !restart.unmeasured }
}

function isUninjected({ members, pod, before, set }: Facts): boolean {
  if (members.some(({ standing }) => standing === 'current')) return pod?.instanceId === undefined
  return before ? before.uninjected === true : set?.labelled === false
}

export function seatOf(entry: Entry, pods: ReadonlyMap<string, Pod>, world: Observed): Seat {
  const { pod, wantedBy } = entry
  const process = processOf(pod, world.resource.spec.containers, world.unreachableNodes)
  const membership = membershipOf(entry, process, world)
  const joined = pod?.deletedAt === undefined && membership.members.some(({ standing }) => standing === 'current')
  const obstacle = wantedBy && process.state === 'stopped' ? obstacleFor(wantedBy, entry.ordinal, pods) : undefined
  const { name, ordinal, instanceId, set, before } = entry
  const { members, joins, arrived, departed } = membership
  // Spelled out and then added to, because V8 builds a spread with further keys many times more slowly.
  const facts = {
    name,
    ordinal,
    instanceId,
    wantedBy,
    set,
    pod,
    before,
    members,
    joins,
    arrived,
    departed,
    process,
    joined,
    obstacle,
  }
  const restart = restartOf(facts, world)
  const uninjected = isUninjected(facts)
  // A replacement without injection never joins as this seat, so nothing else would end its restart.
  const abandoned = process.state === 'running' && pod?.instanceId === undefined && facts.members.length === 0
  const crashed = restart && process.state === 'stopped' && hasCrashed(facts, restart, world)
  return Object.assign(facts, {
    obstacle: obstacle ?? (crashed ? crashLoop : undefined),
    restart: joined || abandoned ? undefined : restart,
    finished: joined && restart ? finish(facts, restart) : undefined,
    uninjected,
    managed: !uninjected || pod?.labelled === true || entry.set?.labelled === true,
    retirement: retirementOf(entry, world),
    mishap: mishapOf(facts, world),
  })
}
