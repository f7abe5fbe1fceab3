// Work that a static restart hides from the group, and that only a rebalance hands out.
import type { Action } from '../model/action.ts'
import type { Observed } from '../model/context.ts'
import type { Memory } from '../model/memory.ts'
import { formatPartitions, unownedPartitions } from '../model/partitions.ts'
import { namedSets, tagOf } from '../observe/roster.ts'
import type { Seat } from '../observe/seats.ts'

export interface HiddenWork extends Pick<Memory, 'unowned' | 'misassigned'> {
  actions: Action[]
}

/** Time for the group's own leader to notice, and for a cooperative rebalance to start its second round. */
const ownChanceMs = 10_000

/**
 * Kafka ignores a topic added by a returning static member, and a leader that was away misses added partitions.
 * KIP-848 has neither fault.
 */
function trackUnowned(seats: Seat[], world: Observed): Memory['unowned'] {
  const { kafka, now, last } = world
  const before = last?.unowned
  if (kafka.protocol !== 'Classic' || kafka.members.length === 0) return undefined
  if (kafka.state !== 'Stable' || !kafka.partitionCounts) return before && { ...before, since: undefined }
  const partitions = formatPartitions([unownedPartitions(kafka)])
  if (partitions === '') return undefined
  const busy =
    namedSets(world).some(({ rolling }) => rolling) ||
    seats.some(({ restart, members }) => restart !== undefined && members.length > 0)
  const same = before?.partitions === partitions ? before : undefined
  return { partitions, since: busy ? undefined : (same?.since ?? now), rebalancedAt: same?.rebalancedAt }
}

/**
 * A returning member gets its old assignment whatever it now subscribes to. In Proxy mode the sidecar sees to that, and
 * a kafkajs leader assigns other topics on purpose.
 */
function misassignedIn(seats: Seat[], { resource, kafka }: Observed): string[] {
  if (resource.spec.mode !== 'Env' || kafka.protocol !== 'Classic' || kafka.state !== 'Stable') return []
  return seats
    .flatMap(({ members }) => members)
    .filter(({ holder, topics }) => holder === 'Home' && topics.length > 0)
    .filter(({ topics, assignment }) => Object.keys(assignment).some((topic) => !topics.includes(topic)))
    .map(({ memberId }) => tagOf(memberId))
}

/** One rebalance for the same partitions or the same member, since an assignor may mean what it does. */
export function hiddenWorkOf(seats: Seat[], world: Observed): HiddenWork {
  const { now, kafka, last, resource } = world
  const unowned = trackUnowned(seats, world)
  const present = last?.misassigned && new Set(kafka.members.map(({ memberId }) => tagOf(memberId)))
  const served = last?.misassigned?.filter((tag) => present?.has(tag)) ?? []
  const misassigned = misassignedIn(seats, world).filter((tag) => !served.includes(tag))
  const overdue = unowned?.rebalancedAt === undefined && now - (unowned?.since ?? now) >= ownChanceMs
  const due = !resource.spec.suspend && (overdue || misassigned.length > 0)
  return {
    unowned,
    misassigned: served.length > 0 ? served : undefined,
    actions: due ? [{ type: 'rebalance', misassigned }] : [],
  }
}
