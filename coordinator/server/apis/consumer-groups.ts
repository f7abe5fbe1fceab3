import { randomBytes } from 'node:crypto'
import { consumerGroupDescribe, consumerGroupHeartbeat } from '../../../protocol/apis/index.ts'
import { ErrorCode } from '../../../protocol/error-codes.ts'
import type { Partitions } from '../../messages.ts'
import { distinct, handle, isOneGroupTooMany } from '../handler.ts'
import type { Topics } from '../topics.ts'

interface WirePartitions {
  topicId: string
  partitions: number[]
}

function fromWire(topics: Topics, owned: WirePartitions[]): Partitions {
  return new Map(owned.map(({ topicId, partitions }) => [topics.byId.get(topicId)?.name ?? topicId, partitions]))
}

function toWire(topics: Topics, assigned: Partitions): { topicPartitions: Partial<WirePartitions>[] } {
  return {
    topicPartitions: [...assigned].map(([topicName, partitions]) => ({
      topicId: topics.byName.get(topicName)?.id,
      topicName,
      partitions,
    })),
  }
}

export const consumerGroupHandlers = [
  handle(consumerGroupHeartbeat, (request, call) => {
    if (isOneGroupTooMany(call, request.groupId)) {
      return { errorCode: ErrorCode.INVALID_REQUEST, errorMessage: 'There are too many groups. Delete some.' }
    }
    if (request.subscribedTopicRegex) {
      const errorMessage = 'The bundled coordinator takes no subscription by pattern. Name the topics.'
      return { errorCode: ErrorCode.INVALID_REGULAR_EXPRESSION, errorMessage }
    }
    // From version 1 the client chooses its own member id.
    const needsId = call.version === 0 && request.memberEpoch === 0 && request.memberId === ''
    const answer = call.engine.consumerHeartbeat({
      groupId: request.groupId,
      memberId: needsId ? randomBytes(16).toString('base64url') : request.memberId,
      epoch: request.memberEpoch,
      instanceId: request.instanceId ?? undefined,
      rackId: request.rackId ?? undefined,
      rebalanceTimeoutMs: request.rebalanceTimeoutMs === -1 ? undefined : request.rebalanceTimeoutMs,
      topics: request.subscribedTopicNames ?? undefined,
      assignor: request.serverAssignor ?? undefined,
      owned: request.topicPartitions ? fromWire(call.topics, request.topicPartitions) : undefined,
      clientId: call.clientId,
      clientHost: call.clientHost,
    })
    return {
      ...answer,
      errorCode: ErrorCode[answer.error],
      errorMessage: answer.message,
      memberEpoch: answer.epoch,
      assignment: answer.assignment ? toWire(call.topics, answer.assignment) : null,
    }
  }),

  handle(consumerGroupDescribe, ({ groupIds }, { engine, topics }) => ({
    groups: distinct(groupIds).map((groupId) => {
      if (groupId === '') return { groupId, errorCode: ErrorCode.INVALID_GROUP_ID }
      const group = engine.describe(groupId)
      if (group?.type !== 'consumer') {
        const errorMessage = `Group ${groupId} ${group ? 'is not a consumer group' : 'not found'}.`
        return { groupId, errorCode: ErrorCode.GROUP_ID_NOT_FOUND, errorMessage }
      }
      return {
        groupId,
        groupState: group.state,
        groupEpoch: group.epoch,
        assignmentEpoch: group.assignmentEpoch,
        assignorName: group.assignor,
        members: group.members.map((member) => ({
          ...member,
          memberEpoch: member.epoch,
          memberType: 1,
          subscribedTopicNames: member.topics,
          subscribedTopicRegex: '',
          assignment: toWire(topics, member.assignment),
          targetAssignment: toWire(topics, member.target),
        })),
      }
    }),
  })),
]
