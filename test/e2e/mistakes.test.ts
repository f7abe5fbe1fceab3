import { ENABLED, eitherExample, instanceIdOf, kube, test, until } from './harness/index.ts'

const isRunning = (pod: any) => pod?.status.containerStatuses?.[0].state.running

test.concurrent('an app in Env mode that ignores the variables is not Ready, until the fix that it is told', async ({
  scenario,
  expect,
}) => {
  const app = await scenario.define('kafkajs', { replicas: 1, spec: { mode: 'Env' } })
  await app.createResource()
  await app.createStatefulSet()

  await until('the reason NotStatic', () => app.condition()?.reason === 'NotStatic')
  expect(app.condition()).toMatchObject({
    status: 'False',
    message: expect.stringMatching(/KAFKA_GROUP_INSTANCE_ID.*Proxy/),
  })

  await app.configure({ mode: 'Proxy' })
  await until('a static member', async () => (await scenario.group.instanceIds()).length === 1)
  await scenario.settled()
  await app.untilReady()
})

test.concurrent.for(eitherExample('java'))(
  'pods of %s that were created before their ConsumerGroup are replaced once each',
  async (example, { scenario, expect }) => {
    const app = await scenario.define(example, { replicas: 2 })
    await app.createStatefulSet()
    await scenario.settled()
    expect(await scenario.group.instanceIds()).toEqual([])

    await app.createResource()
    for (const count of [1, 2])
      await until(`${count} injected pods`, () => app.pods.filter(instanceIdOf).length >= count)
    await scenario.settled()
    await app.untilReady()

    expect(await scenario.group.instanceIds()).toEqual(app.pods.map(instanceIdOf).sort())
    expect(new Set(scenario.pods.history.map(({ object }) => object.metadata.uid)).size).toBe(4)
  },
)

test.concurrent('a missing StatefulSet and then a missing label are named, and pass once fixed', async ({
  scenario,
  expect,
}) => {
  const app = await scenario.define('kafkajs', { replicas: 1, seatkeeper: false })
  await app.createResource()
  await until('the reason StatefulSetMissing', () => app.condition()?.reason === 'StatefulSetMissing')
  expect(app.condition()).toMatchObject({ status: 'False', message: expect.stringContaining('StatefulSet app') })

  await app.createStatefulSet()
  await scenario.settled()
  await until('the reason LabelMissing', () => app.condition()?.reason === 'LabelMissing')
  expect(app.condition()).toMatchObject({ status: 'False', message: expect.stringContaining(ENABLED) })

  await app.patch({ template: { metadata: { labels: { [ENABLED]: 'true' } } } })
  await scenario.settled()
  await app.untilReady()
  expect(await scenario.group.instanceIds()).toEqual([instanceIdOf(app.pod(0))])
})

test.concurrent.for(eitherExample('kafkajs'))(
  'an unreachable broker is named, does not stop %s from starting, and passes by itself',
  async (example, { scenario, expect }) => {
    const { namespace } = scenario
    const address = `late.${namespace}.svc.cluster.local:9092`
    const app = await scenario.define(example, { replicas: 1, spec: { kafka: { bootstrapServers: [address] } } })
    await app.createResource()
    await app.createStatefulSet()

    await until('the app to start', () => isRunning(app.pod(0)))
    await until('the reason BrokerUnreachable', () => app.condition()?.reason === 'BrokerUnreachable')
    expect(instanceIdOf(app.pod(0))).toBeDefined()
    expect(app.condition()!.status).not.toBe('True')
    expect(app.condition()!.message).toContain(address)
    await app.rolledOut()

    const spec = { type: 'ExternalName', externalName: 'kafka.kafka.svc.cluster.local' }
    await kube.create({ apiVersion: 'v1', kind: 'Service', metadata: { name: 'late', namespace }, spec })
    await scenario.settled()
    await app.untilReady()
  },
)
