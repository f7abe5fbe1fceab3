import { timestamp } from '../model/duration.ts'
import type { Status } from '../model/status.ts'
import type { Observed } from '../model/world.ts'
import { namedSets } from '../observe/roster.ts'
import type { Seat } from '../observe/seat.ts'
import { formatPartitions, unownedPartitions } from './partitions.ts'

/** Time for the group's own leader to notice, and for a cooperative rebalance to start its second round. */
const ownChanceMs = 10_000

/**
 * Kafka ignores a topic added by a returning static member, and a leader that was away misses added partitions.
 * KIP-848 has neither fault.
 */
export function trackUnowned(seats: Seat[], world: Observed): Status['unowned'] {
  const { kafka, now, resource } = world
  const before = resource.status?.unowned
  if (kafka.protocol !== 'Classic' || kafka.members.length === 0) return undefined
  if (kafka.state !== 'Stable') return before && { ...before, since: undefined }
  const partitions = formatPartitions([unownedPartitions(kafka)])
  if (partitions === '') return undefined
  const busy =
    namedSets(world).some(({ rolling }) => rolling) ||
    seats.some(({ restart, members }) => restart !== undefined && members.length > 0)
  const same = before?.partitions === partitions ? before : undefined
  return { partitions, since: busy ? undefined : (same?.since ?? timestamp(now)), rebalancedAt: same?.rebalancedAt }
}

/** Only once for the same partitions, since an assignor may leave some out on purpose. */
export const needsRebalance = (unowned: Status['unowned'], now: number): boolean =>
  unowned?.since !== undefined && unowned.rebalancedAt === undefined && now - Date.parse(unowned.since) >= ownChanceMs
