import { setTimeout as sleep } from 'node:timers/promises'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { type Kafka, startKafka } from '../../lab/kafka/index.ts'
import { JAVA_LOGIN, KAFKAJS_LOGIN, LIBRDKAFKA_LOGIN, loginTo } from '../login.ts'
import { WHOLE_MATRIX } from '../rows.ts'
import { Fleet } from './fleet.ts'
import { COOPERATIVE, EAGER, JAVA_KIP_848, KAFKAJS, KIP_848 } from './rows.ts'

/** The sidecar tries a parked consumer's connection less often than this. */
const IDLE_MS = 6000

const APPS = [
  { ...KAFKAJS, env: KAFKAJS_LOGIN },
  ...[EAGER, KIP_848].map((row) => ({ ...row, args: [...(row.args ?? ['consume']), ...LIBRDKAFKA_LOGIN] })),
  ...[COOPERATIVE, JAVA_KIP_848].map((row) => ({ ...row, args: [...row.args!, ...JAVA_LOGIN] })),
]

describe.runIf(WHOLE_MATRIX)(
  "over SASL_SSL, a spare that has outlasted its login and the broker's idle timeout",
  () => {
    let kafka: Kafka
    beforeAll(async () => {
      const config = { 'connections.max.idle.ms': IDLE_MS, 'connections.max.reauth.ms': 3 * IDLE_MS }
      kafka = await startKafka({ brokers: 2, secure: true, config })
    })
    afterAll(() => kafka?.stop())

    for (const app of APPS) {
      test.concurrent(`${app.client}: covers a seat and hands it back`, async (context) => {
        const fleet = new Fleet(context, app, kafka, loginTo(kafka))
        await fleet.start(2)
        const cost = await fleet.costOf(async () => {
          await sleep(5 * IDLE_MS)
          await fleet.cover(0, 1)
          fleet.startApp(0)
        })
        await context.annotate(`gaps of ${cost.gapsMs} ms, ${cost.duplicates} duplicates`)
        expect(cost).toMatchObject({ rebalances: 0, overlapMs: 0 })
      })
    }
  },
)
