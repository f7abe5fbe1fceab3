import { eitherExample, test, timeoutOf, until } from './harness/index.ts'

test.concurrent.for(eitherExample('kafkajs'))(
  'when %s starts fast, the timeout comes down toward min, and the StatefulSet is never written',
  async (example, { scenario, expect }) => {
    const app = await scenario.deploy(example, {
      replicas: 2,
      spec: { sessionTimeout: { initial: '5m', min: '200s' } },
    })

    for (const samples of [2, 4]) {
      await app.replace([0, 1])
      await scenario.settled()
      await until(`${samples} samples`, () => app.status!.sizing.samplesMs.length === samples)
    }
    expect(app.status!.sessionTimeoutMs).toBe(200_000)

    await app.replace([0])
    expect(timeoutOf(await until('the new pod', () => app.pod(0)))).toBe(200_000)
    expect(app.statefulSet.metadata.generation).toBe(1)
  },
)
