import { setTimeout as sleep } from 'node:timers/promises'
import kafkajs from 'kafkajs'
import type { Kafka } from '../../lab/kafka/index.ts'
import './idle-kafkajs.js'
import type { Output } from './output.ts'
import { until } from './until.ts'

/** A producer that writes to every partition of one topic at each interval, and the audit of what became of its records. */
export class Traffic {
  /** When each record that the broker acknowledged was sent, by `topic:partition@offset`. */
  sentAt = new Map<string, number>()
  partitions: number
  #topic: string
  #output: Output
  #stopped = false
  #running: Promise<void>

  constructor(kafka: Kafka, topic: string, partitions: number, output: Output, intervalMs: number) {
    this.partitions = partitions
    this.#topic = topic
    this.#output = output
    this.#running = this.#produce(kafka, intervalMs)
  }

  get sent() {
    return [...this.sentAt.keys()]
  }

  async #produce(kafka: Kafka, intervalMs: number) {
    const producer = kafka.client('traffic').producer({
      createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
      retry: { retries: 0 },
      metadataMaxAge: 5000,
    })
    while (!this.#stopped) {
      const messages = Array.from({ length: this.partitions }, (_, partition) => ({ partition, value: 'order' }))
      const at = Date.now()
      // While the broker is down nothing is acknowledged, and so nothing is owed.
      const receipts = await producer
        .connect()
        .then(() => producer.send({ topic: this.#topic, messages }))
        .catch(() => [])
      for (const { partition, baseOffset } of receipts) this.sentAt.set(`${this.#topic}:${partition}@${baseOffset}`, at)
      await sleep(Math.max(0, at + intervalMs - Date.now()))
    }
    await producer.disconnect()
  }

  /** Each record that an app has logged as processed. Another scenario's apps may read the topic too. */
  processed(output = this.#output) {
    return output.runs.flatMap(({ pod, containerId, lines }) =>
      lines
        .filter(({ fields }) => fields.event === 'processed' && fields.topic === this.#topic)
        .map(({ at, fields: { topic, partition, offset } }) => ({
          at,
          pod,
          reader: containerId,
          partition,
          record: `${topic}:${partition}@${offset}`,
        })),
    )
  }

  /** Waits until a fresh record on every partition, and all before it, have been processed. Returns those processed twice. */
  async audit(output = this.#output) {
    const fresh = this.sent.length + 2 * this.partitions
    await until('the producer to be acknowledged', () => this.sent.length >= fresh)
    const owed = [...this.sent]
    await until('every record to be processed', () => {
      const done = new Set(this.processed(output).map(({ record }) => record))
      const lost = owed.filter((record) => !done.has(record))
      if (lost.length > 0) throw new Error(`${lost.length} of ${owed.length} are missing: ${lost.slice(0, 24)}`)
      return true
    })
    const seen = new Set<string>()
    return { twice: this.processed(output).filter(({ record }) => seen.has(record) || !seen.add(record)) }
  }

  stop() {
    this.#stopped = true
    return this.#running
  }
}
