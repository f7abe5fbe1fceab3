import type { Observed } from '../model/context.ts'
import type { Memory, Parsed } from '../model/memory.ts'
import type { Notice } from '../model/notice.ts'
import { causes, type Explanation, type Rebalance } from '../model/status.ts'
import { hidesGeneration, type Observation } from '../model/world.ts'
import type { Group, GroupMemory } from '../observe/group.ts'
import { namedSets } from '../observe/roster.ts'
import type { Seat } from '../observe/seats.ts'

type Tally = Pick<Memory, 'rebalances' | 'rebalancesExact' | 'recentRebalances'> &
  Pick<GroupMemory, 'generation' | 'pending'> & { notices: Notice[] }

const keptEntries = 10
const keptCauses = 5
const justBackMs = 15_000
/** A cooperative rebalance has had its second round within this time. */
const secondRoundMs = 60_000
/** While it warms a task up, Kafka Streams rebalances every ten minutes by default. */
const probing = { fromMs: 540_000, toMs: 720_000 }
const unexplained: Explanation = { cause: 'Unknown', message: 'No change of members, topics or assignor was seen.' }
/** These force a rebalance. The others are only noticed by the group's leader, or not at all. */
const certain = new Set<Explanation['cause']>([
  'SeatReleased',
  'ClientLeft',
  'SessionExpired',
  'PollStalled',
  'Adoption',
  'NewMember',
  'ForeignMemberLeft',
])

/** The most telling first: a member that expired and joined again is explained by the expiry. */
export function addCauses(pending: Explanation[] | undefined, added: Explanation[]): Explanation[] {
  const distinct = new Map([...(pending ?? []), ...added].map((explanation) => [explanation.message, explanation]))
  return [...distinct.values()].sort((a, b) => causes.indexOf(a.cause) - causes.indexOf(b.cause)).slice(0, keptCauses)
}

const changed = <T>(before: T | undefined, after: T): boolean => before !== undefined && before !== after

/** The changes to the group, apart from its seats, that make it rebalance. */
function groupCauses(before: GroupMemory, after: GroupMemory, cameOrWent: boolean, adopting: boolean): Explanation[] {
  const causes: Explanation[] = []
  if (after.dynamicJoinedAt !== undefined && after.dynamicJoinedAt !== before.dynamicJoinedAt)
    causes.push({ cause: 'NewMember', message: 'A member without an instance id joined.' })
  if (after.foreignMembers > before.foreignMembers)
    causes.push({ cause: 'NewMember', message: 'A static member that belongs to no seat joined.' })
  if (adopting && after.dynamicMembers < before.dynamicMembers)
    causes.push({ cause: 'Adoption', message: 'A pod without an instance id was replaced.', duringRollout: false })
  else if (after.dynamicMembers < before.dynamicMembers || after.foreignMembers < before.foreignMembers)
    causes.push({ cause: 'ForeignMemberLeft', message: 'A member that belongs to no seat left or expired.' })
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

/** A StatefulSet stops rolling when it has created its last pod, which has yet to come back. */
const isRollout = (world: Observed): boolean =>
  namedSets(world).some(({ rolling, labelled }) => rolling && labelled) ||
  (world.last?.seats ?? []).some(({ restart, state }) => restart?.planned && state !== 'Leaving')

const isAdopting = (world: Observed): boolean =>
  namedSets(world).some(({ labelled }) => labelled) &&
  (world.last?.seats ?? []).some(({ uninjected, dynamic, state }) => uninjected || dynamic || state === 'Unmanaged')

/** Whether a cause is part of a rollout is settled as it is seen. By the time that it is counted, that may be over. */
function causesSeen(notices: Notice[], group: GroupMemory, world: Observed): Explanation[] {
  const before = world.last?.group
  const seen: Explanation[] = notices.flatMap(({ cause, message, duringRollout }) =>
    cause ? { cause, message, duringRollout } : [],
  )
  if (before) {
    const cameOrWent = [...seen, ...(before.pending ?? [])].some(({ cause }) => certain.has(cause))
    seen.push(...groupCauses(before, group, cameOrWent, before.dynamicMembers > 0 && isAdopting(world)))
  }
  return seen.map((each) => ({ ...each, duringRollout: (each.duringRollout ?? isRollout(world)) || undefined }))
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

/** A follow-up belongs to the last rebalance that had a cause of its own. A run of quick ones is not explained by that. */
function followUp(assignor: string, { now, last }: Observed): Explanation | undefined {
  const recent = last?.recentRebalances ?? []
  const first = recent.findLast(({ cause }) => cause !== 'FollowUp')
  const sinceLastMs = now - (recent.at(-1)?.at ?? 0)
  if (first && first.cause !== 'Unknown' && now - first.at < secondRoundMs && /^stream$|cooperative/i.test(assignor)) {
    const message = `The ${assignor} assignor moves partitions in two rounds. This one follows ${first.cause}.`
    return { cause: 'FollowUp', message, duringRollout: first.duringRollout }
  }
  if (assignor !== 'stream' || sinceLastMs < probing.fromMs || sinceLastMs > probing.toMs) return undefined
  return { cause: 'FollowUp', message: 'Kafka Streams checked whether a task that it is moving has warmed up.' }
}

/** Kafka shows nothing of a member that asks for a rebalance, so these go by the circumstances. */
function lastResort({ seats, record: { assignor = '' } }: Group, world: Observed): Explanation {
  const { now, kafka, last } = world
  const unknown = { ...unexplained, duringRollout: isRollout(world) || undefined }
  if (kafka.protocol !== 'Classic') return unknown
  const restartOf = ({ finished, before }: Seat) => finished ?? before?.lastRestart
  const since = Math.max(now - justBackMs, last?.recentRebalances.at(-1)?.at ?? 0)
  const back = seats.find((seat) => restartOf(seat)?.outcome === 'Kept' && (restartOf(seat)?.at ?? 0) > since)
  if (!back) return followUp(assignor, world) ?? unknown

  const duringRollout = restartOf(back)?.planned
  if (assignor === 'stream') {
    const message = `${back.name} had just come back, and Kafka Streams asked for a new assignment. It does so when its process id or application.server has changed: keep state.dir on a volume, and advertise the pod's name.`
    return { cause: 'FollowUp', message, duringRollout }
  }
  if (!/sticky/i.test(assignor)) return { ...unknown, duringRollout: unknown.duringRollout ?? duringRollout }
  const message = `${back.name} had just come back. A restarted leader that finds a better ${assignor} plan joins again, as franz-go does. Set spec.mode to Proxy, or see the client's settings in docs/clients.md.`
  return { cause: 'LeaderRejoined', message, duringRollout }
}

function entryFor(count: number, pending: Explanation[], group: Group, world: Observed): Parsed<Rebalance> {
  const [first = lastResort(group, world), ...rest] = pending
  const all = [first, ...rest]
  return {
    cause: first.cause,
    message: all.map(({ message }) => message).join(' '),
    at: world.now,
    count,
    duringRollout: all.some(({ duringRollout }) => duringRollout) || undefined,
  }
}

/** Counts rebalances by the generation, and explains them by what was seen since the last one. */
export function tallyRebalances(notices: Notice[], group: Group, hasUnowned: boolean, world: Observed): Tally {
  const { kafka, last: status } = world
  const before = status?.group?.kafkaClusterId === kafka.clusterId ? status.group : undefined
  const exact = !hidesGeneration(kafka) && (typeof kafka.generation === 'number' || status?.rebalancesExact !== false)
  const generation = exact ? generationNow(kafka, before) : undefined
  const pending = addCauses(before?.pending, causesSeen(notices, group.record, world))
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
