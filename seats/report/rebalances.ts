import type { Observed } from '../model/context.ts'
import type { Memory, Parsed } from '../model/memory.ts'
import type { Notice } from '../model/notice.ts'
import { causes, type Explanation, type Rebalance } from '../model/status.ts'
import { hidesGeneration, type Observation } from '../model/world.ts'
import type { Group, GroupMemory } from '../observe/group.ts'
import { namedSets } from '../observe/roster.ts'

type Tally = Pick<Memory, 'rebalances' | 'rebalancesExact' | 'recentRebalances'> &
  Pick<GroupMemory, 'generation' | 'pending'> & { notices: Notice[] }

const keptEntries = 10
const keptCauses = 5
const justBackMs = 15_000
const unexplained: Explanation = { cause: 'Unknown', message: 'No change of members, topics or assignor was seen.' }
/** These force a rebalance. The others are only noticed by the group's leader, or not at all. */
const certain = new Set<Explanation['cause']>([
  'SeatReleased',
  'ClientLeft',
  'SessionExpired',
  'PollStalled',
  'NewMember',
])

/** The most telling first: a member that expired and joined again is explained by the expiry. */
export function addCauses(pending: Explanation[] | undefined, added: Explanation[]): Explanation[] {
  const distinct = new Map([...(pending ?? []), ...added].map((explanation) => [explanation.message, explanation]))
  return [...distinct.values()].sort((a, b) => causes.indexOf(a.cause) - causes.indexOf(b.cause)).slice(0, keptCauses)
}

const changed = <T>(before: T | undefined, after: T): boolean => before !== undefined && before !== after

/** The changes to the group, apart from its seats, that make it rebalance. */
function groupCauses(before: GroupMemory, after: GroupMemory, cameOrWent: boolean): Explanation[] {
  const causes: Explanation[] = []
  if (after.dynamicJoinedAt !== undefined && after.dynamicJoinedAt !== before.dynamicJoinedAt)
    causes.push({ cause: 'NewMember', message: 'A member without an instance id joined.' })
  if (after.foreignMembers > before.foreignMembers)
    causes.push({ cause: 'NewMember', message: 'A static member that belongs to no seat joined.' })
  if (after.dynamicMembers < before.dynamicMembers || after.foreignMembers < before.foreignMembers)
    causes.push({ cause: 'Unknown', message: 'A member that belongs to no seat left, expired or was removed.' })
  if (changed(before.assignor, after.assignor))
    causes.push({
      cause: 'AssignorChanged',
      message: `The assignor changed from ${before.assignor} to ${after.assignor}.`,
    })
  const resubscribed = changed(before.subscribers, after.subscribers) && before.members === after.members && !cameOrWent
  if (resubscribed || changed(before.subscriptions, after.subscriptions))
    causes.push({ cause: 'SubscriptionChanged', message: 'The subscribed topics changed.' })
  else if (changed(before.partitions, after.partitions))
    causes.push({
      cause: 'PartitionsChanged',
      message: `The partitions went from ${before.partitions} to ${after.partitions}.`,
    })
  return causes
}

function causesSeen(notices: Notice[], group: GroupMemory, before: GroupMemory | undefined): Explanation[] {
  const ofSeats = notices.flatMap(({ cause, message }) => (cause ? { cause, message } : []))
  if (!before) return ofSeats
  const cameOrWent = [...ofSeats, ...(before.pending ?? [])].some(({ cause }) => certain.has(cause))
  return [...ofSeats, ...groupCauses(before, group, cameOrWent)]
}

/** A classic rebalance is counted once it is over, because only then does Kafka show the subscriptions. */
const isOver = ({ protocol, state }: Observation): boolean =>
  protocol !== 'Classic' || state === 'Stable' || state === 'Empty'

function generationNow(kafka: Observation, before: GroupMemory | undefined): number | undefined {
  if (kafka.protocol === 'None') return 0
  if (!isOver(kafka)) return undefined
  const read = typeof kafka.generation === 'number' ? kafka.generation : undefined
  if (kafka.protocol !== 'Classic' || kafka.state !== 'Empty') return read
  // A probe needs a member, and losing the last one completes one more generation.
  if (read !== undefined) return read + 1
  return before?.generation === undefined ? undefined : before.generation + (before.members > 0 ? 1 : 0)
}

/** The generation that empties a group counts like any other: between two observations it cannot be told from them. */
function countSince(
  before: GroupMemory,
  generation: number | undefined,
  pending: Explanation[],
  kafka: Observation,
): number {
  if (!isOver(kafka)) return 0
  const wasRebalancing = before.state.endsWith('Rebalance')
  if (hidesGeneration(kafka)) return Number(wasRebalancing || pending.some(({ cause }) => certain.has(cause)))
  if (before.generation === undefined)
    return Number(kafka.state === 'Stable' && (wasRebalancing || before.state === 'Empty'))
  if (generation === undefined) return 0
  // A group that was deleted starts again from 0.
  return generation >= before.generation ? generation - before.generation : generation
}

/** A StatefulSet stops rolling when it has created its last pod, which has yet to come back. */
const isRollout = (world: Observed): boolean =>
  namedSets(world).some(({ rolling }) => rolling) ||
  (world.last?.seats ?? []).some(({ restart, state }) => restart?.planned && state !== 'Leaving')

/** Kafka shows nothing of a member that asks for a rebalance, so this one goes by the circumstances. */
function lastResort({ seats, record }: Group, { now, kafka }: Observed): Explanation {
  const back = seats.find(({ finished, before }) => now - ((finished ?? before?.lastRestart)?.at ?? 0) < justBackMs)
  if (!back || kafka.protocol !== 'Classic' || !/sticky/i.test(record.assignor ?? '')) return unexplained
  const message = `${back.name} had just come back. A restarted leader that finds a better ${record.assignor} plan joins again, as franz-go does. Set spec.mode to Proxy, or see the client's settings in docs/clients.md.`
  return { cause: 'LeaderRejoined', message }
}

function entryFor(count: number, pending: Explanation[], group: Group, world: Observed): Parsed<Rebalance> {
  const [first = lastResort(group, world)] = pending
  return {
    cause: first.cause,
    message: pending.map(({ message }) => message).join(' ') || first.message,
    at: world.now,
    count,
    duringRollout: isRollout(world) || undefined,
  }
}

/** Counts rebalances by the generation, and explains them by what was seen since the last one. */
export function tallyRebalances(notices: Notice[], group: Group, hasUnowned: boolean, world: Observed): Tally {
  const { kafka, last: status } = world
  const before = status?.group?.kafkaClusterId === kafka.clusterId ? status.group : undefined
  const exact = !hidesGeneration(kafka) && (typeof kafka.generation === 'number' || status?.rebalancesExact !== false)
  const generation = exact ? generationNow(kafka, before) : undefined
  const pending = addCauses(before?.pending, causesSeen(notices, group.record, status?.group))
  const count = before ? countSince(before, generation, pending, kafka) : 0
  const entries = count > 0 ? [entryFor(count, pending, group, world)] : []
  const cameToNothing = isOver(kafka) && (generation !== undefined || !exact) && !hasUnowned
  return {
    rebalances: (status?.rebalances ?? 0) + count,
    rebalancesExact: exact,
    recentRebalances: [...(status?.recentRebalances ?? []), ...entries].slice(-keptEntries),
    generation: exact ? (generation ?? before?.generation) : undefined,
    pending: count > 0 || cameToNothing || pending.length === 0 ? undefined : pending,
    notices: entries.map(({ cause, message }) => ({
      reason: 'Rebalanced',
      message: `${count === 1 ? 'One rebalance' : `${count} rebalances`} (${cause}). ${message}`,
    })),
  }
}
