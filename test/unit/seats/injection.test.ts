import fc from 'fast-check'
import { expect, test } from 'vitest'
import { injectionDigest, injectionFor } from '../../../seats/admission/injection.ts'
import { patchFor } from '../../../seats/admission/pod-patch.ts'
import { claimantsOf, conflictOf } from '../../../seats/model/claims.ts'
import { basesOf, instanceIdOf, placeReader } from '../../../seats/model/identity.ts'
import { resourceWith, START } from './story.ts'

const settings = { image: 'seatkeeper:1', pullPolicy: 'IfNotPresent', pullSecrets: ['registry'], resources: {} }
const plain = { bootstrapServers: ['kafka:9092'] }
const template = () => ({
  metadata: {},
  spec: {
    containers: [
      {
        name: 'app',
        env: [
          { name: 'CLIENT', value: '$(KAFKA_GROUP_INSTANCE_ID)' },
          { name: 'KAFKA_SESSION_TIMEOUT_MS', value: '1' },
        ],
      },
      { name: 'istio-proxy' },
    ],
  },
})

function admit(claimants, connection?, pod: any = template(), channel?) {
  const injection = injectionFor(
    claimants,
    { statefulSet: 'app', ordinal: 4 },
    { cluster: 'c', connection, set: { start: 0, replicas: 6 }, now: START },
  )
  const patched = structuredClone(pod)
  for (const { path, value } of JSON.parse(JSON.stringify(patchFor(pod, injection, { ...settings, channel }).patch))) {
    const keys = path.split('/').slice(1)
    keys.slice(0, -1).reduce((parent, key) => parent[key], patched)[keys.at(-1)] = value
  }
  return patched
}

const variables = (pod) => pod.spec.containers[0].env.map(({ name, value }) => `${name}=${value}`)

test('variables go first, replace their namesakes and stay out of a mesh proxy', () => {
  const pod = admit([resourceWith()])
  expect(variables(pod)).toEqual([
    'KAFKA_GROUP_INSTANCE_ID=c.shop.app.4',
    'KAFKA_SESSION_TIMEOUT_MS=60000',
    'KAFKA_HEARTBEAT_INTERVAL_MS=500',
    'CLIENT=$(KAFKA_GROUP_INSTANCE_ID)',
  ])
  expect([pod.spec.containers[1].env, pod.spec.initContainers]).toEqual([undefined, undefined])
  expect(pod.spec.readinessGates).toEqual([{ conditionType: 'seated.seatkeeper.dev/orders' }])
})

test('under KIP-848 no timeout is injected', () => {
  const pod = admit([resourceWith({ protocol: 'Consumer', env: { preset: 'SpringBoot' } })])
  expect(variables(pod).filter((line) => line.startsWith('SPRING'))).toEqual([
    'SPRING_KAFKA_CONSUMER_PROPERTIES_GROUP_INSTANCE_ID=c.shop.app.4',
  ])
})

test('several groups give a pod one id, the largest timeout and a gate each', () => {
  const audit = resourceWith({ groupId: 'audit', mode: 'Proxy', sessionTimeout: { initial: '2m' } }, { name: 'audit' })
  const pod = admit([resourceWith({ mode: 'Proxy' }), audit], plain)
  expect(pod.spec.initContainers[0].args).toEqual(
    expect.arrayContaining(['--group=orders', '--group=audit', '--session-timeout-ms=120000']),
  )
  expect(pod.spec.readinessGates).toHaveLength(2)
})

test('a proxied pod mounts its certificates, holds no credential, and is the same when admitted twice', () => {
  const pem = (key) => ({ secret: 'user', key, text: 'PRIVATE' })
  const sasl = { mechanism: 'PLAIN', username: 'u', password: 'PRIVATE' }
  const connection = { ...plain, sasl, tls: { cert: pem('user.crt'), key: pem('user.key') } }
  const claimants = [resourceWith({ mode: 'Proxy' })]
  const pod = admit(claimants, connection)
  expect(variables(pod)).toContain('KAFKA_SECURITY_PROTOCOL=SASL_PLAINTEXT')
  expect(pod.spec.volumes[0].projected.sources.map(({ secret }) => secret.items[0].key)).toEqual([
    'user.crt',
    'user.key',
  ])
  expect(JSON.stringify(pod)).not.toContain('PRIVATE')
  expect(admit(claimants, connection, pod)).toEqual(pod)
})

const springNames = (env) =>
  variables(admit([resourceWith({ mode: 'Proxy', env: { preset: 'SpringBoot', ...env } })], plain)).join(' ')

test("Spring's producer keeps its own keys, and a renamed variable is the only one of its kind", () => {
  expect(springNames({})).toContain('SPRING_KAFKA_STREAMS_BOOTSTRAPSERVERS=127.0.0.1:19092')
  expect(springNames({})).not.toContain('PRODUCER')
  expect(springNames({ bootstrapServers: 'BROKERS' }).match(/\w+(?==127)/g)).toEqual(['BROKERS'])
})

test('a spec without sidecar has the digest that running pods carry, and one with it has another', () => {
  const digestOf = (spec) => injectionDigest(resourceWith(spec).spec)
  const sidecar = { ports: { kafka: 9092 } }
  expect([digestOf({}), digestOf({ sidecar }), digestOf({ mode: 'Proxy' })]).toEqual([
    '69f65836',
    '69f65836',
    '012f728f',
  ])
  expect(digestOf({ mode: 'Proxy', sidecar })).not.toBe('012f728f')
})

test('a second admission leaves the channel as the first made it, or takes it back with the sidecar', () => {
  const claimants = [resourceWith({ mode: 'Proxy' })]
  const channel = { host: 'keeper.ops.svc', port: 9444, authorities: 'PEM' }
  const [pod, bare] = [admit(claimants, plain, template(), channel), admit(claimants, plain)]
  expect(pod.spec.volumes).toMatchObject([{ name: 'seatkeeper-channel' }])
  expect(admit(claimants, plain, pod, { ...channel, authorities: 'NEXT' })).toEqual(pod)
  expect(admit(claimants, plain, pod)).toEqual(pod)
  expect(admit(claimants, plain, bare, channel)).toEqual(bare)

  pod.spec.hostNetwork = true
  expect(admit(claimants, plain, pod, channel).spec).toMatchObject({ initContainers: [], volumes: [] })
})

test('a group id stays text on the way to the sidecar', () => {
  const pod = admit([resourceWith({ mode: 'Proxy', groupId: '--tls $(HOME)' })], plain)
  expect(pod.spec.initContainers[0].args).toContain('--group=--tls $$(HOME)')
})

test('an id, with up to two thread suffixes, reads back as its own seat', () => {
  const templates = fc.constantFrom(
    '{cluster}.{namespace}.{statefulset}.{ordinal}',
    '{pod}',
    'x{ordinal}.{statefulset}',
  )
  const suffixes = fc.array(fc.stringMatching(/^[-_]\d{1,3}$/), { maxLength: 2 })
  const property = fc.property(templates, fc.nat(2000), suffixes, (template, ordinal, suffix) => {
    const [naming, place] = [
      { template, cluster: 'c', namespace: 'n' },
      { statefulSet: 'app', ordinal },
    ]
    const places = basesOf(instanceIdOf(naming, place) + suffix.join('')).map(placeReader(naming, ['app', 'apps']))
    expect(places.filter(Boolean)).toEqual([place])
  })
  fc.assert(property, { seed: 1 })
})

const on = (kafkaClusterId) => ({ status: { group: { kafkaClusterId } } })
const younger = (spec, more = {}) => resourceWith(spec, { name: 'new', uid: 'new', createdAt: START + 1, ...more })

test.each([
  ['the same group on one cluster', younger({ statefulSets: ['other'] }, on('k')), true],
  ['the same group on another cluster', younger({ statefulSets: ['other'] }, on('l')), false],
  ['the same group from another namespace', younger({}, { namespace: 'other', ...on('k') }), false],
  ['another group on the same pods', younger({ groupId: 'audit' }), false],
  ['another mode for the same pods', younger({ groupId: 'audit', mode: 'Proxy' }), true],
  ['another id for the same pods', younger({ groupId: 'audit', instanceIdTemplate: '{pod}' }), true],
])('a younger resource with %s', (_, resource, loses) => {
  const older = resourceWith({}, on('k'))
  expect(conflictOf(resource, [older]) !== undefined).toBe(loses)
  expect(conflictOf(older, [resource])).toBeUndefined()
})

test('two namespaces whose ids would collide cannot share a group', () => {
  const spec = { instanceIdTemplate: '{pod}' }
  expect(conflictOf(younger(spec, { namespace: 'b', ...on('k') }), [resourceWith(spec, on('k'))])).toContain(
    '{namespace}',
  )
})

test('pods are injected only for the resources that won', () => {
  const all = [younger({ groupId: 'audit', mode: 'Proxy' }), resourceWith()]
  expect(claimantsOf('shop', 'app', all).map(({ name }) => name)).toEqual(['orders'])
})

const roleIn = (pod) => pod.spec.initContainers[0].args.filter((arg) => arg.endsWith('-in=orders'))
const withSpares = (spares, status?) => [resourceWith({ mode: 'Proxy', spares }, { status })]

test.each([
  [0, []],
  [1, ['--home-in=orders']],
  [2, ['--spare-in=orders']],
])('with %d spares, the fifth of six pods starts with %j', (spares, flags) => {
  const pod = admit(withSpares(spares), plain)
  expect(roleIn(pod)).toEqual(flags)
  expect(pod.spec.containers.map(({ lifecycle }) => lifecycle?.preStop.httpGet.path)).toEqual([
    spares > 0 ? '/handed-over?withinMs=10000' : undefined,
    undefined,
  ])
  expect(admit(withSpares(spares), plain, pod)).toEqual(pod)
})

test("an app's own preStop hook stands, and ours takes at most a third of the grace period", () => {
  const [own, hasty]: any[] = [template(), template()]
  own.spec.containers[0].lifecycle = { preStop: { sleep: { seconds: 5 } } }
  hasty.spec.terminationGracePeriodSeconds = 6
  const hookOf = (pod) => admit(withSpares(1), plain, pod).spec.containers[0].lifecycle.preStop
  expect([hookOf(own), hookOf(hasty).httpGet.path]).toEqual([{ sleep: { seconds: 5 } }, '/handed-over?withinMs=2000'])
})

test.each(['SparesUnreachable', 'SparesUnsupported'])('under %s a new pod does not wait for the operator', (reason) => {
  const status = { observedGeneration: 1, sessionTimeoutMs: 60_000, sizing: { samplesMs: [] }, diagnoses: [{ reason }] }
  expect(roleIn(admit(withSpares(2, status), plain))).toEqual([])
})
