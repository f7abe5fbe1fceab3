import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest'
import { serve } from '../../../coordinator/server/server.ts'
import { describeGroups, findCoordinator } from '../../../protocol/apis/index.ts'
import { Connection } from '../../conformance/connection.ts'
import { faults, serverWith } from '../../conformance/faults.ts'
import { paced, watchStalls } from '../../conformance/pace.ts'
import { classicWalk, consumerWalk } from '../../conformance/random-walks.ts'
import { type Play, perform } from '../../conformance/scenario.ts'
import { deadlines, untimed } from '../../conformance/scenarios/index.ts'
import { kafkaOnly, settings, topics } from '../../conformance/setting.ts'
import { type Kafka, startKafka } from '../../lab/kafka/index.ts'

vi.setConfig({ maxConcurrency: 32 })

const seeds = Array.from({ length: Number(process.env.CONFORMANCE_WALKS ?? 6) }, (_, i) => i + 1)
let kafka: Kafka
let engine: string
let stalls: ReturnType<typeof watchStalls>

beforeAll(async () => {
  kafka = await startKafka({ config: { ...settings, ...kafkaOnly } })
  for (const { name, partitions } of topics) await kafka.createTopic(name, partitions)
  // Kafka makes and loads its offsets topic on the first search for a coordinator.
  const connection = new Connection(kafka.bootstrap)
  const isLoaded = async () => {
    await connection.send(findCoordinator, 3, { key: 'first' })
    return (await connection.send(describeGroups, 5, { groups: ['first'] })).groups[0]!.errorCode === 0
  }
  await vi.waitUntil(isLoaded, { timeout: 120_000 })
  stalls = watchStalls(isLoaded)
  const server = await serve({ settings, topics })
  engine = `${server.host}:${server.port}`
  return server.close
})

afterAll(() => Promise.resolve(stalls?.stop()).finally(() => kafka?.stop()))

async function compare(play: Play, beat?: number) {
  const onKafka = perform(play, kafka.bootstrap, beat).catch((cause) =>
    Promise.reject(new Error('Kafka disagrees.', { cause })),
  )
  const [theirs, ours] = await Promise.all([onKafka, perform(play, engine, beat)])
  expect(theirs).not.toEqual([])
  // The first difference is the one that explains the rest.
  for (const [index, exchange] of theirs.entries()) expect(ours[index], `exchange ${index}`).toEqual(exchange)
  expect(ours).toHaveLength(theirs.length)
}

describe('the engine answers as Apache Kafka does', () => {
  describe('at once', () => {
    test.concurrent.for(Object.keys(untimed))('%s', (name) => compare(untimed[name]!))
  })
  describe('over time', () => {
    test.concurrent.for(Object.keys(deadlines))('%s', (name) =>
      paced(name, stalls.longestStall, (beat) => compare(deadlines[name]!, beat)),
    )
  })
  describe('at random', () => {
    test.concurrent.for(seeds)('classic walk %i', (seed) => compare(classicWalk(seed)))
    test.concurrent.for(seeds)('KIP-848 walk %i', (seed) => compare(consumerWalk(seed)))
  })
})

describe('the suite fails if', () => {
  test.concurrent.for(faults)('$name', async (fault) => {
    const { caughtBy } = fault
    const server = await (await serverWith(fault))({ settings, topics })
    const play = untimed[caughtBy] ?? deadlines[caughtBy]!
    const [theirs, ours] = await Promise.all([
      paced(caughtBy, stalls.longestStall, (beat) => perform(play, kafka.bootstrap, beat)),
      perform(play, `${server.host}:${server.port}`, 3000).catch((error) => error),
    ]).finally(server.close)
    if (ours instanceof Error) expect(ours.name).toBe('AssertionError')
    else expect(ours).not.toEqual(theirs)
  })
})
