import { connect } from '../../kafka/cluster.ts'
import { leaveGroup } from '../../protocol/apis/index.ts'
import { encodeRequest } from '../../protocol/messages.ts'
import type { Explanation } from '../../seats/model/status.ts'
import { type App, operatorLog, type Scenario, startOutsider, test, until } from './harness/index.ts'
import { metricOf, untilLeader } from './harness/leader.ts'
import { preload } from './harness/preload.ts'
import { pinned, releases, told, untilCleared, untilCounted, untilSeat, untilTold } from './harness/story.ts'
import { openTurnstile } from './harness/turnstile.ts'

/** Runs a change, and returns the cause that status gives for each rebalance in the broker's log since. */
async function causesOf(scenario: Scenario, app: App, members: number, change: () => Promise<unknown>) {
  await untilCounted(scenario, app)
  const [before, since] = [scenario.group.rebalances(), Date.now()]
  await change()
  await until('a rebalance', () => scenario.group.rebalances() > before)
  await scenario.settled(members)
  await untilCounted(scenario, app)
  const entries = app.status!.recentRebalances.filter(({ at }) => Date.parse(at) > since)
  return entries.flatMap(({ cause, count }) => Array<Explanation['cause']>(count).fill(cause))
}

test.concurrent('every rebalance in the log of the broker is counted and explained, and hidden work gets an owner', async ({
  scenario,
  expect,
  onTestFinished,
}) => {
  const { topic, kafka } = scenario
  scenario.partitions = 2
  const traffic = await scenario.produce()
  const app = await scenario.deploy('kafkajs', { spec: pinned('5m') })
  const explained = (members: number, change: () => Promise<unknown>) => causesOf(scenario, app, members, change)

  expect(await explained(3, () => app.scale(3))).toEqual(['NewMember'])
  await app.untilDiagnosed('MorePodsThanPartitions')
  expect(await explained(2, () => app.scale(2))).toEqual(['SeatReleased'])
  await untilCleared(app, 'MorePodsThanPartitions')

  const stranger = connect({ bootstrapServers: kafka.servers() })
  onTestFinished(() => stranger.close())
  expect(await explained(2, () => stranger.rebalance(scenario.groupId))).toEqual(['Unknown'])

  // The clients refresh their metadata every 5 minutes, so they miss this as a leader that is away does.
  const grow = () => kafka.withAdmin((admin) => admin.createPartitions({ topicPartitions: [{ topic, count: 4 }] }))
  expect(await explained(2, grow)).toEqual(['PartitionsChanged'])
  expect(new Set(Object.values(await scenario.group.owners()).flat()).size).toBe(4)
  await untilTold(scenario, 'RebalanceCaused', new RegExp(`${topic}:2-3`))
  await untilCleared(app, 'UnownedPartitions')

  const added = `${topic}-added`
  await kafka.createTopic(added, 2)
  const addedTraffic = await scenario.produce(added, 2)
  // Each pod's sidecar gives up its seat for the new topic.
  const resubscribed = await explained(2, () => app.setVariables({ TOPICS: `${topic},${added}` }))
  expect(resubscribed).toEqual(['SubscriptionChanged', 'SubscriptionChanged'])
  expect(await addedTraffic.audit()).toEqual({ twice: [] })
  expect([0, 1].map((ordinal) => app.runs(ordinal).length)).toEqual([2, 2])
  expect(releases(scenario)).toHaveLength(1)

  const { recentRebalances } = app.status!
  const causesIn = (texts: string[]) => texts.map((text) => /rebalances? \((\w+)\)/.exec(text)![1])
  const causes = recentRebalances.map(({ cause }) => cause)
  expect(causesIn(await told(scenario, 'Rebalanced'))).toEqual(causes)
  const logged = (await operatorLog(scenario.namespace)).filter(({ fields }) => fields.reason === 'Rebalanced')
  expect(causesIn(logged.map(({ text }) => text))).toContain('SubscriptionChanged')
  const labels = `namespace="${scenario.namespace}",consumergroup="app",cause="PartitionsChanged",during_rollout="false"`
  expect(await metricOf(await untilLeader(), `seatkeeper_rebalances_total{${labels}}`)).toBe(1)
  await traffic.audit()
})

/** Makes the app do what librdkafka does when it is unsubscribed before it is closed. */
function leavingOnClose({ groupId, kafka }: Scenario, instanceId: string) {
  const header = { apiVersion: 3, correlationId: 1, clientId: instanceId }
  const leave = encodeRequest(leaveGroup, header, { groupId, members: [{ groupInstanceId: instanceId }] })
  const [host, port] = kafka.bootstrap.split(':')
  return preload(`
    import { connect } from 'node:net'
    const { exit } = process
    process.exit = () => connect(${port}, '${host}').on('data', () => exit()).write('${leave.toString('hex')}', 'hex')`)
}

test.concurrent('a client that leaves on close and a second process on one id are named', async ({
  scenario,
  expect,
}) => {
  const [traffic, turnstile] = await Promise.all([scenario.produce(), openTurnstile(scenario)])
  const spec = { ...pinned('5m'), instanceIdTemplate: '{pod}' }
  const app = await scenario.deploy('kafkajs', { spec, env: leavingOnClose(scenario, 'app-1') })
  // Only app-1 is ever restarted, and its next process is fixed.
  await app.patch({ updateStrategy: { type: 'OnDelete', rollingUpdate: null } })
  await app.setVariables(turnstile.env)
  await until('the new template', () => app.statefulSet.status.observedGeneration === 3)

  turnstile.shut('app-1')
  await app.replace([1])
  await scenario.stable(1)
  expect((await app.untilDiagnosed('LeavesOnClose')).message).toContain('app-1')
  await untilCounted(scenario, app)
  expect(app.status!.recentRebalances.at(-1)!.cause).toBe('ClientLeft')
  turnstile.open('app-1')
  await untilSeat(app, 1, 'Seated')
  await app.replace([1])
  await untilCleared(app, 'LeavesOnClose')
  await app.untilReady()
  await traffic.audit()

  // An app that stays up although it has been fenced.
  await app.signal(1, 'SIGSTOP')
  await startOutsider(scenario, 'app-1')
  expect((await app.untilDiagnosed('IdContested')).message).toContain('app-1')
  await untilTold(scenario, 'MemberFenced', /app-1/)
})

test.concurrent('the two-step way from an eager to a cooperative assignor is named, and loses nothing', async ({
  scenario,
  expect,
}) => {
  const [eager, cooperative] = ['Range', 'CooperativeSticky'].map(
    (name) => `org.apache.kafka.clients.consumer.${name}Assignor`,
  )
  const offer = (...assignors: unknown[]) => ({ KAFKA_PARTITION_ASSIGNMENT_STRATEGY: assignors.join() })
  const traffic = await scenario.produce()
  const app = await scenario.deploy('java', { spec: { ...pinned('5m'), patience: '5m' }, env: offer(eager) })

  // In one step, the broker refuses the first new pod, and the rollout stops there.
  await app.setVariables(offer(cooperative))
  expect((await app.untilDiagnosed('ReplacementBlocked')).message).toContain('first roll out with both listed')

  await app.setVariables(offer(cooperative, eager))
  await scenario.settled()
  await untilCleared(app, 'ReplacementBlocked')
  expect((await app.untilDiagnosed('AssignorChanged')).severity).toBe('Warning')
  await untilTold(scenario, 'Rebalanced', /\(AssignorChanged\).*range to cooperative-sticky/)
  await untilCounted(scenario, app)
  await traffic.audit()
})
