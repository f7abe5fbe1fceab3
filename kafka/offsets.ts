// Both requests need only Describe, on the group and on its topics.
import type { ResponseOf } from '../protocol/api.ts'
import { listOffsets, offsetFetch } from '../protocol/apis/index.ts'
import type { Broker, Brokers } from './brokers.ts'
import { type Cluster, KafkaFailure, type PartitionOffsets } from './cluster-api.ts'
import { gatherer } from './gather.ts'
import { accepted, onGroup } from './refusal.ts'
import type { Topics } from './topics.ts'

const LATEST = -1n
const READ_COMMITTED = 1
const CONSUMER = -1
const FIRST_VERSION_WITH_GROUPS = 8
/** Version 10 names topics by id. */
const fetchByName = { ...offsetFetch, maxVersion: 9 }
/** Later versions add only what tiered storage needs, such as a timeout. */
const listLatest = { ...listOffsets, maxVersion: 7 }

interface Query {
  groupId: string
  /** Null asks for every partition that has an offset. */
  topics: { name: string; partitionIndexes: number[] }[] | null
}
type Committed = Pick<ResponseOf<typeof offsetFetch>, 'errorCode' | 'topics'>
type Share = [topic: string, partitions: number[]]
type End = ResponseOf<typeof listOffsets>['topics'][number]['partitions'][number]

/** Before Kafka 3.0 a request names one group, so several go down one connection together. */
async function fetchCommitted(broker: Broker, queries: Query[]): Promise<Map<string, Committed | undefined>> {
  if ((await broker.versionOf(fetchByName)) >= FIRST_VERSION_WITH_GROUPS) {
    const { groups } = await broker.send(fetchByName, { groups: queries })
    return new Map(groups.map((group) => [group.groupId, group]))
  }
  const answers = await broker.sendAll(fetchByName, queries)
  return new Map(queries.map(({ groupId }, index) => [groupId, answers[index]]))
}

/** Kafka refuses a partition that is named twice, as when two groups read one topic. */
async function fetchEnds(broker: Broker, shares: Share[]): Promise<Map<string, End[]>> {
  const wanted = new Map<string, Set<number>>()
  for (const [topic, partitions] of shares) wanted.set(topic, new Set([...(wanted.get(topic) ?? []), ...partitions]))
  const topics = [...wanted].map(([name, partitions]) => ({
    name,
    partitions: [...partitions].map((partitionIndex) => ({ partitionIndex, timestamp: LATEST })),
  }))
  const answer = await broker.send(listLatest, { replicaId: CONSUMER, isolationLevel: READ_COMMITTED, topics })
  return new Map(answer.topics.map(({ name, partitions }) => [name, partitions]))
}

function sharesByLeader(layout: Awaited<ReturnType<Topics['leaders']>>): Map<string, Share[]> {
  const shares = new Map<string, Share[]>()
  for (const [topic, leaders] of layout) {
    for (const leader of new Set(leaders)) {
      if (!leader) throw new KafkaFailure('BrokerUnreachable', `A partition of ${topic} has no leader.`)
      const partitions = [...leaders.keys()].filter((partition) => leaders[partition] === leader)
      shares.set(leader, [...(shares.get(leader) ?? []), [topic, partitions]])
    }
  }
  return shares
}

export function offsetReader(brokers: Brokers, known: Topics): Cluster['offsets'] {
  const committedOn = gatherer((queries: Query[], address) => fetchCommitted(brokers.at(address), queries))
  const endsOn = gatherer((shares: Share[], address) => fetchEnds(brokers.at(address), shares))

  async function committedOf(query: Query): Promise<Map<string, Map<number, number>>> {
    const { topics } = await brokers.coordinator(query.groupId, async ({ address }) => {
      const answer = (await committedOn([query], address)).get(query.groupId)
      return accepted(answer, onGroup('read the offsets of', query.groupId, 'Describe'))
    })
    const offsetsIn = ({ partitions }: Committed['topics'][number]): Map<number, number> =>
      new Map(partitions.map(({ partitionIndex, committedOffset }) => [partitionIndex, Number(committedOffset)]))
    return new Map(topics.map((topic) => [topic.name, offsetsIn(topic)]))
  }

  return async (groupId, names) => {
    const asked = names && (await known.leaders(names))
    const topics = asked?.map(([name, leaders]) => ({ name, partitionIndexes: [...leaders.keys()] })) ?? null
    // The committed offsets are read first, so that none is past its log's end.
    const committed = await committedOf({ groupId, topics })
    const layout = asked ?? (await known.leaders([...committed.keys()]))

    async function readOn([leader, shares]: [string, Share[]]): Promise<PartitionOffsets[]> {
      const ends = await endsOn(shares, leader)
      return shares.flatMap(([topic]) =>
        (ends.get(topic) ?? []).map((end) => {
          accepted(end, { action: `read the end of topic ${topic}`, acl: `Describe on topic ${topic}` })
          const offset = committed.get(topic)?.get(end.partitionIndex) ?? -1
          const partition = end.partitionIndex
          return { topic, partition, committed: offset < 0 ? undefined : offset, end: Number(end.offset) }
        }),
      )
    }
    return (await Promise.all([...sharesByLeader(layout)].map(readOn))).flat()
  }
}
