import { expect, test } from 'vitest'
import { parseQuantity } from '../../../seats/admission/quantity.ts'
import { sidecarFor } from '../../../seats/admission/sidecar-container.ts'
import { fitSidecar, replacementObstacle } from '../../../seats/admission/sidecar-fit.ts'

const chartResources = { requests: { cpu: '20m', memory: '64Mi' }, limits: { memory: '256Mi' } }
const fitting = { own: undefined, chartResources, limitRanges: [] }
const podWith = (more = {}, app = {}): any => ({ containers: [{ name: 'app', ...app }], ...more })
const fit = (pod, more = {}): any => fitSidecar(pod, { ...fitting, ...more })

test.each([
  ['1.1', 3, 1100],
  [2, 3, 2000],
  ['100m', 3, 100],
  ['1500u', 3, 2],
  ['1.5Gi', 0, 1_610_612_736],
  ['129e6', 0, 129_000_000],
  ['2k', 0, 2000],
  ['1E', 0, 1e18],
  ['1288490188800m', 0, 1_288_490_189],
])('the quantity %s to %i places is %i', (quantity, places, amount) => {
  expect(parseQuantity(quantity, places)).toBe(amount)
})

const onNodes = (...terms: [string, string][]) => {
  const nodeSelectorTerms = terms.map(([operator, os]) => ({
    matchExpressions: [{ key: 'kubernetes.io/os', operator, values: [os] }],
  }))
  return { affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } } }
}

test.each([
  [{ os: { name: 'windows' } }, true],
  [{ nodeSelector: { 'node.kubernetes.io/windows-build': '10.0.20348' } }, true],
  [onNodes(['In', 'windows'], ['NotIn', 'linux']), true],
  [onNodes(['In', 'windows'], ['In', 'linux']), false],
  [onNodes(['NotIn', 'windows']), false],
  [{ nodeSelector: { 'kubernetes.io/os': 'linux' } }, false],
])('a pod with %j is a Windows pod: %s', (more, windows) => {
  expect(`${fit(podWith(more))}`.includes('Windows')).toBe(windows)
})

test('the ports avoid those of init containers, probes and hooks, and each other', () => {
  const app = {
    ports: [{ name: 'web', containerPort: 19090 }],
    startupProbe: { grpc: { port: 19091 } },
    readinessProbe: { httpGet: { port: 'web' } },
    lifecycle: { preStop: { httpGet: { port: 19094 } } },
  }
  const pod = podWith({ initContainers: [{ name: 'agent', ports: [{ containerPort: 19092 }] }] }, app)
  expect(fit(pod).ports).toEqual({ kafka: 19093, http: 19095, avoid: [19090, 19091, 19092, 19094] })
  expect(fit(podWith(), { own: { ports: { http: 19092 } } }).ports).toMatchObject({ kafka: 19093, http: 19092 })
})

test.each([
  [podWith({}, { name: 'seatkeeper' }), undefined, 'Rename it'],
  [podWith({}, { ports: [{ containerPort: 9092 }] }), { ports: { kafka: 9092 } }, 'spec.sidecar.ports.kafka'],
  [podWith(), { resources: { requests: { cpu: 1 }, limits: { cpu: '500m' } } }, 'more cpu than its limit'],
])('the obstacle in %j with %j names its fix', (pod, own, words) => {
  expect(fit(pod, { own })).toContain(words)
})

const priority = (operator: string) => ({
  scopeSelector: { matchExpressions: [{ scopeName: 'PriorityClass', operator, values: ['high'] }] },
})

test.each([
  ['20m', {}, false],
  ['19m', {}, true],
  ['0', { scopes: ['Terminating'] }, false],
  ['0', { scopes: ['NotTerminating'] }, true],
  ['0', priority('In'), false],
  ['0', priority('NotIn'), true],
])('a quota with %s free and %j stops a replacement: %s', (free, spec, stops) => {
  const pod = podWith({}, { resources: { requests: { cpu: '1' } } })
  const status = { hard: { cpu: `${1000 + Number.parseInt(free, 10)}m` }, used: { cpu: '1' } }
  expect(replacementObstacle(pod, fitting, [{ metadata: { name: 'team' }, spec, status }]) !== undefined).toBe(stops)
})

function sidecarIn(pod, tls?): any {
  const injection: any = { roles: {}, proxy: { groups: [], connection: { bootstrapServers: [], tls } } }
  return sidecarFor(pod, injection, fit(pod), {} as any)
}

test('the sidecar is never root, and names a seccomp profile only in a pod that does', () => {
  const root = podWith({ securityContext: { runAsUser: 0 } })
  expect(sidecarIn(root).container.securityContext).toMatchObject({ runAsUser: 65532, seccompProfile: undefined })
  const confined = podWith({}, { securityContext: { runAsUser: 0, seccompProfile: { type: 'Localhost' } } })
  expect(sidecarIn(confined).container.securityContext).toMatchObject({
    runAsUser: undefined,
    seccompProfile: { type: 'RuntimeDefault' },
  })
})

test.each([
  [{}, true, undefined],
  [{ shareProcessNamespace: true }, false, undefined],
  [{ shareProcessNamespace: true }, true, [{ key: 'ca.crt', path: 'ca.crt' }]],
  [{ hostPID: true }, true, [{ key: 'ca.crt', path: 'ca.crt' }]],
])('in a pod with %j, a CA Secret that holds more (%s) is narrowed to %j', (more, holdsMore, items) => {
  const ca = { secret: 'ca', directory: { keys: ['ca.crt'], holdsMore } }
  const [{ secret }] = sidecarIn(podWith(more), { ca }).volumes[0].projected.sources
  expect([secret.name, secret.items]).toEqual(['ca', items])
})
