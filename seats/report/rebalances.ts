import { timestamp } from '../model/duration.ts'
import type { Notice } from '../model/notice.ts'
import { causes, type Explanation, type GroupRecord, type Rebalance, type Status } from '../model/status.ts'
import type { Observation, Observed } from '../model/world.ts'
import { namedSets } from '../observe/roster.ts'

type Tally = Pick<Status, 'rebalances' | 'rebalancesExact' | 'recentRebalances'> &
  Pick<GroupRecord, 'generation' | 'pending'> & { notices: Notice[] }

const keptEntries = 10
const keptCauses = 5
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

/** A classic rebalance is counted once it is over, because only then does Kafka show the subscriptions. */
const isOver = ({ protocol, state }: Observation): boolean =>
  protocol !== 'Classic' || state === 'Stable' || state === 'Empty'

function generationNow(kafka: Observation, before: GroupRecord | undefined): number | undefined {
  if (kafka.protocol === 'None') return 0
  if (!isOver(kafka)) return undefined
  const read = typeof kafka.generation === 'number' ? kafka.generation : undefined
  if (kafka.protocol !== 'Classic' || kafka.state !== 'Empty') return read
  // A probe needs a member, and losing the last one completes one more generation.
  if (read !== undefined) return read + 1
  return before?.generation === undefined ? undefined : before.generation + (before.members > 0 ? 1 : 0)
}

/** The generation that empties a group counts like any other: between two looks it cannot be told from them. */
function countSince(
  before: GroupRecord,
  generation: number | undefined,
  pending: Explanation[],
  kafka: Observation,
): number {
  if (!isOver(kafka)) return 0
  const wasRebalancing = before.state.endsWith('Rebalance')
  if (kafka.generation === 'unsupported')
    return Number(wasRebalancing || pending.some(({ cause }) => certain.has(cause)))
  if (before.generation === undefined)
    return Number(kafka.state === 'Stable' && (wasRebalancing || before.state === 'Empty'))
  if (generation === undefined) return 0
  // A group that was deleted starts again from 0.
  return generation >= before.generation ? generation - before.generation : generation
}

/** A StatefulSet stops rolling when it has created its last pod, which has yet to come back. */
const isRollout = (world: Observed): boolean =>
  namedSets(world).some(({ rolling }) => rolling) ||
  (world.resource.status?.seats ?? []).some(({ restart, state }) => restart?.planned && state !== 'Leaving')

function entryFor(count: number, pending: Explanation[], world: Observed): Rebalance {
  const [first = unexplained] = pending
  return {
    cause: first.cause,
    message: pending.map(({ message }) => message).join(' ') || first.message,
    at: timestamp(world.now),
    count,
    duringRollout: isRollout(world) || undefined,
  }
}

/** Counts rebalances by the generation, and explains them by what was seen since the last one. */
export function tallyRebalances(added: Explanation[], hasUnowned: boolean, world: Observed): Tally {
  const {
    kafka,
    resource: { status },
  } = world
  const before = status?.group?.kafkaClusterId === kafka.clusterId ? status.group : undefined
  const exact =
    kafka.generation !== 'unsupported' && (typeof kafka.generation === 'number' || status?.rebalancesExact !== false)
  const generation = exact ? generationNow(kafka, before) : undefined
  const pending = addCauses(before?.pending, added)
  const count = before ? countSince(before, generation, pending, kafka) : 0
  const entries = count > 0 ? [entryFor(count, pending, world)] : []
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
