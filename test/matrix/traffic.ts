import { setTimeout as sleep } from 'node:timers/promises'
import kafkajs from 'kafkajs'
import { vi } from 'vitest'
import type { Kafka } from '../lab/kafka/index.ts'

async function connectProducer(kafka: Kafka) {
  const producer = kafka.client().producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner })
  await producer.connect()
  return producer
}

export async function writeValue(kafka: Kafka, topic: string, value: string) {
  const producer = await connectProducer(kafka)
  await producer.send({ topic, messages: [{ value }] }).finally(() => producer.disconnect())
}

/** Writes to every partition of `topics`, which may grow, at each interval. Each value is unique and reads `TOPIC/PARTITION/ROUND`. */
export async function startTraffic(kafka: Kafka, topics: Set<string>, partitions: number, intervalMs = 250) {
  const producer = await connectProducer(kafka)
  const written: string[] = []
  let running = true
  let round = 0

  async function send(topic: string, rounds: number[]) {
    const messages = rounds.flatMap((each) =>
      Array.from({ length: partitions }, (_, partition) => ({ partition, value: `${topic}/${partition}/${each}` })),
    )
    // When a partition's leader moves to a broker that has answered already, kafkajs drops its records unsent.
    const taken = (await producer.send({ topic, messages })).map(({ partition }) => partition)
    written.push(...messages.filter(({ partition }) => taken.includes(partition)).map(({ value }) => value))
  }

  /** Writes so many records to each partition at once. */
  async function burst(count: number) {
    const rounds = Array.from({ length: count }, () => round++)
    for (const topic of topics) await send(topic, rounds)
  }

  async function write() {
    for (; running; await sleep(intervalMs)) await burst(1)
  }
  const writing = write().finally(() => producer.disconnect())

  return {
    /** Every value that the broker has acknowledged. */
    written,
    burst,
    async stop() {
      running = false
      await writing
    },
  }
}

/** The `TOPIC/PARTITION` that a value was written to. */
export const partitionOf = (value: string) => value.slice(0, value.lastIndexOf('/'))

export const topicOfValue = (value: string) => value.slice(0, value.indexOf('/'))

/** What a `read_committed` consumer finds in a one-partition topic, in order. */
export async function committedValues(kafka: Kafka, topic: string) {
  await writeValue(kafka, topic, 'end')
  const consumer = kafka.client().consumer({ groupId: topic, readUncommitted: false, maxWaitTimeInMs: 200 })
  const values: string[] = []
  try {
    await consumer.subscribe({ topic, fromBeginning: true })
    await consumer.run({ eachMessage: async ({ message }) => void values.push(String(message.value)) })
    await vi.waitUntil(() => values.includes('end'), { timeout: 120_000 })
  } finally {
    await consumer.disconnect()
  }
  return values.filter((value) => value !== 'end')
}
