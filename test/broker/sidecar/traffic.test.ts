import { connect } from 'node:net'
import kafkajs from 'kafkajs'
import { describe, test } from 'vitest'
import * as apis from '../../../protocol/apis/index.ts'
import { decodeResponse } from '../../../protocol/messages.ts'
import { isKafkaSince, sharedKafka } from '../../lab/kafka/index.ts'
import { numbered, portOf, scene } from './pod.ts'

const createPartitioner = kafkajs.Partitioners.DefaultPartitioner

describe.concurrent('traffic that is not about membership', () => {
  test('no connection of a producer or consumer escapes to either of two brokers', async (t) => {
    const kafka = sharedKafka('secure')
    const { sidecar, consumer, send, wire } = await scene(t, kafka)
    const proxy = await sidecar('pod')
    const dialled = new Set<number>()
    const client = proxy.client({
      socketFactory: ({ host, port, onConnect }) => {
        dialled.add(port)
        return connect({ host, port }, onConnect)
      },
    })
    const app = await consumer(client)
    await send(numbered('v', 8), client)
    await t.expect.poll(() => app.values.length).toBe(8)
    const asking = await wire(proxy.port)
    const { brokers } = await (isKafkaSince('3.7')
      ? asking.ask(apis.describeCluster, 1, {})
      : asking.ask(apis.metadata, 8, {}))
    t.expect([...dialled].sort()).toEqual([proxy.port, ...brokers.map(({ port }) => port)].sort())
    t.expect(kafka.servers().filter((address) => dialled.has(portOf(address)))).toEqual([])
  })

  test.runIf(isKafkaSince('3.8'))('the leader that a refused Produce names is a loopback port too', async (t) => {
    const { name, sidecar, wire } = await scene(t, sharedKafka('secure'), 1)
    const bootstrap = await wire((await sidecar('pod')).port)
    const { brokers, topics } = await bootstrap.ask(apis.metadata, 12, { topics: [{ name }] })
    const [leader, follower] = [true, false].map((leads) =>
      brokers.find(({ nodeId }) => (nodeId === topics[0]!.partitions[0]!.leaderId) === leads),
    )
    // Kafka checks that there is one batch of the current format, by its length and magic byte, and then the leader.
    const records = Buffer.alloc(61)
    records.writeInt32BE(49, 8)
    records[16] = 2
    const request = { acks: 1, timeoutMs: 30_000, topicData: [{ name, partitionData: [{ index: 0, records }] }] }
    const wrong = await wire(follower!.port)
    await t.expect.poll(async () => (await wrong.ask(apis.produce, 11, request)).nodeEndpoints).toEqual([leader])
  })

  test.runIf(isKafkaSince('3.9'))('DescribeQuorum names the controllers by loopback ports', async (t) => {
    const kafka = sharedKafka()
    const { sidecar, wire } = await scene(t, kafka, 1)
    const request = { topics: [{ topicName: '__cluster_metadata', partitions: [{ partitionIndex: 0 }] }] }
    const controllerAt = async (port: number) =>
      (await (await wire(port)).ask(apis.describeQuorum, 2, request)).nodes[0]!.listeners[0]!
    const [direct, proxied] = [
      await controllerAt(portOf(kafka.bootstrap)),
      await controllerAt((await sidecar('pod')).port),
    ]
    t.expect(proxied).toEqual({ name: direct.name, host: '127.0.0.1', port: t.expect.any(Number) })
    t.expect(proxied.port).not.toBe(direct.port)
    t.expect((await (await wire(proxied.port)).ask(apis.describeCluster, 1, { endpointType: 2 })).errorCode).toBe(0)
  })

  test('records sent with acks=0 all arrive, though the producer closes at once', async (t) => {
    const kafka = sharedKafka()
    const { name, sidecar, consumer } = await scene(t, kafka, 1)
    const producer = (await sidecar('pod')).client().producer({ createPartitioner })
    await producer.connect()
    // More than a connection may have outstanding, had they been counted as awaiting a response.
    const values = numbered('v', 1500)
    for (const value of values) await producer.send({ topic: name, acks: 0, messages: [{ value }] })
    await producer.disconnect()
    const app = await consumer(kafka.client())
    await t.expect.poll(() => app.values).toEqual(values)
  })

  test('a transaction commits its records and offsets, and an aborted one neither', async (t) => {
    const kafka = sharedKafka()
    const { name, sidecar, consumer } = await scene(t, kafka, 1)
    const client = (await sidecar('pod')).client()
    const producer = client.producer({ transactionalId: name, maxInFlightRequests: 1, createPartitioner })
    await producer.connect()
    t.onTestFinished(() => producer.disconnect())
    for (const [end, offset] of [
      ['commit', '0'],
      ['abort', '2'],
    ] as const) {
      const transaction = await producer.transaction()
      await transaction.send({ topic: name, messages: [{ value: end }] })
      const topics = [{ topic: name, partitions: [{ partition: 0, offset }] }]
      await transaction.sendOffsets({ consumerGroupId: name, topics })
      await transaction[end]()
    }
    const last = await producer.transaction()
    await last.send({ topic: name, messages: [{ value: 'last' }] })
    await last.commit()
    const [committed] = await kafka.withAdmin((admin) => admin.fetchOffsets({ groupId: name, topics: [name] }))
    t.expect(committed!.partitions[0]!.offset).toBe('0')
    const app = await consumer(client)
    await t.expect.poll(() => app.values).toEqual(['commit', 'last'])
  })

  test("the sidecar's own answer waits its turn behind a parked fetch", async (t) => {
    const { name, sidecar, coordinator } = await scene(t, sharedKafka(), 1)
    const client = await coordinator((await sidecar('pod')).port)
    const join = { groupId: name, sessionTimeoutMs: 60_000, protocolType: 'consumer', protocols: [{ name: 'range' }] }
    const { memberId } = await client.ask(apis.joinGroup, 0, join)
    const topics = [{ topic: name, partitions: [{ partitionMaxBytes: 1000 }] }]
    const responses = await Promise.all([
      client.ask(apis.fetch, 11, { maxWaitMs: 500, minBytes: 1, topics }),
      client.ask(apis.leaveGroup, 1, { groupId: name, memberId }),
      client.ask(apis.listGroups, 0, {}),
    ])
    t.expect(responses.map(({ errorCode }) => errorCode)).toEqual([0, 0, 0])
  })

  test.runIf(isKafkaSince('4.4'))(
    'it offers what the broker offers, but for versions with addresses that it does not rewrite',
    async (t) => {
      const kafka = sharedKafka()
      const { sidecar, wire } = await scene(t, kafka, 1)
      const [direct, proxied] = [await wire(portOf(kafka.bootstrap)), await wire((await sidecar('pod')).port)]
      const hello = { clientSoftwareName: 'test', clientSoftwareVersion: '1' }
      const offer = await direct.ask(apis.apiVersions, 4, hello)
      const caps = { [apis.fetch.key]: { maxVersion: 15 } }
      const narrowed = await proxied.ask(apis.apiVersions, 4, hello)
      t.expect(narrowed.apiKeys).toEqual(offer.apiKeys.map((range) => ({ ...range, ...caps[range.apiKey] })))
      t.expect(narrowed.finalizedFeatures).toEqual(offer.finalizedFeatures)

      const tooNew = proxied.encode(apis.apiVersions, 4, hello)
      tooNew.writeInt16BE(99, 6)
      for (const client of [direct, proxied]) {
        client.socket.write(tooNew)
        const refusal = { errorCode: 35, apiKeys: [{ apiKey: 18, minVersion: 0, maxVersion: 5 }] }
        t.expect(decodeResponse(apis.apiVersions, 0, await client.next()).body).toMatchObject(refusal)
      }
    },
  )
})
