import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { ROOT } from '../lab/places.ts'
import { type App, instanceIdOf, kube, ref, type Scenario, test, until } from './harness/index.ts'
import { preload } from './harness/preload.ts'

const idsOf = (app: App, suffixes = ['']) =>
  app.pods.flatMap((pod) => suffixes.map((suffix) => instanceIdOf(pod) + suffix)).sort()

async function assignments({ group }: Scenario) {
  const { members } = await group.describe()
  return Object.fromEntries(members.map(({ instanceId, assignment }) => [instanceId, assignment]))
}

/** So long that an expiry cannot pass for a release. */
const sessionTimeout = { initial: '5m', min: '5m' }

test.concurrent('Spring Boot keeps both seats of each pod with no code for it', async ({ scenario, expect }) => {
  const traffic = await scenario.produce()
  const spec = { sessionTimeout }
  const app = await scenario.deploy('spring-boot', { spec, members: 4 })
  await traffic.audit()
  expect(await scenario.group.instanceIds()).toEqual(idsOf(app, ['-0', '-1']))
  const [before, seats] = [scenario.group.rebalances(), await assignments(scenario)]

  await app.restart()
  await scenario.settled(4)
  await app.untilReady()
  expect(await assignments(scenario)).toEqual(seats)
  expect(scenario.group.rebalances()).toBe(before)

  await app.scale(1)
  await scenario.settled(2)
  expect(await scenario.group.instanceIds()).toEqual(idsOf(app, ['-0', '-1']))
  expect(scenario.group.rebalances()).toBe(before + 1)
  await traffic.audit()
})

test.concurrent("Spring Boot's two traps in Env mode are reported with their fixes", async ({ scenario, expect }) => {
  const [topic, undeclared] = [`${scenario.topic}-trap`, `${scenario.groupId}-undeclared`]
  await scenario.kafka.createTopic(topic)
  const path = 'dev/seatkeeper/example/Traps.class'
  const traps = await readFile(join(ROOT, 'examples/spring-boot/target/test-classes', path), 'base64')
  await kube.create({ ...ref('ConfigMap', scenario.namespace, 'traps'), binaryData: { traps } })
  const app = await scenario.deploy('spring-boot', {
    replicas: 1,
    members: 2,
    // The stopped listener's other thread holds up the rebalance until it expires.
    spec: { sessionTimeout: { initial: '20s', min: '20s', max: '20s' } },
    env: { TRAP_TOPIC: topic, UNDECLARED_GROUP: undeclared, LOADER_PATH: '/traps' },
    edit({ statefulSet }) {
      const pod = statefulSet.spec.template.spec
      pod.volumes = [{ name: 'traps', configMap: { name: 'traps' } }]
      Object.assign(pod.containers[0], {
        command: ['java', '-cp', '/app.jar', 'org.springframework.boot.loader.launch.PropertiesLauncher'],
        volumeMounts: [{ name: 'traps', subPath: 'traps', mountPath: `/traps/${path}` }],
      })
    },
  })

  const { message } = await app.untilDiagnosed('UndeclaredGroup')
  expect(message).toContain(undeclared)
  expect(message).toMatch(/Declare that group.*Proxy/)
  expect(app.status!.diagnoses.map(({ reason }) => reason)).not.toContain('IdContested')

  await scenario.produce(topic, 1)
  expect((await app.untilDiagnosed('IdContested')).message).toMatch(/app-0.*Proxy/)
  await scenario.stable(1)
  await until('the operator to see who is left', () => app.status!.group?.members === 1)
  expect(app.condition()).toMatchObject({ status: 'False', reason: 'IdContested' })
  await until('Spring to be fenced', () => app.runs(0)[0]!.lines.some(({ text }) => text.includes('has been fenced')))
})

test.concurrent('a KIP-848 member keeps its seat through a rollout and a SIGKILL', async ({ scenario, expect }) => {
  const traffic = await scenario.produce()
  const spec = { protocol: 'Consumer', sessionTimeout }
  const app = await scenario.deploy('java', { spec, env: { KAFKA_GROUP_PROTOCOL: 'consumer' } })
  await traffic.audit()
  await until('the group timeout to be set', async () => (await scenario.group.timeoutMs()) === 300_000)
  const [before, seats] = [scenario.group.rebalances(), await assignments(scenario)]
  expect(Object.keys(seats).sort()).toEqual(idsOf(app))

  await app.restart()
  await scenario.settled()
  await traffic.audit()

  const memberIds = async () => (await scenario.group.describe()).members.map(({ memberId }) => memberId)
  const old = await memberIds()
  await app.signal(1, 'SIGKILL')
  await until('the replacement to get in', async () => (await memberIds()).some((id) => !old.includes(id)))
  await traffic.audit()
  expect(await assignments(scenario)).toEqual(seats)
  expect(scenario.group.rebalances()).toBe(before)

  await app.scale(1)
  await scenario.settled()
  expect(scenario.group.rebalances()).toBe(before + 1)
  await traffic.audit()

  await app.configure({ protocol: 'Classic' })
  await app.untilDiagnosed('ProtocolMismatch')
  expect(app.condition()).toMatchObject({ status: 'False', reason: 'ProtocolMismatch' })
  expect(app.status!.group).toMatchObject({ protocol: 'Consumer', members: 1 })
})

const preStopMs = 8000

/** Scales a pod away whose mesh proxy never stops, and returns once the broker has removed its member. */
async function scaleDownBesideSlowMesh(scenario: Scenario, example: string, env = {}) {
  const app = await scenario.deploy(example, {
    spec: { sessionTimeout },
    env,
    edit({ statefulSet }) {
      const pod = statefulSet.spec.template.spec
      const [{ securityContext }] = pod.containers
      const lingers = "process.on('SIGTERM', () => process.env.HOSTNAME === 'app-1' || process.exit())"
      const command = ['node', '-e', `${lingers}; setInterval(() => {}, 1e9)`]
      // Silent and alive for a while, which must not pass for an exit.
      pod.containers[0].lifecycle = { preStop: { sleep: { seconds: preStopMs / 1000 } } }
      pod.containers.push({ name: 'istio-proxy', image: 'localhost/kafkajs-consumer:lab', command, securityContext })
      pod.terminationGracePeriodSeconds = 240
    },
  })
  const [before, scaledAt] = [scenario.group.rebalances(), Date.now()]
  await app.scale(1)
  await scenario.stable(1)
  // This fails unless the proxy still runs.
  await app.signal(1, 'SIGKILL', 'istio-proxy')
  return {
    app,
    scaledAt,
    removedAt: scenario.group.removals()[0]!.at,
    rebalances: scenario.group.rebalances() - before,
  }
}

test.concurrent("in Proxy mode the sidecar's report releases a seat beside a slow mesh", async ({
  scenario,
  expect,
}) => {
  // The app outlives its consumer too, so that the end of its log cannot be the cause.
  const env = preload("if (process.env.HOSTNAME === 'app-1') process.exit = () => setInterval(() => {}, 1e9)")
  const { app, scaledAt, removedAt, rebalances } = await scaleDownBesideSlowMesh(scenario, 'kafkajs', env)
  await app.signal(1, 'SIGKILL')
  expect(removedAt).toBeGreaterThanOrEqual(scaledAt + preStopMs)
  expect(rebalances).toBe(1)
})

test.concurrent("in Env mode with rbac.podLogs, the end of the app's log does so", async ({ scenario, expect }) => {
  const { app, removedAt, rebalances } = await scaleDownBesideSlowMesh(scenario, 'java')
  expect(removedAt).toBeGreaterThanOrEqual(await app.stoppedAt(1))
  expect(rebalances).toBe(1)
})

test.concurrent("in Proxy mode the Spring Boot preset wins over the consumer's own keys", async ({
  scenario,
  expect,
}) => {
  const { namespace } = scenario
  const direct = 'kafka.kafka.svc:9092'
  const properties = ['', 'consumer.'].flatMap((client) => [
    `spring.kafka.${client}bootstrap-servers[0]=${direct}`,
    `spring.kafka.${client}security.protocol=SSL`,
    `spring.kafka.${client}properties[bootstrap.servers]=${direct}`,
    `spring.kafka.${client}properties.security.protocol=SSL`,
  ])
  const data = {
    properties: properties.join('\n'),
    SPRING_KAFKA_CONSUMER_BOOTSTRAPSERVERS: direct,
    SPRING_KAFKA_CONSUMER_BOOTSTRAP_SERVERS: direct,
    'spring.kafka.consumer.security.protocol': 'SSL',
  }
  await kube.create({ ...ref('ConfigMap', namespace, 'config'), data })
  const app = await scenario.deploy('spring-boot', {
    replicas: 1,
    members: 2,
    spec: { mode: 'Proxy' },
    env: { SPRING_CONFIG_IMPORT: 'file:/config/properties[.properties]' },
    edit({ statefulSet }) {
      const pod = statefulSet.spec.template.spec
      pod.volumes = [{ name: 'config', configMap: { name: 'config' } }]
      pod.containers[0].volumeMounts = [{ name: 'config', mountPath: '/config' }]
      pod.containers[0].envFrom = [{ configMapRef: { name: 'config' } }]
    },
  })
  expect(await scenario.group.instanceIds()).toEqual(idsOf(app, ['', '-1']))
})
