import { readFileSync } from 'node:fs'
import { execa } from 'execa'
import { parse } from 'yaml'
import { startKafka } from '../lab/kafka/index.ts'
import { scratch } from '../support/scratch.ts'
import { kube, ref, type Scenario, test, until } from './harness/index.ts'
import { pinned, releaseReasons, untilCleared, untilSeat } from './harness/story.ts'

const sections = readFileSync('docs/recipes.md', 'utf8').split(/^## /m)
const blockOf = (title: string) => /```\w+\n(.*?)```/s.exec(sections.find((each) => each.startsWith(title))!)![1]!

/** Runs a recipe's commands in the scenario's namespace, with some of its words replaced. */
function follow({ namespace }: Scenario, cwd: string, title: string, words: Record<string, string> = {}) {
  const script = Object.entries(words).reduce((text, [from, to]) => text.replaceAll(from, to), blockOf(title))
  return execa({ cwd })`bash -ec ${`kubectl() { command kubectl --namespace ${namespace} "$@"; }\n${script}`}`
}

const name = 'payments'
const uidsOf = (app) => app.pods.map(({ metadata }) => metadata.uid).sort()

test.concurrent('an app that is configured only by file keeps its seat', async ({ scenario, expect }) => {
  const { namespace, groupId, group } = scenario
  const file = [`bootstrap.servers=${scenario.kafka.bootstrap}`, `group.id=${groupId}`, 'auto.offset.reset=earliest']
  await kube.create({ ...ref('ConfigMap', namespace, name), data: { 'consumer.properties': file.join('\n') } })
  const { initContainers, containers, volumes } = parse(blockOf('An app configured only by file')).spec.template.spec
  const traffic = await scenario.produce()
  const app = await scenario.deploy('java', {
    name,
    replicas: 1,
    edit({ statefulSet: { spec } }) {
      const [container] = spec.template.spec.containers
      Object.assign(container, containers[0])
      Object.assign(spec.template.spec, { volumes, initContainers: [{ ...initContainers[0], image: container.image }] })
    },
  })
  const rebalances = group.rebalances()
  await app.restart()
  await scenario.settled()
  await traffic.audit()
  expect(await group.instanceIds()).toEqual([expect.stringMatching(/\.payments\.0$/)])
  expect(group.rebalances()).toBe(rebalances)
})

test.concurrent('a group moves to Parallel, rolls back, changes its topic and resets its offsets', async ({
  scenario,
  expect,
  onTestFinished,
}) => {
  const { group, kafka, groupId } = scenario
  const cwd = scratch(onTestFinished)
  const traffic = await scenario.produce()
  const app = await scenario.deploy('kafkajs', {
    name,
    policy: 'OrderedReady',
    spec: { ...pinned('5m'), patience: '5m' },
  })
  const [pods, rebalances] = [uidsOf(app), group.rebalances()]

  await follow(scenario, cwd, 'Move to Parallel')
  await until(
    'the pods to be adopted',
    () => app.statefulSet?.spec.podManagementPolicy === 'Parallel' && app.statefulSet.status.readyReplicas === 2,
  )
  await app.untilReady()
  expect([uidsOf(app), releaseReasons(scenario)]).toEqual([pods, []])

  await app.editTemplate(({ spec }) =>
    Object.assign(spec.containers[0], { command: ['node', '-e', 'process.exit(7)'] }),
  )
  const { message } = await until('the exit code', () =>
    app.status!.diagnoses.find(({ message }) => message.includes('exited')),
  )
  expect(message).toMatch(/app exited with code 7\).*kubectl logs --previous payments-1/)
  expect(message).not.toContain('assignor')
  await follow(scenario, cwd, 'Roll back')
  await untilSeat(app, 1, 'Seated')
  expect(await traffic.audit()).toEqual({ twice: [] })
  expect(group.rebalances()).toBe(rebalances)

  const refunds = `${scenario.topic}-refunds`
  await kafka.createTopic(refunds, 2)
  const refundTraffic = await scenario.produce(refunds, 2)
  await follow(scenario, cwd, 'Change the topic', { refunds })
  expect(await refundTraffic.audit()).toEqual({ twice: [] })

  const [stop, start] = blockOf('Reset offsets').split(/kafka-consumer-groups.*--execute\n/s)
  await follow(scenario, cwd, 'Reset offsets', { [blockOf('Reset offsets')]: stop! })
  await kafka.withAdmin((admin) => admin.resetOffsets({ groupId, topic: refunds, earliest: true }))
  await follow(scenario, cwd, 'Reset offsets', { [blockOf('Reset offsets')]: start! })
  await until('the first records to be read again', async () => (await refundTraffic.audit()).twice.length > 0)
  expect(releaseReasons(scenario).slice(-2)).toEqual(['ScaledDown', 'ScaledDown'])
})

test.concurrent('a group changes its id and its brokers, and half a change is named', async ({
  scenario,
  openScenario,
  expect,
  onTestFinished,
}) => {
  const cwd = scratch(onTestFinished)
  const starting = startKafka({ host: process.env.LAB_ADDRESS })
  onTestFinished(async () => (await starting).stop())
  const app = await scenario.deploy('kafkajs', { name })
  const groupId = `${scenario.groupId}-v2`
  const readIn = async (kafka) => (await openScenario({ kafka, groupId, topic: scenario.topic })).stable(2)

  await follow(scenario, cwd, 'Change the group', { 'payments-v2': groupId })
  expect((await readIn(scenario.kafka)).members.map(({ instanceId }) => instanceId)).not.toContain(undefined)
  expect((await scenario.group.describe()).members).toEqual([])
  await until('the new resource to be Ready', () => app.status?.seated === '2/2' && app.condition()!.status === 'True')

  const kafka = await starting
  await kafka.createTopic(scenario.topic, 2)
  await kube.create({ ...ref('ConfigMap', scenario.namespace, 'brokers'), data: { address: kafka.bootstrap } })
  await app.patch({ updateStrategy: { type: 'OnDelete', rollingUpdate: null } })
  await app.editTemplate(({ spec }) => {
    const variable = spec.containers[0].env.find(({ name }) => name === 'KAFKA_BOOTSTRAP_SERVERS')
    Object.assign(variable, { value: undefined, valueFrom: { configMapKeyRef: { name: 'brokers', key: 'address' } } })
  })
  expect((await app.untilDiagnosed('BrokerMismatch')).message).toContain(`in payments is ${kafka.bootstrap}, and spec`)
  await app.configure({ env: { heartbeatInterval: 'UNREAD' } })
  expect((await app.untilDiagnosed('RestartNeeded')).message).toContain('payments-0, payments-1')

  await follow(scenario, cwd, 'Change the brokers', { 'new.kafka.svc:9092': kafka.bootstrap })
  await readIn(kafka)
  await untilCleared(app, 'BrokerMismatch')
  await until(
    'the group to be Ready on the new cluster',
    () => app.status!.group!.kafkaClusterId === kafka.clusterId && app.status!.seated === '2/2',
  )
  expect(app.status!.diagnoses).toEqual([])
})
