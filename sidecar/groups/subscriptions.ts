// Kafka gives a returning classic member its old partitions, with no rebalance, whatever it now subscribes to.
import type { RequestOf, ResponseOf } from '../../protocol/api.ts'
import { type joinGroup, leaveGroup, type syncGroup } from '../../protocol/apis/index.ts'
import { ifReadable, subscription } from '../../protocol/consumer-protocol.ts'
import { ErrorCode } from '../../protocol/error-codes.ts'
import type { Link } from '../relay/link.ts'
import type { Group } from './group.ts'
import { assignedTopics } from './occupants.ts'
import type { Slot } from './slot.ts'

interface Caller {
  group: Group
  link: Link
}

export function subscriptionOf(join: RequestOf<typeof joinGroup>): { topics: string[]; ownsPartitions: boolean } {
  const offers = join.protocols.flatMap(({ metadata }) => ifReadable(subscription, metadata) ?? [])
  return {
    topics: offers.flatMap(({ topics }) => topics),
    ownsPartitions: offers.some(({ ownedPartitions }) => ownedPartitions.some((each) => each.partitions.length > 0)),
  }
}

function includesAll(topics: string[], others: string[]): boolean {
  const known = new Set(topics)
  return others.every((topic) => known.has(topic))
}

export const isSameTopics = (a: string[], b: string[]): boolean => includesAll(a, b) && includesAll(b, a)

/** Removes the slot's member, so that the next join rebalances as a dynamic member's would. Returns an error code. */
export async function giveUpSeat({ group, link }: Caller, slot: Slot, memberId: string): Promise<number> {
  const members = [{ memberId, groupInstanceId: slot.instanceId }]
  const response = await link.ask(leaveGroup, 3, { groupId: group.id, members })
  if (response.errorCode !== ErrorCode.NONE) return response.errorCode
  // Another process has taken the seat just now. The client tries again, and the next description shows that member.
  if (response.members[0]?.errorCode === ErrorCode.FENCED_INSTANCE_ID) return ErrorCode.COORDINATOR_LOAD_IN_PROGRESS
  group.note('resubscribed', slot)
  return ErrorCode.NONE
}

/**
 * Withholds an inherited assignment with other topics, where the old subscription could not be read before the join.
 * Later assignments are the leader's own doing, as they would be for a dynamic member.
 */
export function checkInheritance(
  caller: Caller,
  slot: Slot,
  memberId: string,
  sync: ResponseOf<typeof syncGroup>,
): void {
  if (!slot.unchecked || sync.errorCode !== ErrorCode.NONE) return
  if (includesAll(slot.topics ?? [], assignedTopics(sync.assignment))) {
    slot.unchecked = false
    return
  }
  Object.assign(sync, { errorCode: ErrorCode.REBALANCE_IN_PROGRESS, assignment: Buffer.alloc(0) })
  // If the connection closes first, the client joins again and the next sync is checked.
  giveUpSeat(caller, slot, memberId).then(
    (errorCode) => {
      slot.unchecked &&= errorCode !== ErrorCode.NONE
    },
    () => {},
  )
}
