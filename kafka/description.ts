import type { ResponseOf } from '../protocol/api.ts'
import type { consumerGroupDescribe, describeGroups } from '../protocol/apis/index.ts'
import { assignment, ifReadable, subscription } from '../protocol/consumer-protocol.ts'
import type { DescribedGroup, DescribedMember } from './cluster-api.ts'

type ClassicGroup = ResponseOf<typeof describeGroups>['groups'][number]
type ConsumerGroup = ResponseOf<typeof consumerGroupDescribe>['groups'][number]

const CLASSIC_MEMBER_TYPE = 0

/** Java writes an address after its host name, if any, and a slash. */
const addressIn = (clientHost: string): string => clientHost.slice(clientHost.lastIndexOf('/') + 1)

export function fromClassicGroup({ protocolType, groupState, protocolData, members }: ClassicGroup): DescribedGroup {
  // A group that has only ever had offsets committed has no protocol type.
  if (protocolType !== 'consumer' && protocolType !== '') return { protocol: 'Other', state: groupState, members: [] }
  return {
    protocol: 'Classic',
    state: groupState,
    assignor: protocolData || undefined,
    members: members.map((member): DescribedMember => {
      const { topics = [], generationId = -1 } = ifReadable(subscription, member.memberMetadata) ?? {}
      const assigned = ifReadable(assignment, member.memberAssignment)?.assignedPartitions ?? []
      return {
        memberId: member.memberId,
        instanceId: member.groupInstanceId ?? undefined,
        clientId: member.clientId,
        host: addressIn(member.clientHost),
        topics,
        assignment: byTopic(assigned.map(({ topic, partitions }) => [topic, partitions])),
        generationHint: generationId >= 0 ? generationId : undefined,
      }
    }),
  }
}

export function fromConsumerGroup(group: ConsumerGroup): DescribedGroup {
  return {
    protocol: 'Consumer',
    state: group.groupState,
    assignor: group.assignorName || undefined,
    epoch: group.groupEpoch,
    members: group.members.map((member) => ({
      memberId: member.memberId,
      instanceId: member.instanceId ?? undefined,
      clientId: member.clientId,
      host: addressIn(member.clientHost),
      topics: member.subscribedTopicNames,
      assignment: byTopic(
        member.assignment.topicPartitions.map(({ topicName, partitions }) => [topicName, partitions]),
      ),
      epoch: member.memberType === CLASSIC_MEMBER_TYPE ? undefined : member.memberEpoch,
    })),
  }
}

function byTopic(entries: [string, number[]][]): Record<string, number[]> {
  return Object.fromEntries(
    entries
      .filter(([, partitions]) => partitions.length > 0)
      .map(([topic, partitions]) => [topic, partitions.toSorted((a, b) => a - b)]),
  )
}
