import { readFileSync } from 'node:fs'
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest'
import { type Kafka, startKafka } from '../lab/kafka/index.ts'
import type { App } from './app.ts'
import { java, kafkajs, librdkafka } from './clients/build.ts'
import { JAVA_LOGIN, KAFKAJS_LOGIN, LIBRDKAFKA_LOGIN, loginTo } from './login.ts'
import { WHOLE_MATRIX } from './rows.ts'
import { StatefulSet } from './stateful-set.ts'

let kafka: Kafka

const APPS: Record<string, () => App> = {
  'Proxy: kafkajs': () => ({
    mode: 'Proxy',
    program: kafkajs,
    env: KAFKAJS_LOGIN,
  }),
  'Proxy: Java, KIP-848': () => ({
    mode: 'Proxy',
    protocol: 'Consumer',
    staticSettings: true,
    program: java,
    args: ['consume', ...JAVA_LOGIN, 'group.protocol=consumer'],
  }),
  'Env: librdkafka': () => ({
    mode: 'Env',
    program: librdkafka,
    args: ['consume', `ssl.ca.location=${kafka.identity('ca').certFile}`, ...LIBRDKAFKA_LOGIN],
  }),
}

/** The broker that last wrote of the group. */
function coordinatorOf(groupId: string) {
  const lines = readFileSync(kafka.logFile, 'utf8').split('\n')
  const line = lines.findLast((each) => each.includes(groupId) && each.includes('[GroupCoordinator id='))!
  return kafka.brokers.find(({ id }) => line.includes(`[GroupCoordinator id=${id} `))!
}

describe("on three brokers with SASL_SSL, killing the coordinator's during a rollout causes no rebalance", () => {
  beforeAll(async () => {
    // kafkajs stops for good if a broker dies while it renews a SASL session, so here sessions do not end.
    kafka = await startKafka({ brokers: 3, secure: true, config: { 'connections.max.reauth.ms': 0 } })
  })
  beforeEach(() => Promise.all(kafka.brokers.filter((broker) => !broker.pid).map((broker) => broker.start())))
  afterAll(() => kafka?.stop())

  for (const [index, [name, app]] of Object.entries(APPS).entries()) {
    test.runIf(index === 0 || WHOLE_MATRIX)(name, async (context) => {
      const set = new StatefulSet(context, app(), kafka, loginTo(kafka))
      await set.start(2)
      const seats = await set.settled()
      const [rebalances] = set.rebalances()
      const coordinator = coordinatorOf(set.name)

      // Pod 1 is away when the broker dies, and pod 0 has to find the new coordinator while it runs.
      await set.rollOut(async (ordinal) => (ordinal === 1 ? coordinator.kill() : undefined))
      expect(coordinatorOf(set.name).id).not.toBe(coordinator.id)
      expect(await set.settled()).toEqual(seats)
      expect(set.rebalances()).toEqual([rebalances])

      await set.scaleDown()
      expect(set.rebalances()).toEqual([rebalances! + 1])
      await set.drain()
    })
  }
})
