import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { afterAll, beforeAll, expect } from 'vitest'
import { allow, createAuthority, type Kafka, startKafka, USERS } from '../lab/kafka/index.ts'
import { STS_PORT } from '../lab/lab.ts'
import { arnOf, startSts } from '../support/sts.ts'
import { type App, kube, operatorPods, pathOf, RELEASE, ref, type Scenario, test, until } from './harness/index.ts'
import { open } from './harness/kube.ts'

const WRONG_PASSWORD = 'wrong-Pa55word'

let kafka: Kafka
let scratch: string
/** Signed nothing that the broker shows. */
let otherCa: string

beforeAll(async () => {
  scratch = await mkdtemp(join(tmpdir(), 'seatkeeper-ca-'))
  otherCa = (await createAuthority(scratch)).cert
  kafka = await startKafka({ secure: true, host: process.env.LAB_ADDRESS })
})
afterAll(() => Promise.all([kafka?.stop(), rm(scratch, { recursive: true })]))

function putSecret({ namespace }: Scenario, name: string, values: Record<string, string>) {
  const data = Object.fromEntries(Object.entries(values).map(([key, value]) => [key, btoa(value)]))
  return kube.apply({ ...ref('Secret', namespace, name), data } as any)
}

const jaasLine = (user: string, password: string) =>
  `org.apache.kafka.common.security.scram.ScramLoginModule required username="${user}" password="${password}";`

/** As Strimzi's Kafka Access Operator writes it. */
function serviceBinding(user: keyof typeof USERS, password = USERS[user], ca = kafka.identity('ca').cert) {
  const servers = kafka.servers('SASL_SSL').join()
  return {
    type: 'kafka',
    provider: 'strimzi',
    'bootstrap.servers': servers,
    bootstrapServers: servers,
    'security.protocol': 'SASL_SSL',
    'ssl.truststore.crt': ca,
    'sasl.mechanism': 'SCRAM-SHA-512',
    'sasl.jaas.config': jaasLine(user, password),
    username: user,
    password,
  }
}

/** What any consumer needs, and no more. */
const letConsume = ({ groupId, topic }: Scenario, user: string) =>
  allow(kafka, user, ['READ', 'GROUP', groupId], ['READ', 'TOPIC', topic])

const untilReason = (app: App, reason: string) =>
  until(`Ready to say ${reason}`, () => app.condition()?.reason === reason && app.condition()!)

/** The pod restarts with no rebalance, and its seat goes on scale-down, long before its session would end. */
async function expectSeatKeptAndReleased(scenario: Scenario, app: App) {
  const traffic = await scenario.produce()
  await app.untilReady()
  const before = scenario.group.rebalances()
  await app.restart()
  await scenario.settled(1)
  await traffic.audit()
  expect(scenario.group.rebalances()).toBe(before)
  await app.scale(0)
  await scenario.stable(0)
  expect(
    scenario.group
      .log()
      .map((line) => line.text)
      .join('\n'),
  ).toMatch(/explicit `LeaveGroup`/)
}

async function expectNoCredentialShown(scenario: Scenario) {
  const operators = await operatorPods()
  const metricsOf = async ({ metadata }) =>
    text(await open(`${pathOf(ref('Pod', RELEASE, `${metadata.name}:8080`))}/proxy/metrics`))
  const places = {
    'operator log': await Promise.all(operators.map(({ metadata }) => kube.logs(RELEASE, metadata.name))),
    metrics: await Promise.all(operators.map(metricsOf)),
    Events: await scenario.events(),
    status: scenario.resources.history,
    pods: scenario.pods.history,
    'container logs': scenario.output.runs,
  }
  const keyLines = Object.keys(USERS).map((user) => kafka.identity(user).key.split('\n')[5]!)
  const passwords = [...Object.values(USERS), WRONG_PASSWORD]
  for (const [place, content] of Object.entries(places)) {
    const shown = [...keyLines, ...passwords, ...passwords.map(btoa)].filter((each) =>
      JSON.stringify(content).includes(each),
    )
    expect(shown, place).toEqual([])
  }
  expect(JSON.stringify(places.status)).toContain(scenario.namespace)
  expect(places.metrics.join()).toContain(scenario.namespace)
}

const sessionTimeout = { initial: '5m' }

test.concurrent('examples/strimzi works from an Access Operator Secret', async ({ openScenario }) => {
  const scenario = await openScenario({ kafka })
  await Promise.all([
    letConsume(scenario, 'operator'),
    putSecret(scenario, 'payments-kafka', serviceBinding('operator')),
  ])
  const app = await scenario.deploy('strimzi', { replicas: 1, spec: { sessionTimeout } })
  await expectSeatKeptAndReleased(scenario, app)
  await expectNoCredentialShown(scenario)
})

test.concurrent("examples/hosted passes the app's login through the sidecar's TLS", async ({ openScenario }) => {
  const scenario = await openScenario({ kafka })
  await letConsume(scenario, 'operator')
  await putSecret(scenario, 'payments-kafka', { username: 'operator', password: USERS.operator })
  // No public CA signs for the lab.
  await putSecret(scenario, 'ca', { 'ca.crt': kafka.identity('ca').cert })
  const here = { bootstrapServers: kafka.servers('SASL_SSL'), tls: { caSecretName: 'ca' } }
  const edit = ({ resource }) => Object.assign(resource.spec.kafka, here)
  const app = await scenario.deploy('hosted', { replicas: 1, spec: { sessionTimeout }, edit })
  await expectSeatKeptAndReleased(scenario, app)
  await expectNoCredentialShown(scenario)
})

test.concurrent('a KafkaUser certificate serves operator and sidecar, and it and the CAs are rotated under both', async ({
  openScenario,
}) => {
  const scenario = await openScenario({ kafka })
  // Its ca.crt is the clients' CA, which must not be used to verify brokers.
  const putUser = (user: string) =>
    putSecret(scenario, 'user', {
      'user.crt': kafka.identity(user).cert,
      'user.key': kafka.identity(user).key,
      'ca.crt': otherCa,
    })
  await letConsume(scenario, 'operator')
  await Promise.all([putUser('stranger'), putSecret(scenario, 'prod-cluster-ca-cert', { 'ca.crt': otherCa })])
  const connection = {
    bootstrapServers: kafka.servers('MTLS'),
    secretName: 'user',
    tls: { caSecretName: 'prod-cluster-ca-cert' },
  }
  const app = await scenario.define('kafkajs', { replicas: 1, spec: { sessionTimeout, kafka: connection } })
  await app.createResource()
  await app.createStatefulSet()
  const hasPrinted = (pattern: RegExp) => () => pattern.test(JSON.stringify(scenario.output.runs))
  // The kubelet renews a pod's Secret files about once a minute, or when the pod changes.
  const untilRenewed = (what: string, check: () => unknown) => {
    const touch = () =>
      kube.patch(ref('Pod', scenario.namespace, 'app-0'), { metadata: { annotations: { touched: `${Date.now()}` } } })
    return until(what, () => touch().then(check), { intervalMs: 2000 })
  }
  await untilReason(app, 'CertificateUntrusted')
  await until('the sidecar to refuse the broker', hasPrinted(/Give the brokers' CA/))
  const { uid } = app.pod(0).metadata

  // As while Strimzi replaces its CA's key: the brokers present a CA that is under a new name.
  const authorities = { 'ca.crt': otherCa, 'ca-2026-01-31T10-00-00Z.crt': kafka.identity('ca').cert }
  await putSecret(scenario, 'prod-cluster-ca-cert', authorities)
  await untilReason(app, 'AclMissing')
  await untilRenewed('the broker to refuse the app', hasPrinted(/authoriz/i))
  expect(app.pod(0).spec.containers[0].volumeMounts).toBeUndefined()

  await putUser('operator')
  await untilRenewed('the app to join', async () => (await scenario.group.instanceIds()).length === 1)
  await scenario.settled(1)
  expect(app.pod(0)).toMatchObject({ metadata: { uid }, status: { initContainerStatuses: [{ restartCount: 0 }] } })
  await expectSeatKeptAndReleased(scenario, app)
  await expectNoCredentialShown(scenario)
})

test.concurrent('each fault has its own condition, which clears when the Secret or the ACL is fixed', async ({
  openScenario,
}) => {
  const scenario = await openScenario({ kafka })
  const app = await scenario.define('strimzi', { replicas: 0 })
  const put = (values: Record<string, string>) => putSecret(scenario, 'payments-kafka', values)
  const expectFault = async (reason: string, message: RegExp) => {
    const condition = await untilReason(app, reason)
    expect(condition.status).not.toBe('True')
    expect(condition.message).toMatch(message)
  }
  await app.createResource()
  await app.createStatefulSet()
  await expectFault('SecretMissing', /payments-kafka/)
  await put(serviceBinding('stranger', WRONG_PASSWORD, otherCa))
  await expectFault('CertificateUntrusted', /not trusted.*CA/)
  await put(serviceBinding('stranger', WRONG_PASSWORD))
  await expectFault('AuthenticationFailed', /SCRAM-SHA-512.*password/)
  await put(serviceBinding('stranger'))
  await expectFault('AclMissing', new RegExp(`on group ${scenario.groupId}`))
  await allow(kafka, 'stranger', ['READ', 'GROUP', scenario.groupId])
  await app.untilReady()

  // While all is well too, a new Secret takes the place of the old.
  await put(serviceBinding('operator'))
  await expectFault('AclMissing', /on group/)
  await expectNoCredentialShown(scenario)
})

test.concurrent("a KafkaUser's SCRAM Secret, which has no user name of its own, is enough", async ({
  openScenario,
}) => {
  const scenario = await openScenario({ kafka })
  await allow(kafka, 'operator', ['READ', 'GROUP', scenario.groupId])
  await putSecret(scenario, 'user', {
    password: USERS.operator,
    'sasl.jaas.config': jaasLine('operator', USERS.operator),
  })
  await putSecret(scenario, 'prod-cluster-ca-cert', { 'ca.crt': kafka.identity('ca').cert })
  const connection = {
    bootstrapServers: kafka.servers('SASL_SSL'),
    secretName: 'user',
    tls: { caSecretName: 'prod-cluster-ca-cert' },
    sasl: { mechanism: 'SCRAM-SHA-512' },
  }
  const app = await scenario.deploy('java', { replicas: 0, spec: { kafka: connection } })
  await app.untilReady()
})

test.concurrent("with MSK's IAM login the operator is the namespace's role, and no other's, and only at its brokers", async ({
  openScenario,
  onTestFinished,
}) => {
  const scenario = await openScenario({ kafka })
  const sts = await startSts(
    { mine: `seatkeeper/${scenario.namespace}`, theirs: 'seatkeeper/other' },
    process.env.LAB_ADDRESS,
    STS_PORT,
  )
  onTestFinished(sts.close)
  await allow(kafka, 'mine', ['READ', 'GROUP', scenario.groupId])
  await putSecret(scenario, 'ca', { 'ca.crt': kafka.identity('ca').cert })
  const sasl = { mechanism: 'AWS_MSK_IAM', roleArn: arnOf('mine'), region: 'eu-west-1' }
  const connection = { bootstrapServers: kafka.servers('IAM'), tls: { caSecretName: 'ca' }, sasl }
  const app = await scenario.deploy('java', { replicas: 0, spec: { kafka: connection } })
  await app.untilReady()

  await app.configure({ kafka: { sasl: { roleArn: arnOf('theirs') } } })
  expect((await untilReason(app, 'AuthenticationFailed')).message).toContain(`equals seatkeeper/${scenario.namespace}`)
  await app.configure({ kafka: { sasl, bootstrapServers: ['kafka.kafka.svc:9092'] } })
  expect((await untilReason(app, 'AddressRefused')).message).toContain('kafka.kafka.svc')
})
