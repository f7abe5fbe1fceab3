import { defineApi } from '../api.ts'
import { array, boolean, int16, int32, string, struct, uuid } from '../types.ts'

/** The start of a response. The topics that follow it can run to many megabytes. */
export const leadingFields = {
  throttleTimeMs: int32.since(3),
  brokers: array(
    struct({
      nodeId: int32,
      host: string,
      port: int32,
      rack: string.since(1).nullable().default(null),
    }),
  ),
}

export const metadata = defineApi({
  name: 'Metadata',
  key: 3,
  minVersion: 0,
  maxVersion: 13,
  flexibleSince: 9,
  request: {
    topics: array(
      struct({
        topicId: uuid.since(10),
        name: string.nullable(10),
      }),
    ).nullable(1),
    allowAutoTopicCreation: boolean.since(4).default(true),
    includeClusterAuthorizedOperations: boolean.since(8).until(10),
    includeTopicAuthorizedOperations: boolean.since(8),
  },
  response: {
    ...leadingFields,
    clusterId: string.since(2).nullable().default(null),
    controllerId: int32.since(1).default(-1),
    topics: array(
      struct({
        errorCode: int16,
        name: string.nullable(12),
        topicId: uuid.since(10),
        isInternal: boolean.since(1),
        partitions: array(
          struct({
            errorCode: int16,
            partitionIndex: int32,
            leaderId: int32,
            leaderEpoch: int32.since(7).default(-1),
            replicaNodes: array(int32),
            isrNodes: array(int32),
            offlineReplicas: array(int32).since(5),
          }),
        ),
        topicAuthorizedOperations: int32.since(8).default(-2147483648),
      }),
    ),
    clusterAuthorizedOperations: int32.since(8).until(10).default(-2147483648),
    errorCode: int16.since(13),
  },
})
