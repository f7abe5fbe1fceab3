import type { RequestOf, ResponseInput } from '../../../protocol/api.ts'
import { offsetCommit, offsetFetch } from '../../../protocol/apis/index.ts'
import { ErrorCode, type ErrorName } from '../../../protocol/error-codes.ts'
import { keyOf } from '../../consumer/partition-key.ts'
import type { Offset } from '../../messages.ts'
import { type Call, distinct, handle, isOneGroupTooMany } from '../handler.ts'
import { limits } from '../limits.ts'
import { identityOf } from './classic-groups.ts'

/** Version 10 of both APIs names topics by id. */
const lastVersionByName = 9

type Committed = RequestOf<typeof offsetCommit>['topics'][number]['partitions'][number]

interface Query {
  groupId: string
  memberId?: string | null
  memberEpoch?: number
  /** Null asks for every partition that has an offset. */
  topics: { name: string; partitionIndexes: number[] }[] | null
}

function faultOf({ topics }: Call, topic: string, committed: Committed): ErrorName | undefined {
  if (!topics.partition(topic, committed.partitionIndex)) return 'UNKNOWN_TOPIC_OR_PARTITION'
  const tooLong = (committed.committedMetadata ?? '').length > limits.offsetMetadataLength
  return tooLong ? 'OFFSET_METADATA_TOO_LARGE' : undefined
}

function everyPartition(offsets: Offset[]): NonNullable<Query['topics']> {
  return [...new Set(offsets.map(({ topic }) => topic))].map((name) => ({
    name,
    partitionIndexes: offsets.filter(({ topic }) => topic === name).map(({ partition }) => partition),
  }))
}

function committedOffsets(
  { engine }: Call,
  query: Query,
): Pick<ResponseInput<typeof offsetFetch>, 'errorCode' | 'topics'> {
  const offsets = engine.offsets(query.groupId, query.memberId ?? undefined, query.memberEpoch)
  if (typeof offsets === 'string') return { errorCode: ErrorCode[offsets] }
  const known = new Map(offsets.map((offset) => [keyOf(offset.topic, offset.partition), offset]))
  return {
    topics: distinct(query.topics ?? everyPartition(offsets), ({ name }) => name).map(({ name, partitionIndexes }) => ({
      name,
      partitions: distinct(partitionIndexes).map((partitionIndex) => {
        const { offset = -1n, leaderEpoch, metadata } = known.get(keyOf(name, partitionIndex)) ?? {}
        return { partitionIndex, committedOffset: offset, committedLeaderEpoch: leaderEpoch, metadata }
      }),
    })),
  }
}

export const offsetHandlers = [
  handle(
    offsetCommit,
    (request, call) => {
      const { groupId, generationIdOrMemberEpoch: generation } = request
      const offsets = request.topics.flatMap(({ name, partitions }) =>
        partitions
          .filter((committed) => !faultOf(call, name, committed))
          .map((committed) => ({
            topic: name,
            partition: committed.partitionIndex,
            offset: committed.committedOffset,
            leaderEpoch: committed.committedLeaderEpoch,
            metadata: committed.committedMetadata ?? '',
          })),
      )
      const error =
        offsets.length === 0 || isOneGroupTooMany(call, groupId)
          ? 'INVALID_REQUEST'
          : call.engine.commit({ ...identityOf(request), groupId, generation, offsets, version: call.version })
      return {
        topics: request.topics.map(({ name, partitions }) => ({
          name,
          partitions: partitions.map((committed) => ({
            partitionIndex: committed.partitionIndex,
            errorCode: ErrorCode[faultOf(call, name, committed) ?? error],
          })),
        })),
      }
    },
    lastVersionByName,
  ),

  handle(
    offsetFetch,
    (request, call) =>
      call.version < 8
        ? committedOffsets(call, request)
        : {
            groups: distinct(request.groups, ({ groupId }) => groupId).map((query) => ({
              groupId: query.groupId,
              ...committedOffsets(call, query),
            })),
          },
    lastVersionByName,
  ),
]
