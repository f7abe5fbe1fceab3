import kafkajs from 'kafkajs'
import type { Kafka } from '../../lab/kafka/index.ts'

/** Well past acceptable.recovery.lag, so that Streams treats a task as one with state. */
const KEYS_PER_PARTITION = 50_000
const BATCH = 5000

/** Gives the Streams example a store to restore, by writing its changelog before it first starts. */
export async function fillChangelog(kafka: Kafka, applicationId: string, partitions: number) {
  const topic = `${applicationId}-counts-changelog`
  await kafka.createTopic(topic, partitions)
  const producer = kafka.client('changelog').producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner })
  await producer.connect()
  const value = Buffer.alloc(8)
  for (let partition = 0; partition < partitions; partition++) {
    for (let first = 0; first < KEYS_PER_PARTITION; first += BATCH) {
      const messages = Array.from({ length: BATCH }, (_, at) => ({ partition, key: `customer-${first + at}`, value }))
      await producer.send({ topic, messages })
    }
  }
  await producer.disconnect()
}
