// The apps of the benchmarks on the lab, each with its library's default settings.
import { execa } from 'execa'
import type { Variation } from '../e2e/harness/manifests.ts'
import { startKafka } from '../lab/kafka/index.ts'
import { inLab, ROOT } from '../lab/places.ts'

export interface BenchApp extends Pick<Variation, 'env' | 'image'> {
  example: string
}

export const APPS = {
  kafkajs: { example: 'kafkajs', env: { KAFKA_FETCH_MAX_WAIT_MS: 5000 } },
  Java: { example: 'java' },
  librdkafka: { example: 'java', image: 'localhost/librdkafka-consumer:lab' },
  Streams: { example: 'streams' },
} satisfies Record<string, BenchApp>

export const chosen = (all: object, wanted = '') => Object.keys(all).filter((name) => name.match(wanted))

export async function loadImages(apps: BenchApp[]) {
  if (apps.some(({ image }) => image))
    await execa({ cwd: ROOT })`${inLab('outside')} node --import tsx test/lab/main.ts image librdkafka`
}

/** With Kafka's own timers, which the lab's broker shortens. */
export const startStockKafka = (brokers: number) =>
  startKafka({
    brokers,
    host: process.env.LAB_ADDRESS,
    config: {
      // Replication would take most of a small machine, and no broker fails here.
      'default.replication.factor': 1,
      'offsets.topic.replication.factor': 1,
      'group.consumer.heartbeat.interval.ms': 5000,
      'group.consumer.session.timeout.ms': 45_000,
      'group.consumer.assignment.interval.ms': 1000,
      'group.initial.rebalance.delay.ms': 3000,
    },
  })

/** The Java image has a shell, which stands in for a program that is slow or broken. */
export const SHELL = 'localhost/java-consumer:lab'
export const pause = (seconds: number) =>
  `trap exit TERM; for ((n = ${seconds}; n > 0; n--)); do read -t 1 <> <(:); done; true`

/** Measures each in order, as many side by side as AT_ONCE says. Too many fill the machine, which then drowns the figures. */
export async function fewAtOnce(names: string[], byDefault: number, measure: (name: string) => Promise<unknown>) {
  const waiting = [...names]
  const work = async () => {
    while (waiting.length > 0) await measure(waiting.shift()!)
  }
  await Promise.all(Array.from({ length: Number(process.env.AT_ONCE ?? byDefault) }, work))
}
