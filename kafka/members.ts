import { consumerGroupHeartbeat, heartbeat, leaveGroup } from '../protocol/apis/index.ts'
import { ErrorCode } from '../protocol/error-codes.ts'
import type { Brokers } from './brokers.ts'
import type { Beat, MemberIds, Outcome, StaticMember } from './cluster-api.ts'
import { type Answer, accepted, onGroup, type Purpose, refusal } from './refusal.ts'

const TEMPORARY_LEAVE_EPOCH = -2
const MAX_REASON_LENGTH = 255

const OUTCOMES: Record<number, Outcome> = {
  [ErrorCode.NONE]: 'done',
  [ErrorCode.FENCED_INSTANCE_ID]: 'replaced',
  [ErrorCode.UNKNOWN_MEMBER_ID]: 'gone',
  [ErrorCode.GROUP_ID_NOT_FOUND]: 'gone',
}

export async function remove(
  brokers: Brokers,
  groupId: string,
  members: MemberIds[],
  reason: string,
): Promise<Outcome[]> {
  if (members.length === 0) return []
  // Kafka reads an empty member id as "whoever holds the instance id now".
  if (members.some(({ memberId }) => !memberId)) throw new TypeError('A removal must name the member id.')
  const purpose = onGroup('remove members from', groupId, 'Read')
  const entries = members.map(({ memberId, instanceId }) => ({
    memberId,
    groupInstanceId: instanceId,
    reason: reason.slice(0, MAX_REASON_LENGTH),
  }))
  return brokers.coordinator(groupId, async (broker) => {
    const answer = await broker.send(leaveGroup, { groupId, members: entries })
    if (OUTCOMES[answer.errorCode] === 'gone') return members.map(() => 'gone')
    const results = accepted(answer, purpose).members
    return members.map((_, index) =>
      outcomeOf(results[index] ?? { errorCode: ErrorCode.UNKNOWN_SERVER_ERROR }, purpose),
    )
  })
}

export function hold(brokers: Brokers, groupId: string, member: StaticMember, generationId: number): Promise<Beat> {
  const request = { groupId, generationId, memberId: member.memberId, groupInstanceId: member.instanceId }
  return brokers.coordinator(groupId, async (broker) => beatOf(await broker.send(heartbeat, request), groupId))
}

export function beatOf(answer: Answer, groupId: string): Beat {
  if (answer.errorCode === ErrorCode.REBALANCE_IN_PROGRESS) return 'rebalancing'
  if (answer.errorCode === ErrorCode.ILLEGAL_GENERATION) return 'stale'
  return outcomeOf(answer, onGroup('hold a seat in', groupId, 'Read'))
}

/** Says for the dead process what it would have said in a clean shutdown. */
export function vacate(brokers: Brokers, groupId: string, { memberId, instanceId }: StaticMember): Promise<Outcome> {
  return brokers.coordinator(groupId, async (broker) => {
    const request = { groupId, memberId, instanceId, memberEpoch: TEMPORARY_LEAVE_EPOCH }
    return outcomeOf(
      await broker.send(consumerGroupHeartbeat, request),
      onGroup('free an instance id in', groupId, 'Read'),
    )
  })
}

function outcomeOf(answer: Answer, purpose: Purpose): Outcome {
  const outcome = OUTCOMES[answer.errorCode]
  if (!outcome) throw refusal(answer, purpose)
  return outcome
}
