import { startClient } from '../matrix/clients/process.ts'
import { librdkafka } from './harness/commands.ts'
import { instanceIdOf, test, until } from './harness/index.ts'
import { pinned, releases, told, untilCounted, untilTold } from './harness/story.ts'

/** The lab has no image of librdkafka, so the pods only stand in for processes that run beside them. */
function standIn({ statefulSet }: any) {
  statefulSet.spec.template.spec.containers[0].command = ['bash', '-c', 'trap exit TERM; read <> <(:)']
}

test.concurrent('in Env mode, a rollout that changes the topic gets a rebalance at each pod', async ({
  scenario,
  expect,
  onTestFinished,
}) => {
  const { kafka, topic, groupId } = scenario
  const [command, other] = [await librdkafka(), `${topic}-other`]
  await kafka.createTopic(other, 2)
  await scenario.produce(other, 2)
  const app = await scenario.define('java', { spec: pinned('5m'), edit: standIn })
  async function consume(ordinal: number, TOPIC: string, replaced?: string) {
    const isUp = (pod: any) => pod?.status.phase === 'Running' && pod.metadata.uid !== replaced && pod
    const pod = await until(`app-${ordinal} to run`, () => isUp(app.pod(ordinal)))
    const identity = { KAFKA_GROUP_INSTANCE_ID: instanceIdOf(pod)!, KAFKA_SESSION_TIMEOUT_MS: '300000' }
    const env = { GROUP: groupId, TOPIC, KAFKA_BOOTSTRAP_SERVERS: kafka.bootstrap, ...identity }
    const client = startClient([...command, 'consume'], env)
    onTestFinished(async () => void (await client.stop('SIGKILL')))
    return { ...client, uid: pod.metadata.uid }
  }
  await app.createResource()
  await app.createStatefulSet()
  const old = await Promise.all([0, 1].map((ordinal) => consume(ordinal, topic)))
  await scenario.settled()

  await old[1]!.stop()
  await app.restart()
  const first = await consume(1, other, old[1]!.uid)
  await untilTold(scenario, 'RebalanceCaused', /no longer subscribes/)
  await until('the new topic to be read before the rollout has ended', () => first.records().length > 0)

  await old[0]!.stop()
  const second = await consume(0, other, old[0]!.uid)
  await until('the second pod to read it too', () => second.records().length > 0)
  await scenario.settled()
  await untilCounted(scenario, app)
  expect(app.status!.recentRebalances.slice(-2).map(({ cause }) => cause)).toEqual(Array(2).fill('SubscriptionChanged'))
  expect([releases(scenario), await told(scenario, 'IdContested')]).toEqual([[], []])
})
