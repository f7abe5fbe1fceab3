// On a busy lab a restart can take twice as long as the one before, which no sizing foresees.
import { WHOLE_MATRIX } from '../matrix/rows.ts'
import { test, timeoutOf, until } from './harness/index.ts'

test.concurrent.runIf(WHOLE_MATRIX).for(['kafkajs', 'java'])(
  'when %s takes 20 s to start, the overrun is measured, the timeout grows, and a later rollout causes no rebalance',
  async (example, { scenario, expect }) => {
    const spec = { sessionTimeout: { initial: '10s', min: '10s' }, hold: { enabled: false } }
    const app = await scenario.deploy(example, { replicas: 2, startDelaySeconds: 20, spec })
    const { group } = scenario
    const atFirst = group.rebalances()
    expect(app.pods.map(timeoutOf)).toEqual([10_000, 10_000])

    await app.replace([1])
    await scenario.settled()
    const sampleMs = await until('a sample', () => app.status!.sizing.samplesMs[0])
    expect(group.rebalances()).toBeGreaterThan(atFirst)
    expect(sampleMs).toBeGreaterThanOrEqual(20_000)
    expect(app.status!.sessionTimeoutMs).toBeGreaterThan(sampleMs)

    // A timeout arrives with a pod's next start, and protects the restart after that.
    await app.replace([0, 1])
    await scenario.settled()
    for (const pod of app.pods) expect(timeoutOf(pod)).toBeGreaterThan(sampleMs)

    const [rebalances, owners] = [group.rebalances(), await group.owners()]
    await app.restart()
    await scenario.settled()
    expect(group.rebalances()).toBe(rebalances)
    expect(await group.owners()).toEqual(owners)
  },
)
