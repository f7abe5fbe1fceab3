// The engine's messages in the shape that the sidecar's rules read. They stay objects, and are never encoded.
import type { Engine } from '../../coordinator/engine.ts'
import type { GroupError, Identity, Partitions } from '../../coordinator/messages.ts'
import type { Api, Body, RequestInput, RequestOf, ResponseInput } from '../../protocol/api.ts'
import * as apis from '../../protocol/apis/index.ts'
import { assignment, ifReadable, subscription } from '../../protocol/consumer-protocol.ts'
import { ErrorCode } from '../../protocol/error-codes.ts'
import { groupId, topic } from '../group/broker.ts'

const defaults = new Map<unknown, object>()

/** A body with every field, as decoding leaves it. */
export function whole<Value, Input>({ maxVersion }: Api, body: Body<Value, Input>, given: Input): Value {
  if (!defaults.has(body)) defaults.set(body, body.decode(maxVersion, body.encode(maxVersion, {} as Input)) as object)
  return Object.assign({}, defaults.get(body), given) as Value
}

const errorNames = new Map<number, string>(Object.entries(ErrorCode).map(([name, code]) => [code, name]))
export const errorOf = (code: number): GroupError => errorNames.get(code) as GroupError

export const identityOf = (member: { memberId?: string; groupInstanceId?: string | null }): Identity => ({
  memberId: member.memberId ?? '',
  instanceId: member.groupInstanceId ?? undefined,
})

const topics = [topic]
const none = Buffer.alloc(0)
/** The sidecar reads only the topics of a subscription, and whether it owns partitions. */
export const subscribed = subscription.encode(1, { topics })
export const owning = subscription.encode(1, { topics, ownedPartitions: [{ topic, partitions: [0] }] })

export const assigned = (partitions: number[]): Buffer =>
  assignment.encode(0, { assignedPartitions: [{ topic, partitions }] })

export const partitionsIn = (bytes: Buffer): number[] =>
  ifReadable(assignment, bytes)?.assignedPartitions[0]?.partitions ?? []

/** Here a topic's id is its name. */
export const byTopicId = (partitions: Partitions): { topicId: string; partitions: number[] }[] =>
  [...partitions].map(([topicId, partitions]) => ({ topicId, partitions }))

export const byTopicName = (list: { topicId: string; partitions: number[] }[]): Partitions =>
  new Map(list.map(({ topicId, partitions }) => [topicId, partitions]))

type Answer = (engine: Engine, request: unknown) => unknown

const answering = <A extends Api>(
  api: A,
  answer: (engine: Engine, request: RequestOf<A>) => ResponseInput<A>,
): [Api, Answer] => [
  api,
  (engine, request) => whole(api, api.response, answer(engine, whole(api, api.request, request) as RequestOf<A>)),
]

const somePartition = assigned([0])

const answers = new Map([
  answering(apis.describeGroups, (engine) => {
    const group = engine.describe(groupId)
    const members = (group?.type === 'classic' ? group.members : []).map(({ memberId, instanceId, assignment }) => ({
      memberId,
      groupInstanceId: instanceId ?? null,
      memberMetadata: group?.state === 'Stable' ? subscribed : none,
      memberAssignment: assignment.length > 0 ? somePartition : none,
    }))
    return { groups: [{ members }] }
  }),
  answering(apis.consumerGroupDescribe, (engine) => {
    const members = (engine.describe(groupId)?.members ?? []).map(({ memberId, instanceId }) => ({
      memberId,
      instanceId: instanceId ?? null,
      subscribedTopicNames: topics,
    }))
    return { groups: [{ members }] }
  }),
  answering(apis.heartbeat, (engine, request) => ({
    errorCode: ErrorCode[engine.heartbeat({ groupId, generation: request.generationId, ...identityOf(request) })],
  })),
  answering(apis.leaveGroup, (engine, { members }) => ({
    members: engine.leave(groupId, members.map(identityOf)).map((error) => ({ errorCode: ErrorCode[error] })),
  })),
  answering(apis.consumerGroupHeartbeat, (engine, { memberId, instanceId, memberEpoch: epoch }) => ({
    errorCode:
      ErrorCode[engine.consumerHeartbeat({ groupId, memberId, instanceId: instanceId ?? undefined, epoch }).error],
  })),
])

/** The broker's answer to what the sidecar asks on its own behalf. */
export function answerTo<A extends Api>(api: A, request: RequestInput<A>, engine: Engine): unknown {
  const answer = answers.get(api)
  if (!answer) throw new Error(`The simulated broker has no ${api.name}.`)
  return answer(engine, request)
}
