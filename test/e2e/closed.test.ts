import { untilReporting } from './harness/channel.ts'
import { test, until } from './harness/index.ts'
import { preload } from './harness/preload.ts'
import { pinned, seatOf, told, untilCleared } from './harness/story.ts'

/** SIGUSR2 closes the example's consumer and leaves the app running. SIGHUP closes it and opens it again. */
const CLOSABLE = preload(`
  import kafkajs from 'file:///app/node_modules/kafkajs/index.js'
  const { consumer: create } = kafkajs.Kafka.prototype
  kafkajs.Kafka.prototype.consumer = function (config) {
    const consumer = create.call(this, config)
    const { run } = consumer
    let handlers
    consumer.run = (given) => run((handlers = given))
    const close = () => consumer.disconnect().then(() => console.log('{"event":"closed"}'))
    process.on('SIGUSR2', close)
    process.on('SIGHUP', () => close().then(consumer.connect).then(() => run(handlers)))
    setInterval(() => {}, 1e6)
    return consumer
  }`)

test.concurrent('a consumer that reopens keeps its seat, and one that stays closed loses its partitions within 10 s', async ({
  scenario,
  expect,
}) => {
  const { group } = scenario
  const traffic = await scenario.produce()
  const app = await scenario.deploy('kafkajs', { spec: pinned('5m'), env: CLOSABLE })
  await untilReporting(scenario, 2)
  const rebalances = group.rebalances()
  const said = (ordinal: number, wanted: string) =>
    app.runs(ordinal)[0]!.lines.filter(({ fields }) => fields.event === wanted)

  for (const round of [1, 2, 3]) {
    const { joins } = seatOf(app, 1)!
    await app.signal(1, 'SIGHUP')
    await until(`reopening number ${round}`, () => `${seatOf(app, 1)!.joins![0]!.members}` !== `${joins![0]!.members}`)
    await traffic.audit()
  }
  await app.untilReady()
  expect([group.rebalances(), app.status!.diagnoses]).toEqual([rebalances, []])

  await app.signal(1, 'SIGUSR2')
  const closedAt = (await until('the consumer to close', () => said(1, 'closed')[3])).at
  const moved = await until('the partitions to move', () => said(0, 'assigned').find(({ at }) => at > closedAt))
  expect(moved.at - closedAt).toBeLessThan(10_000)
  expect(moved.fields.partitions[scenario.topic]).toHaveLength(scenario.partitions)
  expect((await app.untilDiagnosed('NoMember')).message).toContain('app-1')
  expect(await traffic.audit()).toEqual({ twice: [] })

  await app.signal(1, 'SIGHUP')
  await untilCleared(app, 'NoMember')
  await app.untilReady()
  expect([await told(scenario, 'IdContested'), await told(scenario, 'MemberFenced')]).toEqual([[], []])
  expect(app.runs(1)).toHaveLength(1)
})
