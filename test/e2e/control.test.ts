import { eitherExample, test } from './harness/index.ts'

test.concurrent.for(eitherExample('kafkajs'))(
  'without Seatkeeper, a rollout of %s rebalances again and again',
  async (example, { scenario, expect }) => {
    const traffic = await scenario.produce()
    const app = await scenario.deploy(example, { replicas: 6, seatkeeper: false })
    await traffic.audit()
    const before = scenario.group.rebalances()

    await app.restart()
    await scenario.settled()

    expect(scenario.group.rebalances() - before).toBeGreaterThanOrEqual(3)
    await traffic.audit()
  },
)
