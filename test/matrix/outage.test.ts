import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest'
import { type Kafka, startKafka } from '../lab/kafka/index.ts'
import type { App } from './app.ts'
import * as clients from './clients/build.ts'
import { admit } from './injection.ts'
import { Pod } from './pod.ts'
import { WHOLE_MATRIX } from './rows.ts'
import { WAIT } from './stateful-set.ts'
import { writeValue } from './traffic.ts'

const TOPIC = 'outage'
/** With the broker's start, this is longer than kafkajs waits for a first broker. */
const DOWN_MS = WHOLE_MATRIX ? 15_000 : 4000
const WHEN = ['running', 'starting'] as const

type When = (typeof WHEN)[number]

/** When each client survives the outage without Seatkeeper. */
const CLIENTS: { client: string; program: App['program']; survives: When[]; always?: true }[] = [
  { client: 'kafka-python', program: clients.kafkaPython, survives: ['running', 'starting'], always: true },
  { client: 'librdkafka', program: clients.librdkafka, survives: ['running', 'starting'] },
  { client: 'librdkafka-2.8', program: clients.oldLibrdkafka, survives: ['running', 'starting'] },
  { client: 'java', program: clients.java, survives: ['running', 'starting'] },
  { client: 'java-3.9', program: clients.java3, survives: ['running', 'starting'] },
  { client: 'franz-go', program: clients.franzGo, survives: ['running', 'starting'] },
  { client: 'kafka-go', program: clients.kafkaGo, survives: ['running', 'starting'] },
  { client: 'sarama', program: clients.sarama, survives: ['running'] },
  { client: 'kafkajs', program: clients.kafkajs, survives: ['running'] },
  { client: 'platformatic', program: clients.platformatic, survives: [] },
]

let kafka: Kafka
let volumes: string
const pairs: { client: string; when: When; direct: Pod; proxied: Pod }[] = []
const podsThatAre = (when: When, client?: string) =>
  pairs
    .filter((pair) => pair.when === when && pair.client === (client ?? pair.client))
    .flatMap((pair) => [pair.direct, pair.proxied])

async function createPod(mode: App['mode'], program: App['program']) {
  const place = { statefulSet: `${mode.toLowerCase()}-${pairs.length}`, ordinal: 0 }
  // By default kafka-python gives a first broker 30 s, and on a busy machine a broker takes longer than that to start.
  const env = { TOPIC, BOOTSTRAP_TIMEOUT_MS: '600000' }
  return new Pod(await admit({ mode, program, env }, place, { bootstrapServers: kafka.servers() }, volumes))
}

async function fateOf({ app }: Pod) {
  const reads = () => app!.records().some(({ value }) => value === 'after')
  await vi.waitUntil(() => reads() || !app!.running(), WAIT)
  return app!.running() ? 'reads again' : 'exits'
}

// One outage serves every client, each with a direct pod beside its proxied one.
beforeAll(async () => {
  kafka = await startKafka()
  volumes = await mkdtemp(join(tmpdir(), 'seatkeeper-matrix-'))
  await kafka.createTopic(TOPIC)
  await writeValue(kafka, TOPIC, 'before')
  for (const { client, program } of CLIENTS.filter((each) => each.always || WHOLE_MATRIX)) {
    for (const when of WHEN) {
      pairs.push({ client, when, direct: await createPod('Off', program), proxied: await createPod('Proxy', program) })
    }
  }
  for (const pod of podsThatAre('running')) {
    await pod.start()
    await vi.waitFor(() => expect(pod.values(), pod.log()).toContain('before'), WAIT)
  }

  await kafka.brokers[0]!.stop()
  await Promise.all(podsThatAre('starting').map((pod) => pod.startSidecar()))
  for (const pod of podsThatAre('starting')) pod.startApp()
  await sleep(DOWN_MS)
  const wasRefused = ({ app }: Pod) => app!.lines.some((line) => line.includes('failed'))
  await vi.waitUntil(() => podsThatAre('starting', 'kafka-python').every(wasRefused), WAIT)
  await kafka.brokers[0]!.start()
  await writeValue(kafka, TOPIC, 'after')
}, 900_000)

afterAll(async () => {
  await Promise.all([...WHEN.flatMap((when) => podsThatAre(when)).map((pod) => pod.kill()), kafka?.stop()])
  if (volumes) await rm(volumes, { recursive: true })
})

describe.concurrent('while the only broker is down, the sidecar costs no app its life', () => {
  for (const { client, survives, always } of CLIENTS) {
    for (const when of WHEN) {
      test.runIf(always || WHOLE_MATRIX)(`${client}, ${when}`, async ({ annotate, onTestFailed }) => {
        const { direct, proxied } = pairs.find((pair) => pair.client === client && pair.when === when)!
        onTestFailed(() => console.error(`${direct.log()}\n${proxied.log()}`))
        const fates = { direct: await fateOf(direct), proxied: await fateOf(proxied) }
        await annotate(`direct it ${fates.direct}; through the sidecar it ${fates.proxied}`)
        if (survives.includes(when)) expect(fates).toEqual({ direct: 'reads again', proxied: 'reads again' })
        else expect(fates.direct).toBe('exits')
        // kafka-python may raise a refusal with no sidecar too. A dropped connection would be the sidecar's doing.
        expect(proxied.app!.lines.filter((line) => /^raised (?!.*ECONNREFUSED)/.test(line))).toEqual([])
      })
    }
  }
})
