// How often a group is reconciled. Kafka tells of no change, so it is polled.
import type { Observed } from '../model/context.ts'
import type { Status } from '../model/status.ts'
import type { World } from '../model/world.ts'
import { keepsUp } from '../observe/lag.ts'
import { namedSets } from '../observe/roster.ts'
import type { Recorded } from './seat-record.ts'

export const pace = { changing: 500, troubled: 2000, resting: 5000, quiet: 10_000 }
const quietAfterMs = 60_000

const hasBeenQuiet = ({ unchangedForMs = 0 }: World): boolean => unchangedForMs >= quietAfterMs

export function paceOf(seats: Recorded[], world: Observed): number {
  const states = new Set(seats.map(({ record }) => record.state))
  const { state, members, protocol } = world.kafka
  const changing =
    (['Held', 'Restarting', 'Starting', 'Leaving'] as const).some((each) => states.has(each)) ||
    seats.some(({ verdict }) => ['MayReopen', 'Patience', 'HandingOver'].includes(verdict.reason)) ||
    seats.some(({ seat }) => seat.joined && seat.pod?.shutGates.includes(world.resource.name)) ||
    seats.some(({ seat }) => seat.coveredBy && seat.parkedAt !== undefined) ||
    namedSets(world).some(({ rolling }) => rolling) ||
    (members.length > 0 && state !== 'Stable')
  if (changing) return pace.changing
  const troubled = [...states].some((each) => each !== 'Seated' && each !== 'Parked')
  if (troubled || world.last?.unowned?.since || world.last?.commands) return pace.troubled
  // Under KIP-848, only Kafka may tell that a consumer has closed, and its seat waits for that news.
  return protocol === 'Classic' && hasBeenQuiet(world) ? pace.quiet : pace.resting
}

/** Whether the group waits for no deadline and shows no lag. All that time alone can then do is expire old entries of status. */
export const isQuiet = ({ wakeInMs, status }: { wakeInMs: number; status: Status }, world: World): boolean =>
  wakeInMs >= pace.resting &&
  hasBeenQuiet(world) &&
  status.lag === undefined &&
  status.lagUnknown === undefined &&
  keepsUp(world.progress)
