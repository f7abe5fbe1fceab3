// Server-side dry runs: the whole admission chain is real, and no pod starts.
import fc from 'fast-check'
import { expect } from 'vitest'
import { instanceIdOf, kube, Refusal, ref, type Scenario, test, until } from './harness/index.ts'
import { addWebhooks } from './harness/platform-webhooks.ts'
import { untilTime } from './harness/story.ts'

const sidecarOf = (pod: any) => pod.spec.initContainers?.find(({ name }) => name === 'seatkeeper')
const everyContainer = (spec: any) => [...spec.containers, ...(spec.initContainers ?? [])]
const sized = (requests?: object, limits?: object) => ({ app: { resources: { requests, limits } } })
const burstable = sized({ cpu: '100m', memory: '256Mi' }, { cpu: '200m', memory: '512Mi' })
const guaranteed = sized(undefined, { cpu: '1', memory: '512Mi' })

interface Shape {
  app?: object
  pod?: object
  annotations?: object
}

/** The kafkajs example's ConsumerGroup, and a way to try its pod with and without injection. */
async function prepare(scenario: Scenario) {
  const { namespace } = scenario
  const app = await scenario.define('kafkajs', { replicas: 0 })
  await app.createResource()
  const { uid } = (await kube.apply(app.manifests.statefulSet)).metadata
  const { metadata, spec } = app.manifests.statefulSet.spec.template
  const owner = { apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'app', uid, controller: true }
  const attempt = ({ app, pod, annotations }: Shape, labels = {}) => {
    const containers = [{ ...spec.containers[0], ...app }]
    const meta = { namespace, name: 'app-0', labels, annotations, ownerReferences: [owner] }
    return kube.create({ ...ref('Pod'), metadata: meta, spec: { ...spec, containers, ...pod } }, { dryRun: true })
  }

  /** Throws unless the pod is admitted either way, in one QoS class, and is injected whole or not at all. */
  async function admit(shape: Shape = {}) {
    const [plain, pod] = [await attempt(shape), await attempt(shape, metadata.labels)]
    expect(pod.status.qosClass).toBe(plain.status.qosClass)
    expect(instanceIdOf(pod) !== undefined).toBe(sidecarOf(pod) !== undefined)
    const essence = ({ containers, initContainers, readinessGates }) => [
      containers.map(({ env }) => env),
      initContainers?.map(({ name }) => name),
      readinessGates,
    ]
    if (!sidecarOf(pod)) expect(essence(pod.spec)).toEqual(essence(plain.spec))
    return pod
  }

  let round = 0
  /** Returns once the API server and the webhook both go by these limits. */
  async function limit(...limits: any[]) {
    const marker = { 'example.com/round': `${++round}` }
    const container = limits.find(({ type }) => type === 'Container')
    const marked = { ...container, type: 'Container', default: { ...container?.default, ...marker } }
    const range = ref('LimitRange', namespace, 'bounds')
    await kube.apply({ ...range, spec: { limits: [marked, ...limits.filter((each) => each !== container)] } })
    const appliedAt = Date.now()
    // A pod that asks for too much of the marker is refused in words that name the default.
    const probe = { app: { resources: { requests: { 'example.com/round': '999' } } } }
    await until('the LimitRange', () => attempt(probe).catch(({ message }) => message.includes(`limit of ${round}`)), {
      intervalMs: 20,
    })
    // The webhook keeps its list for a quarter of a second.
    await untilTime(appliedAt + 250)
  }

  const resourcesIn = async (shape?: Shape) => {
    const { requests, limits } = sidecarOf(await admit(shape)).resources
    for (const amounts of [requests, limits]) delete amounts?.['example.com/round']
    return { requests, limits }
  }
  return { app, attempt, admit, limit, resourcesIn, labels: metadata.labels, template: spec }
}

test.concurrent("a pod keeps its QoS class, and its sidecar has the ConsumerGroup's resources and ports", async ({
  scenario,
}) => {
  const { app, admit, attempt, labels, resourcesIn } = await prepare(scenario)
  const full = { cpu: '250m', memory: '256Mi' }
  const chart = { requests: { cpu: '20m', memory: '64Mi' }, limits: { memory: '256Mi' } }
  expect(await resourcesIn()).toEqual({})
  expect(await resourcesIn(sized({ cpu: '1' }))).toEqual(chart)
  expect(await resourcesIn(guaranteed)).toEqual({ requests: full, limits: full })
  expect(await resourcesIn({ pod: { resources: guaranteed.app.resources } })).toEqual({})
  expect(await resourcesIn({ ...burstable, pod: { resources: { limits: { memory: '512Mi' } } } })).toEqual({})
  const volumeKinds = (await admit()).spec.volumes.flatMap(({ name: _, ...source }) => Object.keys(source))
  expect(volumeKinds, "the channel's token, and no local storage, which would stop a drain").toEqual(['projected'])

  const resources = { requests: { cpu: 1, memory: '200Mi' } }
  await app.configure({ sidecar: { resources, ports: { kafka: 9092, http: 9404 } } })
  await until('the webhook to have the new spec', async () =>
    sidecarOf(await admit(burstable)).args.includes('--listen=9092'),
  )
  const own = { cpu: '1', memory: '200Mi' }
  expect(await resourcesIn(guaranteed)).toEqual({ requests: own, limits: own })
  const pod = await attempt({}, labels)
  expect(sidecarOf(pod)).toMatchObject({ resources: { requests: own }, ports: [{ containerPort: 9404 }] })
  expect(pod.spec.containers[0].env).toContainEqual({ name: 'KAFKA_BOOTSTRAP_SERVERS', value: '127.0.0.1:9092' })
  expect(sidecarOf(await admit({ app: { ports: [{ containerPort: 9404 }] } }))).toBeUndefined()
})

test.concurrent('a quota admits the sidecar, without a LimitRange and with one', async ({ scenario }) => {
  const { attempt, limit, resourcesIn } = await prepare(scenario)
  const hard = Object.fromEntries(
    ['requests', 'limits'].flatMap((kind) => [
      [`${kind}.cpu`, '8'],
      [`${kind}.memory`, '8Gi'],
      [`${kind}.ephemeral-storage`, '8Gi'],
    ]),
  )
  await kube.create({ ...ref('ResourceQuota', scenario.namespace, 'team'), spec: { hard } })
  await until('the quota', () =>
    attempt({}).then(
      () => false,
      ({ message }) => message.includes('must specify limits.cpu'),
    ),
  )

  expect(await resourcesIn(burstable)).toEqual({
    requests: { cpu: '20m', memory: '64Mi' },
    limits: { cpu: '250m', memory: '256Mi' },
  })
  const busy = sized({ cpu: '1' }, { cpu: '3', memory: '1Gi', 'ephemeral-storage': '1Gi' })
  expect((await resourcesIn(busy)).limits).toEqual({ cpu: '750m', memory: '256Mi', 'ephemeral-storage': '64Mi' })
  expect(await resourcesIn(sized(undefined, { cpu: '0', memory: '0' }))).toMatchObject({
    limits: { cpu: '0', memory: '0' },
  })

  await limit({
    type: 'Container',
    default: { cpu: '500m', memory: '256Mi', 'ephemeral-storage': '1Gi' },
    defaultRequest: { cpu: '10m', memory: '32Mi', 'ephemeral-storage': '10Mi' },
    max: { cpu: '2', memory: '1Gi' },
  })
  expect(await resourcesIn()).toEqual({
    requests: { cpu: '20m', memory: '64Mi', 'ephemeral-storage': '10Mi' },
    limits: { cpu: '500m', memory: '256Mi', 'ephemeral-storage': '1Gi' },
  })
})

test.concurrent('the sidecar is fitted to each kind of bound, or left out where none is possible', async ({
  scenario,
}) => {
  const { admit, limit, resourcesIn } = await prepare(scenario)
  await limit({ type: 'Container', min: { cpu: '50m', memory: '100Mi' }, max: { memory: '200Mi' } })
  expect(await resourcesIn()).toEqual({ requests: { cpu: '50m', memory: '100Mi' }, limits: { memory: '200Mi' } })
  const shared = (cpu: string) => ({ pod: { resources: { requests: { cpu } } } })
  expect((await resourcesIn(shared('100m'))).requests.cpu).toBe('50m')
  expect(sidecarOf(await admit(shared('99m')))).toBeUndefined()

  // The API server sets this pod's own request to the app's, which leaves none for the sidecar.
  await limit({ type: 'Container', max: { memory: '1Gi' } })
  const capped = { ...burstable, pod: { resources: { limits: { memory: '768Mi' } } } }
  expect(await resourcesIn(capped)).toEqual({ requests: { memory: '0' }, limits: { memory: '768Mi' } })

  await limit({ type: 'Container', maxLimitRequestRatio: { cpu: '2', memory: '2' } })
  expect(await resourcesIn(burstable)).toEqual({
    requests: { cpu: '125m', memory: '128Mi' },
    limits: { cpu: '250m', memory: '256Mi' },
  })

  await limit({ type: 'Pod', max: { cpu: '1100m', memory: '700Mi' }, maxLimitRequestRatio: { memory: '2' } })
  const left = { cpu: '100m', memory: '188Mi' }
  expect(await resourcesIn(guaranteed)).toEqual({ requests: left, limits: left })
  expect(await resourcesIn(burstable)).toMatchObject({ requests: { memory: '94Mi' }, limits: { memory: '188Mi' } })
  expect(sidecarOf(await admit(sized(undefined, { cpu: '1', memory: '600Mi' })))).toBeUndefined()
})

test.concurrent('random pods that random LimitRanges admit are admitted with injection too', async ({ scenario }) => {
  const { admit, attempt, limit, template } = await prepare(scenario)
  // Half of all fields are left out. More bounds at once would refuse most pods even without injection.
  const some = (fields: Record<string, fc.Arbitrary<unknown>>) =>
    fc.record(
      Object.fromEntries(Object.entries(fields).map(([key, value]) => [key, fc.oneof(value, fc.constant(undefined))])),
    )
  const amounts = (cpu: string[], memory: string[]) =>
    some({ cpu: fc.constantFrom(...cpu), memory: fc.constantFrom(...memory) })
  const ratios = amounts(['1.1', '2', '4'], ['1.5', '2', '4'])
  const min = amounts(['10m', '100m'], ['16Mi', '50M'])
  const ranges = fc.tuple(
    some({ min, max: amounts(['400m', '2'], ['200Mi', '1Gi']), maxLimitRequestRatio: ratios }),
    some({ min, max: amounts(['0.5', '4'], ['400Mi', '2G']), maxLimitRequestRatio: ratios }),
  )
  const limits = fc.record({ cpu: fc.constantFrom('220m', '0.4'), memory: fc.constantFrom('200M', '200Mi') })
  const resources = fc.oneof(
    { weight: 3, arbitrary: fc.record({ limits, requests: amounts(['110m', '200m'], ['100Mi', '150M']) }) },
    { weight: 1, arbitrary: fc.constant({}) },
  )
  const { image, securityContext } = template.containers[0]
  const init = fc.record({ resources, restartPolicy: fc.constantFrom('Always', undefined) })
  const shapes = fc.record({
    app: fc.record({ resources }),
    pod: some({
      initContainers: init.map((each) => [{ name: 'init', image, securityContext, ...each }]),
      resources: fc.constantFrom({ limits: { memory: '400Mi' } }, { limits: { cpu: '1' }, requests: { cpu: '500m' } }),
    }),
  })

  const outcomes = { injected: 0, leftOut: 0 }
  for (const [seed, [container, pod]] of fc.sample(ranges, { seed: 1, numRuns: 12 }).entries()) {
    await limit({ type: 'Container', ...container }, { type: 'Pod', ...pod })
    for (const shape of fc.sample<any>(shapes, { seed, numRuns: 15 })) {
      const refused = (error) =>
        error instanceof Refusal && [403, 422].includes(error.status) ? undefined : Promise.reject(error)
      if (!(await attempt(shape).catch(refused))) continue
      const story = JSON.stringify({ container, pod, shape })
      const injected = sidecarOf(await admit(shape).catch((cause) => Promise.reject(new Error(story, { cause }))))
      const needsRequest = JSON.stringify([
        container.min,
        container.maxLimitRequestRatio,
        pod.maxLimitRequestRatio,
      ]).includes(':')
      const mayLackRoom = pod.max?.cpu ?? pod.max?.memory ?? (needsRequest && shape.pod.resources)
      expect(injected ?? mayLackRoom, story).toBeTruthy()
      outcomes[injected ? 'injected' : 'leftOut']++
    }
  }
  expect(outcomes.injected).toBeGreaterThan(50)
  expect(outcomes.leftOut).toBeGreaterThan(0)
})

test.concurrent('what other admission sets on the sidecar stands, and the sidecar makes way for what it adds', async ({
  scenario,
  onTestFinished,
}) => {
  const { admit, attempt, limit, template } = await prepare(scenario)
  const { image, securityContext } = template.containers[0]
  const runAsUser = 1_000_680_000
  await addWebhooks({ onTestFinished }, scenario.namespace, {
    // As AlwaysPullImages, OpenShift's SCC and a registry mirror do.
    before(spec, { once }) {
      if (once && sidecarOf({ spec })) return
      for (const container of everyContainer(spec)) {
        container.securityContext.runAsUser ??= runAsUser
        container.imagePullPolicy = 'Always'
        container.image = container.image.replace('localhost/', 'mirror.example/')
      }
    },
    after(spec, { agent }) {
      if (agent)
        spec.containers.push({
          name: 'agent',
          image,
          securityContext: { ...securityContext, runAsUser },
          ...JSON.parse(agent),
        })
    },
    validate(spec, { once, refuse }) {
      expect(refuse).toBeUndefined()
      for (const container of everyContainer(spec)) {
        expect(container.securityContext.runAsUser).toBe(runAsUser)
        if (!once) expect(container.imagePullPolicy).toBe('Always')
      }
    },
  })
  const withAgent = (agent: object) => ({ ...burstable, annotations: { agent: JSON.stringify(agent) } })
  await until('the webhooks', async () => {
    await expect(attempt({ annotations: { refuse: 'yes' } })).rejects.toThrow('denied the request')
    return (await attempt(withAgent({}))).spec.containers.length === 2
  })

  expect(sidecarOf(await admit()).image).toMatch(/^mirror.example/)
  expect(sidecarOf(await admit({ annotations: { once: 'yes' } })).securityContext.runAsUser).toBe(runAsUser)

  const pod = await admit(
    withAgent({ ports: [{ containerPort: 19090 }], livenessProbe: { tcpSocket: { port: 19092 } } }),
  )
  const { args, ports, lifecycle } = sidecarOf(pod)
  expect(args.filter((arg) => /port|listen/.test(arg))).toEqual([
    '--listen=19093',
    '--http-port=19091',
    '--avoid-port=19090',
    '--avoid-port=19092',
  ])
  expect(ports).toMatchObject([{ containerPort: 19091 }])
  expect(JSON.stringify(lifecycle).match(/190\d\d/g)).toEqual(['19091', '19091'])
  expect(pod.spec.containers[0].env).toContainEqual({ name: 'KAFKA_BOOTSTRAP_SERVERS', value: '127.0.0.1:19093' })

  await limit({ type: 'Pod', max: { memory: '1Gi' } })
  const taking = (memory: string) => admit(withAgent({ resources: { limits: { memory } } }))
  expect(sidecarOf(await taking('312Mi')).resources.limits.memory).toBe('200Mi')
  expect(sidecarOf(await taking('512Mi'))).toBeUndefined()
})
