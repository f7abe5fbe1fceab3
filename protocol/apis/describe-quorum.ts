import { defineApi } from '../api.ts'
import { array, int16, int32, int64, string, struct, uint16, uuid } from '../types.ts'

const errorMessage = string.since(2).nullable()
const replicaStates = array(
  struct({
    replicaId: int32,
    replicaDirectoryId: uuid.since(2),
    logEndOffset: int64,
    lastFetchTimestamp: int64.since(1).default(-1n),
    lastCaughtUpTimestamp: int64.since(1).default(-1n),
  }),
)

export const describeQuorum = defineApi({
  name: 'DescribeQuorum',
  key: 55,
  minVersion: 0,
  maxVersion: 2,
  flexibleSince: 0,
  request: {
    topics: array(struct({ topicName: string, partitions: array(struct({ partitionIndex: int32 })) })),
  },
  response: {
    errorCode: int16,
    errorMessage,
    topics: array(
      struct({
        topicName: string,
        partitions: array(
          struct({
            partitionIndex: int32,
            errorCode: int16,
            errorMessage,
            leaderId: int32,
            leaderEpoch: int32,
            highWatermark: int64,
            currentVoters: replicaStates,
            observers: replicaStates,
          }),
        ),
      }),
    ),
    nodes: array(
      struct({
        nodeId: int32,
        listeners: array(struct({ name: string, host: string, port: uint16 })),
      }),
    ).since(2),
  },
})
