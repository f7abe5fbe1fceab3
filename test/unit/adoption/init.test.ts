// biome-ignore-all lint/suspicious/noTemplateCurlyInString: apps refer to variables in this way
import { readFileSync } from 'node:fs'
import { execaNode } from 'execa'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { stringify } from 'yaml'
import type { Choices } from '../../../adoption/advice.ts'
import { readGroups } from '../../../simulator/manifests/simulate.ts'
import { cli } from '../../support/cli.ts'
import { type App, brokers, fromField, fromSecret, holder, init, manifestsOf, usual, variables } from './manifests.ts'

const label = { 'seatkeeper.dev/enabled': 'true' }
const kafka = { bootstrapServers: [brokers] }
const base = { groupId: 'orders', statefulSets: ['shop'], mode: 'Proxy', kafka }
const via = (bootstrapServers: string) => ({ env: { bootstrapServers } })
const spring = { env: { preset: 'SpringBoot' } }
const scram = { KAFKA_SECURITY_PROTOCOL: 'SASL_SSL', KAFKA_SASL_MECHANISM: 'SCRAM-SHA-512' }
const mounting = (secretName: string) => ({
  container: { volumeMounts: [{ name: 'tls' }] },
  pod: { volumes: [{ name: 'tls', secret: { secretName } }] },
})
const containers = (...envs: object[]) => ({
  pod: { containers: envs.map((env, index) => ({ name: `c${index}`, env: variables(env) })) },
})

const lab = { bootstrapServers: ['kafka.kafka.svc:9092'] }
test.for([
  ['java', 'java-consumer', { kafka: lab }],
  ['kafkajs', 'kafkajs-consumer', { kafka: lab }],
  ['spring-boot', 'spring-boot-consumer', { kafka: lab, ...spring }],
  ['streams', 'streams-counter', { kafka: lab }],
  ['strimzi', 'payments', { kafka: { secretName: 'payments-kafka' } }],
  [
    'hosted',
    'payments',
    {
      kafka: {
        bootstrapServers: ['broker.example.com:9092'],
        secretName: 'payments-kafka',
        tls: {},
        sasl: { mechanism: 'PLAIN' },
      },
    },
  ],
] as const)('the %s example needs no flag', ([example, name, rest]) => {
  const { spec } = init(readFileSync(`examples/${example}/manifests.yaml`, 'utf8'))
  expect(spec).toEqual({ groupId: name, statefulSets: [name], mode: 'Proxy', ...rest })
})

/** `doubts` and `steps` hold the start or a part of each one that is expected, besides the step for the label. */
interface Case extends App {
  spec?: object
  doubts?: string[]
  steps?: string[]
  choices?: Choices
}

const written: Record<string, Case> = {
  'the usual variables need no names': { env: usual },
  "a variable of the app's own gets the sidecar's address": {
    env: { BROKER_LIST: brokers, CONSUMER_GROUP: 'orders' },
    spec: via('BROKER_LIST'),
  },
  'envFrom puts its prefix before each key': {
    container: { envFrom: [{ prefix: 'APP_', configMapRef: { name: 'env' } }] },
    beside: [holder('ConfigMap', 'env', { BROKERS: brokers, GROUP_ID: 'orders' })],
    spec: via('APP_BROKERS'),
  },
  "a ConfigMap's key is followed": {
    env: { ...usual, KAFKA_GROUP_ID: { configMapKeyRef: { name: 'env', key: 'g' } } },
    beside: [holder('ConfigMap', 'env', { g: 'orders' })],
  },
  'a ConfigMap that is not at hand is named': {
    env: usual,
    container: { envFrom: [{ configMapRef: { name: 'more' } }] },
    doubts: ['Could not read the ConfigMap more'],
  },
  'a flag that refers to a variable needs no change': {
    env: { SEEDS: brokers },
    args: ['--brokers=$(SEEDS)', '--group', 'orders'],
    spec: via('SEEDS'),
  },
  'a flag with an address must be changed': {
    args: ['--bootstrap-server', brokers, '--group=orders'],
    steps: ['Change the argument --bootstrap-server to $(KAFKA_BOOTSTRAP_SERVERS)'],
  },
  "a script's own variables are followed, and its comments are not": {
    env: { SEEDS: brokers },
    args: [
      'sh',
      '-c',
      `# don't use --group old\nG=orders; B="$SEEDS"\nexec app --brokers "$B" \\\n --group $G # it's done`,
    ],
    spec: via('SEEDS'),
  },
  'options for the JVM are read': {
    env: { JAVA_OPTS: `-Xmx1g -Dkafka.bootstrap.servers=${brokers} -Dkafka.group.id=orders` },
    steps: ['Change kafka.bootstrap.servers in the variable JAVA_OPTS'],
  },
  'a YAML file with addresses must be changed': {
    files: { 'app.yaml': `kafka:\n  brokers: [${brokers}]\n  groupId: orders` },
    steps: ['the app reads kafka.brokers in app.yaml of the ConfigMap files'],
  },
  'a YAML file that refers to a variable needs no change': {
    env: { SEEDS: brokers },
    files: { 'app.yaml': 'kafka:\n  brokers: ${SEEDS}\n  groupId: ${GROUP:${OTHER:orders}}' },
    spec: via('SEEDS'),
  },
  'a properties file with addresses must be changed': {
    files: { 'c.properties': `# group.id=old\r\nbootstrap.servers=\\\r\n  ${brokers}\r\ngroup.id = orders` },
    steps: ['the app reads bootstrap.servers in c.properties'],
  },
  'a properties file that refers to a variable needs no change': {
    env: { SEEDS: brokers },
    files: { 'c.properties': 'bootstrap.servers=${env:SEEDS}\ngroup.id=orders' },
    spec: via('SEEDS'),
  },
  'a list may go over several lines': {
    files: {
      'app.conf': `[[inputs.kafka]]\n  brokers = [\n    "${brokers}", # first\n  ]\n  consumer_group = "orders"`,
    },
    steps: ['the app reads inputs.kafka.brokers in app.conf'],
  },
  'blocks may share a line': {
    env: { SEEDS: brokers },
    files: { 'app.conf': 'in { kafka { bootstrap_servers => "${SEEDS}" group_id => "orders" } } out { }' },
    spec: via('SEEDS'),
  },
  'YAML is known by its text, whatever its name': {
    files: { settings: `kafka:\n  brokers:\n  - ${brokers}\n  group_id: orders` },
    steps: ['the app reads kafka.brokers in settings'],
  },
  'a group may start with a dollar sign': {
    env: { ...usual, KAFKA_GROUP_ID: '$Default' },
    spec: { groupId: '$Default' },
  },
  "a Spring app's own variable for the brokers is named": {
    env: { KAFKA_BROKERS: brokers, SPRING_KAFKA_CONSUMER_GROUP_ID: 'orders' },
    spec: spring,
    doubts: ['KAFKA_BROKERS is taken to feed spring.kafka.bootstrap-servers'],
  },
  'the Secret with the brokers may have their CA too': {
    env: {
      ...usual,
      KAFKA_BOOTSTRAP_SERVERS: fromSecret('access', 'bootstrapServers'),
      KAFKA_SECURITY_PROTOCOL: 'SSL',
    },
    spec: { kafka: { secretName: 'access', tls: {} } },
    doubts: ['ssl.truststore.crt of the Secret access'],
  },
  'a switch is no instance id': { env: { ...usual, USE_GROUP_INSTANCE_ID: 'true' } },
  "Spring's file gets the preset": {
    files: { 'application.yml': `spring.kafka:\n  bootstrap-servers: ${brokers}\n  consumer: {group-id: orders}` },
    spec: spring,
  },
  "Spring's variable overrules its file": {
    env: { SPRING_KAFKA_BOOTSTRAP_SERVERS: brokers },
    files: {
      'application.properties': 'spring.kafka.bootstrap-servers=localhost:9092\nspring.kafka.consumer.group-id=orders',
    },
    spec: spring,
    doubts: ['is taken, and not spring.kafka.bootstrap-servers'],
  },
  "Spring's argument overrules the preset, so it must be changed": {
    env: { SPRING_KAFKA_CONSUMER_GROUP_ID: 'orders' },
    args: [`--spring.kafka.bootstrap-servers=${brokers}`],
    steps: ['Change the argument --spring.kafka.bootstrap-servers'],
  },
  'ids that are set by hand keep their form': {
    env: { ...usual, POD: fromField('metadata.name'), APP_GROUP_INSTANCE_ID: 'eu-$(POD)', APP_SESSION_TIMEOUT_MS: '1' },
    spec: {
      mode: 'Env',
      instanceIdTemplate: 'eu-{pod}',
      env: {
        instanceId: 'APP_GROUP_INSTANCE_ID',
        sessionTimeout: 'APP_SESSION_TIMEOUT_MS',
        heartbeatInterval: 'APP_HEARTBEAT_INTERVAL_MS',
      },
    },
    doubts: ['Nothing shows that the app reads APP_HEARTBEAT_INTERVAL_MS'],
  },
  'ids that a script makes from the host name keep their form': {
    env: usual,
    args: ['sh', '-c', 'N=${HOSTNAME##*-}; exec app -X group.instance.id=shop.$N'],
    spec: { mode: 'Env', instanceIdTemplate: 'shop.{ordinal}' },
    doubts: ['KAFKA_SESSION_TIMEOUT_MS', 'KAFKA_HEARTBEAT_INTERVAL_MS'],
  },
  'the container with a group is the consumer': {
    ...containers({ KAFKA_BROKERS: brokers }, usual),
    spec: { containers: ['c1'] },
  },
  'a flag settles a tie': { ...containers(usual, usual), choices: { container: 'c1' }, spec: { containers: ['c1'] } },
  'a hostNetwork pod gets variables': {
    env: usual,
    pod: { hostNetwork: true },
    spec: { mode: 'Env' },
    doubts: ['KAFKA_SESSION_TIMEOUT_MS', 'KAFKA_HEARTBEAT_INTERVAL_MS'],
    steps: ['Have the app pass KAFKA_GROUP_INSTANCE_ID'],
  },
  "a Service's short name gets its namespace": {
    env: { ...usual, KAFKA_BOOTSTRAP_SERVERS: 'kafka:9092,kafka-0.all:9092' },
    choices: { namespace: 'data' },
    spec: { kafka: { bootstrapServers: [brokers, 'kafka-0.all.data.svc:9092'] } },
    doubts: ['is taken to be a Service in the namespace data'],
  },
  "the consumer's brokers are preferred to the producer's, and that is said": {
    env: { PRODUCER_BROKERS: 'other.example:9092', CONSUMER_BROKERS: brokers, GROUP_ID: 'orders' },
    spec: via('CONSUMER_BROKERS'),
    doubts: ['CONSUMER_BROKERS is taken, and not the variable PRODUCER_BROKERS'],
  },
  'of two variables with the same brokers the other is named': {
    env: { ...usual, KAFKA_BROKERS: brokers },
    doubts: ['If the consumer reads KAFKA_BROKERS'],
  },
  "a login is taken from the password's Secret, and the CA from a mounted one": {
    env: { ...usual, ...scram, KAFKA_USER: 'shop', KAFKA_PASSWORD: fromSecret('login', 'password') },
    ...mounting('cluster-ca-cert'),
    spec: {
      kafka: {
        ...kafka,
        secretName: 'login',
        sasl: { mechanism: 'SCRAM-SHA-512', username: 'shop' },
        tls: { caSecretName: 'cluster-ca-cert' },
      },
    },
    doubts: ["The Secret cluster-ca-cert is taken to hold the brokers' CA"],
  },
  'a Secret with other keys is to get the right ones': {
    env: { ...usual, ...scram, KAFKA_PASSWORD: fromSecret('login', 'pw') },
    spec: { kafka: { ...kafka, secretName: 'login', sasl: { mechanism: 'SCRAM-SHA-512' }, tls: {} } },
    doubts: ['a public CA'],
    steps: ['the Secret login has the key password and the key username'],
  },
  'a client certificate is found by its keys': {
    env: { ...usual, KAFKA_SECURITY_PROTOCOL: 'SSL' },
    ...mounting('user'),
    beside: [holder('Secret', 'user', { 'user.crt': '', 'user.key': '' })],
    spec: { kafka: { ...kafka, secretName: 'user', tls: {} } },
    doubts: ['a public CA', "the app's client certificate"],
  },
  'a security protocol that is not known is not passed over': {
    env: { ...usual, KAFKA_SECURITY_PROTOCOL: fromSecret('other', 'protocol') },
    doubts: ['If it turns TLS on'],
  },
}

const containing = (parts: string[]) => parts.map((part) => expect.stringContaining(part))

test.for(Object.entries(written))('%s', ([, { spec, doubts = [], steps = [], choices, ...app }]) => {
  const result = init(app, choices)
  expect(result.questions).toEqual([])
  expect(result.spec).toEqual({ ...base, ...spec })
  expect(result.doubts).toEqual(containing(doubts))
  expect(result.steps).toEqual(containing([...steps, 'add the label seatkeeper.dev/enabled']))

  const text = `${stringify(result.resource)}---\n${manifestsOf(app, label)}`
  const [group] = readGroups([{ file: 'in.yaml', text }], 'in.yaml')
  expect(group?.warnings).toEqual([])
})

test('a Deployment is to become a StatefulSet', () => {
  const { spec, steps } = init({ env: usual, kind: 'Deployment' })
  expect(spec).toEqual(base)
  expect(steps).toEqual(containing(['Run it as a StatefulSet', 'add the label']))
})

test('a workload that is given twice is one consumer', () => {
  expect(init(`${manifestsOf({ env: usual })}---\n${manifestsOf({ env: usual })}`).spec).toEqual(base)
})

const withBrokers = (value: unknown): App => ({ env: { ...usual, KAFKA_BOOTSTRAP_SERVERS: value } })
const withGroup = (value: unknown): App => ({ env: { ...usual, KAFKA_GROUP_ID: value } })
const given = { brokers: [brokers] }
const named = { group: 'orders' }

const asked: Record<string, [App, RegExp, Choices]> = {
  'no group': [{ env: { KAFKA_BROKERS: brokers } }, /names the group.*--group/, named],
  'a group in a Secret': [withGroup(fromSecret('s', 'g')), /from a Secret.*--group/, named],
  'a group from an unknown variable': [withGroup('shop-$(STAGE)'), /not known here.*--group/, named],
  'a group for each pod': [withGroup(fromField('metadata.name')), /a group of its own.*--group/, named],
  'two groups': [{ env: { ...usual, KAFKA_AUDIT_GROUP_ID: 'audit' } }, /Several groups.*--group/, named],
  'a Kafka Connect worker': [{ env: { ...usual, KAFKA_CONFIG_STORAGE_TOPIC: 'c' } }, /not a consumer group/, named],
  'brokers in a Secret': [withBrokers(fromSecret('s', 'b')), /from a Secret.*--brokers/, given],
  'brokers on loopback': [withBrokers('localhost:9092'), /loopback.*--brokers/, given],
  'brokers in a URL with a login': [withBrokers('kafka://a:b@k.example:9092'), /not a list of HOST:PORT/, given],
  'a short name and no namespace': [withBrokers('kafka:9092'), /with -n/, { namespace: 'data' }],
  'two consuming containers': [containers(usual, usual), /--container. There are c0.* c1/, { container: 'c0' }],
  'ids of an unknown form': [
    { env: { ...usual, KAFKA_GROUP_INSTANCE_ID: fromField('metadata.uid') } },
    /--instance-id-template/,
    { instanceIdTemplate: '{pod}' },
  ],
  'a password in the clear': [{ env: { ...usual, ...scram, KAFKA_PASSWORD: 'x' } }, /--secret/, { secret: 'login' }],
  'no mechanism': [
    { env: { ...usual, KAFKA_PASSWORD: fromSecret('login', 'password') } },
    /--sasl-mechanism/,
    { saslMechanism: 'PLAIN' },
  ],
}

test.for(Object.entries(asked))('with %s it asks, and the flag answers', ([, [app, question, choices]]) => {
  expect(init(app)).toMatchObject({ resource: undefined, questions: [expect.stringMatching(question)] })
  expect(init(app, choices)).toMatchObject({ spec: { groupId: 'orders' }, questions: [] })
})

const run = (command: string, input: string) => execaNode(cli, [command, '-f', '-'], { input, reject: false })

test('the command exits with 0 and a resource that simulate accepts, 2 for a question and 1 for bad input', async () => {
  const done = await run('init', manifestsOf({ env: usual }))
  expect(done).toMatchObject({ exitCode: 0, stderr: expect.stringContaining('seatkeeper.dev/enabled') })
  const adopted = `${done.stdout}\n---\n${manifestsOf({ env: usual }, label)}`
  expect(await run('simulate', adopted)).toMatchObject({ exitCode: 0 })
  const tie = `${manifestsOf({ env: usual })}---\n${manifestsOf({ env: usual, name: 'till' })}`
  expect(await run('init', tie)).toMatchObject({
    exitCode: 2,
    stdout: '',
    stderr: expect.stringContaining('statefulset/till'),
  })
  expect(await run('init', 'kind: Service')).toMatchObject({ exitCode: 1, stdout: '' })
})

const jaas = (password: string) => `org.example.PlainLoginModule required username="shop" password="${password}";`
const hidingPlaces: ((password: string) => App | string)[] = [
  (password) => ({ env: { ...usual, ...scram, KAFKA_SASL_PASSWORD: password } }),
  (password) => ({ env: { KAFKA_GROUP_ID: 'orders', KAFKA_PASSWORD_FOR_BROKER: password } }),
  (password) => ({ env: { KAFKA_BROKERS: brokers, DB_PASSWORD: `group=${password}` } }),
  (password) => ({ env: { ...usual, ...scram, KAFKA_SASL_JAAS_CONFIG: jaas(password) } }),
  (password) => ({ env: { ...usual, KAFKA_OPTS: `-Dsasl.jaas.config='${jaas(password)}'` } }),
  (password) => withBrokers(`SASL_SSL://shop:${password}@${brokers}`),
  (password) => withBrokers(`${password}@${brokers}`),
  (password) => ({ env: usual, args: ['--sasl-password', password, `--brokers=kafka://shop:${password}@k:1`] }),
  (password) => ({ env: usual, files: { 'c.properties': `sasl.jaas.config=${jaas(password)}` } }),
  (password) => ({ env: usual, files: { 'c.yaml': `kafka:\n  sasl:\n    password: ${password}` } }),
  (password) => ({
    container: { envFrom: [{ secretRef: { name: 'all' } }] },
    beside: [holder('Secret', 'all', { KAFKA_BROKERS: password, KAFKA_GROUP: password, KAFKA_USER: password })],
  }),
  (password) => ({ container: { args: `--password ${password}` } }),
  (password) => manifestsOf({ env: { ...usual, KAFKA_PASSWORD: 'HERE' } }).replace('HERE', () => password),
]

function outputOf(app: App | string, choices: Choices): string {
  try {
    const { resource, said } = init(app, choices)
    return `${stringify(resource)}${said}`
  } catch (error) {
    return String(error)
  }
}

test('no password, JAAS line, login in a URL or value of a Secret is ever printed', () => {
  const mark = '7391846'
  const noise = fc.string({ unit: fc.constantFrom(...'*!&%@:,= "\'${}[#-a1'), maxLength: 2 })
  const flags = fc.constantFrom<Choices>(
    {},
    { namespace: 'data', secret: 'login', saslMechanism: 'PLAIN', ...given, ...named },
  )
  fc.assert(
    fc.property(fc.constantFrom(...hidingPlaces), noise, noise, flags, (hide, before, after, choices) => {
      expect(outputOf(hide(before + mark + after), choices)).not.toMatch(new RegExp(`${mark}|LoginModule`))
    }),
    { seed: 1, numRuns: 1500 },
  )
})
