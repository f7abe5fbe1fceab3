import type { ResponseInput } from '../../../protocol/api.ts'
import {
  createPartitions,
  createTopics,
  describeCluster,
  findCoordinator,
  metadata,
} from '../../../protocol/apis/index.ts'
import { ErrorCode } from '../../../protocol/error-codes.ts'
import { distinct, handle, nodeId } from '../handler.ts'
import type { Refusal, Topic } from '../topics.ts'

/** Leader epochs stay unknown, so clients never try to validate their positions. */
function describeTopic({ name, id, partitions }: Topic): NonNullable<ResponseInput<typeof metadata>['topics']>[number] {
  return {
    name,
    topicId: id,
    partitions: partitions.map((_, partitionIndex) => ({
      partitionIndex,
      leaderId: nodeId,
      replicaNodes: [nodeId],
      isrNodes: [nodeId],
    })),
  }
}

function outcome(refusal: Refusal | undefined): { errorCode: number; errorMessage: string | null } {
  return { errorCode: ErrorCode[refusal?.error ?? 'NONE'], errorMessage: refusal?.message ?? null }
}

export const clusterHandlers = [
  handle(metadata, (request, { topics, advertised, clusterId, version }) => {
    const asked = version === 0 && request.topics?.length === 0 ? null : request.topics
    const named = asked && distinct(asked, (topic) => topic.name || topic.topicId)
    return {
      brokers: [{ nodeId, ...advertised }],
      clusterId,
      controllerId: nodeId,
      topics:
        named?.map(({ name, topicId }) => {
          const topic = name ? topics.byName.get(name) : topics.byId.get(topicId)
          if (topic) return describeTopic(topic)
          return { name, topicId, errorCode: ErrorCode[name ? 'UNKNOWN_TOPIC_OR_PARTITION' : 'UNKNOWN_TOPIC_ID'] }
        }) ?? [...topics.byName.values()].map(describeTopic),
    }
  }),

  handle(describeCluster, (_, { advertised, clusterId }) => ({
    clusterId,
    controllerId: nodeId,
    brokers: [{ brokerId: nodeId, ...advertised }],
  })),

  handle(findCoordinator, ({ keyType, coordinatorKeys }, { advertised }) => {
    const message = 'The bundled coordinator has no transactions and no share groups. Use Apache Kafka for those.'
    const found =
      keyType === 0
        ? { nodeId, ...advertised, ...outcome(undefined) }
        : { nodeId: -1, port: -1, ...outcome({ error: 'INVALID_REQUEST', message }) }
    return { ...found, coordinators: coordinatorKeys.map((key) => ({ key, ...found })) }
  }),

  handle(createTopics, (request, { topics }) => ({
    topics: request.topics.map(({ name, numPartitions, assignments }) => {
      const count = numPartitions === -1 ? assignments.length || 1 : numPartitions
      const refusal = topics.create(name, count, request.validateOnly)
      const made = { topicId: topics.byName.get(name)?.id, numPartitions: count, replicationFactor: 1 }
      return { name, ...outcome(refusal), ...(refusal ? {} : made) }
    }),
  })),

  handle(createPartitions, (request, { topics }) => ({
    results: request.topics.map(({ name, count }) => ({
      name,
      ...outcome(topics.grow(name, count, request.validateOnly)),
    })),
  })),
]
