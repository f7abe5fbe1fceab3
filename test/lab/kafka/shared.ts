import { Kafka } from './kafka.ts'
import { type KafkaOptions, startKafka } from './launch.ts'

const KINDS = {
  plain: { variable: 'SEATKEEPER_KAFKA', options: {} },
  three: { variable: 'SEATKEEPER_THREE_KAFKA', options: { brokers: 3 } },
  secure: { variable: 'SEATKEEPER_SECURE_KAFKA', options: { secure: true, brokers: 2 } },
} satisfies Record<string, { variable: string; options: KafkaOptions }>

type Kind = keyof typeof KINDS

/** For a global setup: starts each cluster unless its variable names the directory of a running one. Returns the teardown. */
export async function shareKafka(...kinds: Kind[]) {
  const missing = kinds.map((kind) => KINDS[kind]).filter(({ variable }) => !process.env[variable])
  const started = await Promise.all(
    missing.map(async ({ variable, options }) => {
      const kafka = await startKafka(options)
      process.env[variable] = kafka.dir
      return kafka
    }),
  )
  return async () => {
    for (const { variable } of missing) delete process.env[variable]
    await Promise.all(started.map((kafka) => kafka.stop()))
  }
}

/** A cluster that tests share: use your own topics and groups on it, and never stop it. */
export function sharedKafka(kind: Kind = 'plain') {
  const { variable } = KINDS[kind]
  const dir = process.env[variable]
  if (!dir) throw new Error(`${variable} is not set. Call shareKafka('${kind}') in the suite's global setup.`)
  return new Kafka(dir)
}
