import { afterAll, beforeAll } from 'vitest'
import { isKafkaSince, type Kafka, OLDER_KAFKA, startKafka } from '../lab/kafka/index.ts'
import { install } from './harness/commands.ts'
import { test, until } from './harness/index.ts'
import { pinned, untilCounted, untilSeat, untilTime } from './harness/story.ts'
import { openTurnstile } from './harness/turnstile.ts'

const since = (release: string) => isKafkaSince(release, OLDER_KAFKA)
let kafka: Kafka

beforeAll(async () => {
  await install('older-kafka')
  kafka = await startKafka({ version: OLDER_KAFKA, host: process.env.LAB_ADDRESS })
})
afterAll(() => kafka?.stop())

test(`on Kafka ${OLDER_KAFKA} a rollout and a held restart cause no rebalance, and a scale-down one`, async ({
  openScenario,
  expect,
}) => {
  const scenario = await openScenario({ kafka })
  const { group } = scenario
  const [traffic, turnstile] = await Promise.all([scenario.produce(), openTurnstile(scenario)])
  const spec = { ...pinned('15s'), kafka: { bootstrapServers: kafka.servers() } }
  const app = await scenario.deploy('kafkajs', {
    spec,
    env: { ...turnstile.env, KAFKA_BOOTSTRAP_SERVERS: kafka.servers().join() },
  })
  await traffic.audit()
  const [rebalances, owners] = [group.rebalances(), await group.owners()]

  await app.configure(pinned('5m'))
  turnstile.shut('app-1')
  await app.restart()
  await turnstile.untilWaiting('app-1')
  await untilSeat(app, 1, 'Held')
  await untilTime(Date.now() + 17_000)
  turnstile.open('app-1')
  await scenario.settled()
  await app.untilReady()
  expect(await traffic.audit()).toEqual({ twice: [] })
  expect([group.rebalances(), await group.owners()]).toEqual([rebalances, owners])
  expect(app.status!.sessionTimeoutAssumed).toBe(since('3.5') ? undefined : true)
  expect(app.status!.effectiveSessionTimeoutMs).toBe(since('3.3') ? 300_000 : 15_000)
  expect(app.status!.diagnoses.map(({ reason }) => reason)).toEqual(since('3.3') ? [] : ['BrokerKeepsTimeout'])

  await app.scale(1)
  await scenario.settled()
  await traffic.audit()
  await until('the release to be recorded', () => app.status!.recentRebalances.at(-1)?.cause === 'SeatReleased')
  expect([group.rebalances(), app.status!.rebalancesExact]).toEqual([rebalances + 1, since('2.5')])
  if (since('2.5')) await untilCounted(scenario, app)
})
