import { topicsOf } from '../decide/partitions.ts'
import { digest } from '../model/digest.ts'
import { timestamp } from '../model/duration.ts'
import type { Explanation, GroupRecord } from '../model/status.ts'
import type { Member, Observed } from '../model/world.ts'

/** The group as it is now. What Kafka shows only of a Stable classic group is carried over meanwhile. */
export function groupRecordOf(strangers: Member[], { now, kafka, resource }: Observed): GroupRecord {
  const before = resource.status?.group
  const dynamic = strangers.filter(({ instanceId }) => instanceId === undefined)
  const dynamicDigest = dynamic.length > 0 ? digest(dynamic.map(({ memberId }) => memberId).sort()) : undefined
  const dynamicJoined = dynamicDigest !== before?.dynamicDigest && dynamic.length >= (before?.dynamicMembers ?? 0)
  const topics = topicsOf(kafka.members)
  const shown = topics.length > 0
  return {
    kafkaClusterId: kafka.clusterId,
    protocol: kafka.protocol,
    state: kafka.state,
    generation: before?.generation,
    assignor: kafka.assignor || before?.assignor,
    members: kafka.members.length,
    foreignMembers: strangers.length - dynamic.length,
    dynamicMembers: dynamic.length,
    dynamicDigest,
    dynamicJoinedAt: dynamicJoined ? timestamp(now) : dynamicDigest && before?.dynamicJoinedAt,
    partitions: shown
      ? Object.values(kafka.partitionCounts).reduce((sum, count) => sum + count, 0)
      : before?.partitions,
    subscriptions: shown ? digest(topics) : before?.subscriptions,
  }
}

const changed = <T>(before: T | undefined, after: T): boolean => before !== undefined && before !== after

/** The changes to the group, apart from its seats, that make it rebalance. */
export function groupCauses(before: GroupRecord, after: GroupRecord): Explanation[] {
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
  if (changed(before.subscriptions, after.subscriptions))
    causes.push({ cause: 'SubscriptionChanged', message: 'The subscribed topics changed.' })
  else if (changed(before.partitions, after.partitions))
    causes.push({
      cause: 'PartitionsChanged',
      message: `The partitions went from ${before.partitions} to ${after.partitions}.`,
    })
  return causes
}
