// Nothing here dials a refused address: the check is pure, the resolver a mock, and loopback stands in on the wire.
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { guardedLookup, isRefused } from '../../../kafka/destinations.ts'
import { mskRefusal } from '../../../kafka/msk.ts'
import { startTokenEndpoint } from '../../support/token-endpoint.ts'
import { clusterAt, listen, scriptedBroker } from './scripted-broker.ts'

test.for([
  '169.254.169.254',
  '169.254.170.23',
  '::ffff:169.254.169.254',
  '::ffff:a9fe:a9fe',
  '64:ff9b::a9fe:a9fe',
  'fe80::1',
  'FE80::1%eth0',
  'fd00:ec2::254',
  'fd20:ce::254',
  '168.63.129.16',
  '100.100.100.200',
  '192.0.0.192',
])('%s is refused by default', (ip) => {
  expect(isRefused(ip)).toBe(true)
  expect(() => guardedLookup(ip)).toThrow('allowedAddresses')
})

test.for(['10.0.0.1', '100.64.0.1', '169.253.255.255', '169.255.0.0', '127.0.0.1', 'fd00::1', '2001:db8::1'])(
  '%s is not refused',
  (ip) => expect(isRefused(ip)).toBe(false),
)

test('an allowed range opens no other', () => {
  const allowed = ['169.254.171.0/24']
  expect(['169.254.171.9', '169.254.169.254'].map((ip) => isRefused(ip, { allowed }))).toEqual([false, true])
})

test.for([
  ['169.254.169.254', 'AddressRefused'],
  [[{ address: '10.0.0.1' }, { address: 'fd00:ec2::254' }], 'AddressRefused'],
  [[{ address: '10.0.0.1' }], undefined],
])('a name that resolves to %j gives %s', ([found, reason]) => {
  const done = vi.fn()
  guardedLookup('broker.example', {}, (_name, _options, answer) => answer(null, found as any, 4))(
    'broker.example',
    {},
    done,
  )
  expect(done.mock.calls[0]![0]?.reason).toBe(reason)
})

describe.for(['127.0.0.1', 'localhost'])('with its range refused, %s gets no connection', (host) => {
  const destinations = { refused: ['127.0.0.0/8', '::1/128'] }
  const refusal = { reason: 'AddressRefused' }

  test('as a bootstrap server', async () => {
    const serve = vi.fn()
    const { port } = await listen(serve)
    await expect(clusterAt([`${host}:${port}`], { destinations }).clusterId()).rejects.toMatchObject(refusal)
    expect(serve).not.toHaveBeenCalled()
  })

  test('as a token endpoint', async () => {
    const grant = vi.fn()
    const endpoint = await startTokenEndpoint({ grant })
    onTestFinished(() => void endpoint.close())
    const tokenEndpoint = endpoint.url.replace('127.0.0.1', host)
    const sasl = { mechanism: 'OAUTHBEARER', tokenEndpoint, clientId: 'id', clientSecret: 'secret' }
    await expect(clusterAt(['127.0.0.1:1'], { destinations, sasl }).clusterId()).rejects.toMatchObject(refusal)
    expect(grant).not.toHaveBeenCalled()
  })
})

test('an address that a broker advertises is judged too', async () => {
  const broker = await scriptedBroker({ findCoordinator: () => ({ coordinators: [{ host: '127.0.0.2', port: 1 }] }) })
  const cluster = clusterAt([broker.address], { destinations: { refused: ['127.0.0.2/32'] } })
  await expect(cluster.describe('g')).rejects.toMatchObject({ reason: 'AddressRefused' })
})

describe('an MSK IAM token', () => {
  const msk = 'b-1.orders.abc123.c2.kafka.eu-west-1.amazonaws.com'
  const destinations = { mskHosts: ['.kafka.example.com', 'nlb.example.com'] }

  test.for([
    msk,
    'boot-abc.c1.kafka-serverless.us-gov-west-1.amazonaws.com',
    'b-1.orders.abc123.c2.kafka.cn-north-1.amazonaws.com.cn',
    'b-1.kafka.example.com',
    'nlb.example.com',
  ])('may go to %s', (host) => expect(mskRefusal(host, { tls: {}, destinations })).toBeUndefined())

  test.for([
    `${msk}.example.org`,
    'mine.kafka.s3.amazonaws.com',
    'mine.kafka.s3-us-west-2.amazonaws.com',
    'kafka-1234.elb.eu-west-1.amazonaws.com',
    'ec2-3-4-5-6.eu-west-1.compute.amazonaws.com',
    'mykafka.example.com',
    'my.nlb.example.com',
    '10.0.0.1',
  ])('may not go to %s', (host) => expect(mskRefusal(host, { tls: {}, destinations })?.message).toContain('mskHosts'))

  test("needs TLS, and for Amazon's names a public CA", () => {
    expect(mskRefusal(msk, {})?.message).toContain('TLS')
    expect(mskRefusal(msk, { tls: { ca: 'mine' } })?.message).toContain('public CA')
  })
})
