import { mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { execaNode } from 'execa'
import { expect, test } from 'vitest'
import { stringify } from 'yaml'
import { readGroups } from '../../../simulator/manifests/simulate.ts'
import { readSources } from '../../../simulator/manifests/sources.ts'
import { cli } from '../../support/cli.ts'
import { scratch } from '../../support/scratch.ts'
import { ask, groupsOf, objectsWith } from './example.ts'

const [group, set] = objectsWith()
const documents = (...objects) => objects.map((object) => stringify(object)).join('---\n')
const text = documents(group, set)
const essence = (groups) => groups.map(({ resource, workloads }) => ({ spec: resource.spec, workloads }))
const read = async (path) => readGroups(await readSources([path]), path)

function saved(content, name = 'manifests.yaml', folder = scratch()) {
  writeFileSync(join(folder, name), content)
  return join(folder, name)
}

const unrelated = [
  { apiVersion: 'internal.kafka.eventing.knative.dev/v1alpha1', kind: 'ConsumerGroup', metadata: { name: 'theirs' } },
  { apiVersion: 'apps/v1', kind: 'StatefulSet', metadata: { name: 'redis' }, spec: { replicas: 'many' } },
  { replicaCount: 3 },
]
const forms = {
  CR: text.replaceAll('\n', '\r'),
  CRLF: text.replaceAll('\n', '\r\n'),
  'a BOM': `\ufeff${text}`,
  'a BOM in each of several joined files': `\ufeff${stringify(group)}---\n\ufeff${stringify(set)}`,
  'UTF-16': Buffer.from(`\ufeff${text}`, 'utf16le'),
  'helm template output': `Pulled: example/chart:1\n---\n# Source: a.yaml\n---\n# Source: b.yaml\n${text}---\n`,
  'unrelated kinds': documents(...unrelated, set, group),
  'a List': stringify({ apiVersion: 'v1', kind: 'List', items: [group, set] }),
  'JSON indented with tabs': JSON.stringify({ kind: 'List', items: [group, set] }, undefined, '\t'),
  'a JSON array': JSON.stringify([group, set]),
  'JSON objects in a row': [group, set].map((object) => JSON.stringify(object, undefined, 2)).join('\n'),
  'unset chart values': text.replace('mode: Proxy', 'mode: Proxy\n  hold:\n  patience: null'),
  'YAML 1.1 booleans and merges': text.replace('mode: Proxy', '<<: {mode: Proxy}\n  suspend: no'),
  'quoted text that goes on in column 0': text.replace('value: orders', 'value: "ord\\\ners"'),
  'single quotes that go on in column 0': `${text}---\nkind: Note\nlines:\n  - text: 'one\ntwo'\n`,
  'JSON objects on one line': JSON.stringify(group) + JSON.stringify(set),
  'a repeated key': text.replace('replicas: 6', 'replicas: 1\n  replicas: 6'),
  'one object twice': documents(group, set, group),
  'a namespace on only one': documents(group, { ...set, metadata: { ...set.metadata, namespace: 'shop' } }),
}

test.for(Object.keys(forms))('manifests are read alike with %s', async (form) => {
  expect(essence(await read(saved(forms[form])))).toEqual(essence(groupsOf(text)))
})

test('each form differs from the plain text', () => {
  expect(Object.values(forms)).not.toContain(text)
})

test('a folder is read with its subfolders, and without other files', async () => {
  const folder = scratch()
  mkdirSync(join(folder, 'app'))
  saved(stringify(group), 'group.yml', folder)
  saved(JSON.stringify(set), 'app/set.json', folder)
  saved('a: b: c', 'README.md', folder)
  expect(essence(await read(folder))).toEqual(essence(groupsOf(text)))
})

test('every example with a StatefulSet and a ConsumerGroup is accepted', async () => {
  const examples = readdirSync('examples').filter((name) => readdirSync(`examples/${name}`).includes('Dockerfile'))
  expect(examples.length).toBeGreaterThanOrEqual(3)
  for (const name of examples) expect(await read(`examples/${name}/manifests.yaml`)).toHaveLength(1)
})

test.for([
  ['mode: Proxy', 'mode: proxy', /^in.yaml:9: ConsumerGroup\/kafkajs-consumer: spec.mode: must be Env or Proxy$/],
  ['mode: Proxy', 'mdoe: Proxy', /:9: .*spec.mdoe: is not a field here: .*mode/],
  ['mode: Proxy', 'patience: 30', /spec.patience: must be text.*unit/],
  ['mode: Proxy', 'sessionTimeout: {max: 30s}', /spec.sessionTimeout: needs min <= initial <= max/],
  ['mode: Proxy', 'containers: [worker]', /spec.containers: No container/],
  ['v1alpha1', 'v1', /apiVersion: must be seatkeeper.dev\/v1alpha1/],
  ['replicas: 6', 'replica: 6', /StatefulSet\/kafkajs-consumer: spec.replica: is not a field/],
  ['replicas: 6', 'replicas: 2001', /more than 2000 pods/],
  ['enabled: "true"', 'enabled: true', /labels.*enabled.*: must be text.*quotes/],
  ['seatkeeper.dev/enabled', 'enabled', /spec.template.metadata.labels: .*Add the label/],
  ['kind: StatefulSet', 'kind: Deployment', /spec.statefulSets\[0\]: .* is a Deployment/],
  ['- kafkajs-consumer', '- other', /no StatefulSet other in the namespace default/],
  ['replicas: 6', 'replicas: "6"', /spec.replicas: must be a number, not "6": remove the quotes$/],
  ['apiVersion', '```yaml\napiVersion', /Remove the lines with ```/],
  ['mode: Proxy', 'mode:\u00a0Proxy', /no-break spaces/],
  ['---\n', '', /two kinds. Put a line with ---/],
  ['replicas: 6', 'replicas: {{ .Values.replicas }}\n  {{- end }}', /helm template/],
])('%j written as %j is refused with its place and fix', ([right, wrong, message]) => {
  expect(() => groupsOf(text.replace(right, wrong))).toThrow(message)
})

test('of two resources for one group the younger is refused', () => {
  const twin = { ...group, metadata: { name: 'twin' } }
  expect(() => groupsOf([group, set, twin])).toThrow(/ConsumerGroup\/twin: spec: The older ConsumerGroup/)
})

test('input that is too large, too deep or expands without bound is refused', async () => {
  const levels = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]`)
  expect(() => groupsOf(`a0: &a0 [x]\n${levels.join('\n')}`)).toThrow('cannot be expanded')
  expect(() => groupsOf('&a {kind: List, items: [*a, *a]}')).toThrow('in.yaml')
  expect(() => groupsOf('['.repeat(100_000))).toThrow('nested too deeply')
  expect(() => groupsOf(`a: &a ${'x'.repeat(100_000)}\nb: [${'*a,'.repeat(1000)}]`)).toThrow('cannot be expanded')
  await expect(read(saved('#'.repeat(9 * 2 ** 20)))).rejects.toThrow('larger than 8 MiB')
  expect(() => ask(objectsWith({ set: { replicas: 2000 } }), { restartTimes: [3_600_000] })).toThrow('too long')
})

const live = {
  ...group,
  metadata: { ...group.metadata, namespace: 'shop', uid: 'u', creationTimestamp: '2030-01-01T00:00:00Z' },
  status: {
    sessionTimeoutMs: 65_000,
    sizing: { samplesMs: [8000, 41_000] },
    group: { partitions: 9, assignor: 'RoundRobinAssigner' },
    seats: [0, 1, 2].map((ordinal) => ({ pod: `kafkajs-consumer-${ordinal}`, state: 'Seated' })),
  },
}

test('a live resource alone gives pods, partitions, assignor and restart times, and options override them', () => {
  const learnt = { partitions: 9, assignor: 'round-robin', restartTimesMs: [8000, 41_000], sets: [{ replicas: 3 }] }
  expect(ask(stringify(live))).toMatchObject(learnt)
  expect(ask(stringify(live), { restartTimes: [5000] }).restartTimesMs).toEqual([5000])
})

test('the spec in Git is forecast with the status from the cluster', () => {
  const question = ask([live, ...objectsWith({ spec: { patience: '7s' } })])
  expect(question).toMatchObject({ partitions: 9, resource: { spec: { patience: '7s' } }, sets: [{ replicas: 6 }] })
})

test("an autoscaler's least replicas count, and its range is a trap under OrderedReady", () => {
  const scaleTargetRef = { kind: 'StatefulSet', name: set.metadata.name }
  const scaler = { kind: 'HorizontalPodAutoscaler', spec: { scaleTargetRef, minReplicas: 4, maxReplicas: 20 } }
  const [{ workloads }] = groupsOf([scaler, ...objectsWith({ set: { replicas: null, podManagementPolicy: null } })])
  expect(workloads).toMatchObject([{ set: { replicas: 4 }, warnings: [{ reason: 'OrderedAutoscaling' }] }])
})

const simulate = (input, ...options) => execaNode(cli, ['simulate', '-f', '-', ...options], { input, reject: false })

test('the command exits with 0 for a quiet rollout, 1 for bad input and 2 for a rollout that rebalances', async () => {
  const passed = await simulate(text)
  expect(passed).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/Seatkeeper +0 +0 +120.0 +10s[\s\S]*Passed/),
  })
  const refused = await simulate(text.replace('mode:', '"\\e[2J":'))
  expect(refused).toMatchObject({ exitCode: 1, stdout: '', stderr: expect.stringMatching(/^<stdin>:9: /) })
  expect(refused.stderr).not.toContain('\x1b')
  const failed = await simulate(text.replace('mode: Proxy', 'suspend: true'), '--restart-times', '8s,2m', '-o', 'json')
  expect(failed.exitCode).toBe(2)
  expect(JSON.parse(failed.stdout)).toMatchObject({
    passed: false,
    groups: [{ failure: expect.stringContaining('2m') }],
  })
})
