import { eitherExample, instanceIdOf, test, timeoutOf } from './harness/index.ts'

// Serial, because it times the kubelet and the operator.
test.for(eitherExample('java'))(
  'scaling %s from 6 to 3 releases the seats within 2 s of the last exit, in one rebalance',
  async (example, { scenario, expect, annotate }) => {
    const traffic = await scenario.produce()
    const app = await scenario.deploy(example, { replicas: 6, spec: { sessionTimeout: { initial: '5m', min: '5m' } } })
    await traffic.audit()
    const { group } = scenario
    const leaving = [3, 4, 5]
    const ids = leaving.map((ordinal) => instanceIdOf(app.pod(ordinal)))
    const rebalances = group.rebalances()
    expect(timeoutOf(app.pod(5))).toBe(300_000)

    await app.scale(3)
    await scenario.settled()
    await traffic.audit()

    const removals = group.removals()
    expect(removals.map(({ id }) => id).sort()).toEqual(ids)
    expect(group.rebalances() - rebalances).toBe(1)
    const lastExit = Math.max(...(await Promise.all(leaving.map((ordinal) => app.stoppedAt(ordinal)))))
    const delays = removals.map(({ at }) => at - lastExit)
    await annotate(`released ${Math.max(...delays)} ms after the last exit`)
    expect(Math.min(...delays)).toBeGreaterThanOrEqual(0)
    expect(Math.max(...delays)).toBeLessThanOrEqual(2000)
  },
)
