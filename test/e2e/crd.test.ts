import fc from 'fast-check'
import { expect, test } from 'vitest'
import { apiVersion, specSchema } from '../../seats/model/resource.ts'
import { call, kube, pathOf, Refusal } from './harness/kube.ts'

const LEAST = { groupId: 'payments', statefulSets: ['payments'], kafka: { bootstrapServers: ['kafka:9092'] } }

const resourceOf = (spec: unknown, name = 'payments') => ({
  apiVersion,
  kind: 'ConsumerGroup',
  metadata: { name, namespace: 'default' },
  spec,
})

const tryOut = (spec: unknown, name?: string) => kube.create(resourceOf(spec, name), { dryRun: true })

/** The spec as each side completes it, or `refused`. */
async function expectAgreement(change: object) {
  const spec = { ...LEAST, ...change }
  const byServer = await tryOut(spec).then(
    (created) => created.spec,
    (error) => (error instanceof Refusal && [400, 422].includes(error.status) ? 'refused' : Promise.reject(error)),
  )
  expect(byServer).toEqual(specSchema.safeParse(spec).data ?? 'refused')
  return byServer
}

const withKafka = (more: object) => ({ kafka: { ...LEAST.kafka, ...more } })
const withOAuth = (extensions: object) =>
  withKafka({ secretName: 's', sasl: { mechanism: 'OAUTHBEARER', tokenEndpoint: 'https://login.example', extensions } })

test('the API server fills in the documented defaults', async () => {
  expect(await expectAgreement({})).toMatchObject({
    mode: 'Env',
    protocol: 'Classic',
    sessionTimeout: { initial: '60s', min: '45s', max: '5m' },
    hold: { enabled: true, max: '5m' },
    patience: '30s',
    readinessGate: { enabled: true, deadline: '5m' },
    suspend: false,
  })
})

test.for([
  { sessionTimeout: { min: '10s' } },
  { sessionTimeout: { initial: '1m30s', min: '90s', max: '1.5m' } },
  { patience: '1000ms' },
  { hold: { max: '1h' } },
  { instanceIdTemplate: '{pod}', statefulSets: ['a', 'b'] },
  { kafka: { secretName: 'binding' } },
  { sidecar: { resources: { requests: { cpu: 1 }, limits: { cpu: '1.5', memory: '1Gi' } }, ports: { kafka: 9092 } } },
  withKafka({ bootstrapServers: ['[::1]:65535'], tls: {} }),
  withKafka({ secretName: 's', sasl: { mechanism: 'OAUTHBEARER', tokenEndpoint: 'https://login.example/token' } }),
  withOAuth({ logicalCluster: 'lkc-1' }),
  withKafka({ sasl: { mechanism: 'AWS_MSK_IAM', roleArn: 'arn:aws:iam::111122223333:role/team/payments' } }),
])('the API server and the schema both accept %j', async (change) => {
  expect(await expectAgreement(change)).not.toBe('refused')
})

test.for<[object, string]>([
  [{ patience: '30' }, 'must be a duration with a unit'],
  [withOAuth({ auth: 'Bearer other' }), 'may not be auth'],
  [withOAuth({ pool: 'a\x01auth=b' }), 'must be printable ASCII'],
  [withKafka({ secretName: 's', sasl: { mechanism: 'AWS_MSK_IAM' } }), 'set roleArn'],
  [{ patience: '999ms' }, 'from 1s to 1h'],
  [{ hold: { max: '61m' } }, 'from 1s to 1h'],
  [{ sessionTimeout: { initial: '10s' } }, 'min <= initial <= max'],
  [{ sessionTimeout: { max: '59s' } }, 'min <= initial <= max'],
  [{ instanceIdTemplate: '{statefulset}' }, 'every pod gets its own id'],
  [{ instanceIdTemplate: '{statefulset}{ordinal}' }, 'needs a separator'],
  [{ instanceIdTemplate: '{pod}.{pod}' }, 'only once'],
  [{ instanceIdTemplate: 'a/{pod}' }, 'spec.instanceIdTemplate'],
  [{ instanceIdTemplate: `${'a'.repeat(178)}{pod}` }, 'shorten it'],
  [{ instanceIdTemplate: '{ordinal}', statefulSets: ['a', 'b'] }, 'with several statefulSets'],
  [{ statefulSets: ['a', 'a'] }, 'Duplicate'],
  [{ statefulSets: [] }, 'spec.statefulSets'],
  [{ mode: 'Sidecar' }, 'spec.mode'],
  [{ spares: 1 }, 'spares needs mode: Proxy'],
  [{ mode: 'Proxy', spares: -1 }, 'spec.spares'],
  [{ mod: 'Proxy' }, 'unknown field'],
  [{ sidecar: { resources: { limits: { memory: '1GB' } } } }, 'spec.sidecar.resources.limits.memory'],
  [{ sidecar: { resources: { limits: { cpu: -1 } } } }, 'spec.sidecar.resources.limits.cpu'],
  [{ sidecar: { ports: { http: 80 } } }, 'spec.sidecar.ports.http'],
  [{ sidecar: { ports: { http: 9092, kafka: 9092 } } }, 'must differ'],
  [{ kafka: {} }, 'set bootstrapServers'],
  [withKafka({ bootstrapServers: ['a:9092,b:9092'] }), 'give each broker a list item of its own'],
  [withKafka({ sasl: { mechanism: 'PLAIN' } }), 'sasl needs secretName'],
  [withKafka({ secretName: 's', sasl: { mechanism: 'OAUTHBEARER' } }), 'set tokenEndpoint'],
])('the API server and the schema both refuse %j', async ([change, message]) => {
  await expectAgreement(change)
  const refusal = await tryOut({ ...LEAST, ...change }).catch((error) => error.message)
  expect(refusal).toContain(message)
  expect(refusal).not.toMatch(/should match|evaluating rule/)
})

test('the API server and the schema agree on random durations and id templates', async () => {
  const joined = (part: fc.Arbitrary<string>, maxLength: number) =>
    fc.array(part, { minLength: 1, maxLength }).map((parts) => parts.join(''))
  const amount = fc.constantFrom('0', '1', '0.5', '1.001', '45', '60', '999', '3600', '9999999', '-1', '')
  const term = fc.tuple(amount, fc.constantFrom('ms', 's', 's', 'm', 'h', 'd')).map((parts) => parts.join(''))
  const words = ['{cluster}', '{namespace}', '{statefulset}', '{ordinal}', '{pod}', '.', '7', '{', 'x'.repeat(50)]
  const change = fc.oneof(
    fc.record({ patience: joined(term, 2) }),
    fc.record({ sessionTimeout: fc.record({ min: term, initial: term, max: term }, { requiredKeys: [] }) }),
    fc.record({ instanceIdTemplate: joined(fc.constantFrom(...words), 5) }),
  )
  const agree = async (one: object) => void (await expectAgreement(one))
  await fc.assert(fc.asyncProperty(change, agree), { seed: 1, numRuns: 300 })
})

test('a name too long for a readiness gate is refused', async () => {
  await tryOut(LEAST, 'a'.repeat(63))
  await expect(tryOut(LEAST, 'a'.repeat(64))).rejects.toThrow('at most 63 characters')
})

test('the group id cannot be changed, and status can be written only through its subresource', async ({
  onTestFinished,
}) => {
  const resource = resourceOf({ ...LEAST, suspend: true }, `crd-${process.pid}`)
  await kube.create(resource)
  onTestFinished(() => kube.delete(resource))

  await expect(kube.patch(resource, { spec: { groupId: 'refunds' } })).rejects.toThrow('cannot be changed')
  expect((await kube.patch(resource, { status: { rebalances: 99 } })).status.rebalances).not.toBe(99)
  expect(await call(`${pathOf(resource)}/status`)).toMatchObject({ kind: 'ConsumerGroup' })
})
