import { eitherExample, test, until } from './harness/index.ts'

test.concurrent.for(eitherExample('java'))(
  '%s keeps a seat whose scale-down is undone, and gives work to a new pod and owners to new partitions',
  async (example, { scenario, expect }) => {
    const traffic = await scenario.produce()
    const app = await scenario.deploy(example, { replicas: 3, env: { KAFKA_METADATA_MAX_AGE_MS: 3000 } })
    await traffic.audit()
    const { group, topic } = scenario
    const [rebalances, owners] = [group.rebalances(), await group.owners()]

    // Frozen, the process cannot exit before the scale-down is undone, however slow this test is.
    await app.signal(2, 'SIGSTOP')
    await app.scale(2)
    await until('the operator to see the seat leaving', () =>
      app.status!.seats.some(({ state }) => state === 'Leaving'),
    )
    await app.scale(3)
    await app.signal(2, 'SIGCONT')
    await scenario.settled()
    await traffic.audit()
    expect(app.runs(2)).toHaveLength(2)
    expect(group.removals()).toEqual([])
    expect(group.rebalances()).toBe(rebalances)
    expect(await group.owners()).toEqual(owners)

    await app.scale(4)
    await scenario.settled()
    await traffic.audit()
    expect((await group.owners())['app-3']).toHaveLength(3)

    await scenario.kafka.withAdmin((admin) => admin.createPartitions({ topicPartitions: [{ topic, count: 16 }] }))
    await until('16 owned partitions', async () => new Set(Object.values(await group.owners()).flat()).size === 16)
    traffic.partitions = 16
    await until('the last partition to be consumed', () =>
      traffic.processed().some(({ partition }) => partition === 15),
    )
    await traffic.audit()
  },
)
