import { consumerGroupDescribe, describeGroups } from '../../protocol/apis/index.ts'
import { assignment, ifReadable, subscription } from '../../protocol/consumer-protocol.ts'
import type { Link } from '../relay/link.ts'
import { type Occupant, slotOf } from './choose-slot.ts'

/** Asks the coordinator who sits in this pod's seats. READ on a group, which any member has, implies DESCRIBE. */
export async function classicOccupants(link: Link, groupId: string, baseId: string): Promise<Occupant[]> {
  const { groups } = await link.ask(describeGroups, 4, { groups: [groupId] })
  return (groups[0]?.members ?? []).flatMap(({ groupInstanceId, memberId, clientId, ...member }) => {
    const slot = slotOf(baseId, groupInstanceId)
    if (slot === undefined) return []
    const subscribed = ifReadable(subscription, member.memberMetadata)?.topics
    return {
      slot,
      memberId,
      clientId,
      topics: subscribed ?? assignedTopics(member.memberAssignment),
      guessed: !subscribed,
    }
  })
}

/** As `classicOccupants`, under KIP-848. */
export async function consumerOccupants(link: Link, groupId: string, baseId: string): Promise<Occupant[]> {
  const { groups } = await link.ask(consumerGroupDescribe, 0, { groupIds: [groupId] })
  return (groups[0]?.members ?? []).flatMap((member) => {
    const slot = slotOf(baseId, member.instanceId)
    if (slot === undefined) return []
    return { slot, memberId: member.memberId, clientId: member.clientId, topics: topicsAndPattern(member) }
  })
}

export function topicsAndPattern(member: {
  subscribedTopicNames: string[] | null
  subscribedTopicRegex: string | null
}): string[] {
  const pattern = member.subscribedTopicRegex ? [`/${member.subscribedTopicRegex}/`] : []
  return [...(member.subscribedTopicNames ?? []), ...pattern]
}

export const assignedTopics = (bytes: Buffer): string[] =>
  (ifReadable(assignment, bytes)?.assignedPartitions ?? [])
    .filter(({ partitions }) => partitions.length > 0)
    .map(({ topic }) => topic)
