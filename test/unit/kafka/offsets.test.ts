import { expect, test } from 'vitest'
import { clusterAt, scriptedBroker } from './scripted-broker.ts'

const ends = ({ topics }) => ({
  topics: topics.map(({ name, partitions }) => ({
    name,
    partitions: partitions.map(({ partitionIndex }) => ({ partitionIndex, offset: 100n })),
  })),
})

const committed = ({ groupId, topics }) => ({
  groupId,
  topics: topics.map(({ name }) => ({ name, partitions: [{ partitionIndex: 0, committedOffset: BigInt(groupId) }] })),
})

test.for([
  [9, 1],
  [7, 20],
])(
  'at OffsetFetch %i twenty groups take %i of those, and one ListOffsets for each leader',
  async ([version, fetches]) => {
    const [first, second] = [
      await scriptedBroker({}, { offsetFetch: version }),
      await scriptedBroker({ listOffsets: ends }),
    ]
    Object.assign(first.script, {
      listOffsets: ends,
      offsetFetch: (request) => (version! >= 8 ? { groups: request.groups.map(committed) } : committed(request)),
      metadata: () => ({
        brokers: [first, second].map(({ host, port }, nodeId) => ({ host, port, nodeId })),
        topics: [{ name: 'orders', partitions: [0, 1].map((at) => ({ partitionIndex: at, leaderId: at })) }],
      }),
    })
    const cluster = clusterAt([first.address])
    const groups = Array.from({ length: 20 }, (_, at) => `${at}`)
    for (const groupId of groups) await cluster.describe(groupId)

    const read = await Promise.all(groups.map((groupId) => cluster.offsets(groupId, ['orders'])))

    expect(read[7]).toEqual([
      { topic: 'orders', partition: 0, committed: 7, end: 100 },
      { topic: 'orders', partition: 1, committed: undefined, end: 100 },
    ])
    expect(first.sent('offsetFetch')).toHaveLength(fetches!)
    for (const broker of [first, second])
      expect(broker.sent('listOffsets')).toMatchObject([{ isolationLevel: 1, topics: [{ partitions: [{}] }] }])
  },
)
