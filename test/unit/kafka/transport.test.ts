import fc from 'fast-check'
import { describe, expect, test, vi } from 'vitest'
import { KafkaFailure } from '../../../kafka/cluster-api.ts'
import { ErrorCode } from '../../../protocol/error-codes.ts'
import { frame } from '../../../protocol/frames.ts'
import { clusterAt, listen, never, scriptedBroker } from './scripted-broker.ts'

vi.setConfig({ testTimeout: 60_000 })
const member = { memberId: 'a-1', instanceId: 'a' }
const failure = (reason: string, message: RegExp) => ({ reason, message: expect.stringMatching(message) })

describe('calls', () => {
  test('to a server that never answers end at the deadline', async () => {
    const { address } = await listen(() => {})
    const call = clusterAt([address], { requestMs: 100, callMs: 300 }).describe('g')
    await expect(call).rejects.toMatchObject(failure('BrokerUnreachable', /no answer in time/))
  })

  test('pass over a silent bootstrap server', async () => {
    const servers = [await listen(() => {}), await scriptedBroker()]
    expect(
      await clusterAt(
        servers.map(({ address }) => address),
        { requestMs: 500 },
      ).clusterId(),
    ).toBe('scripted')
  })

  test('leave a connection that has gone silent for a new one', async () => {
    const broker = await scriptedBroker({ heartbeat: vi.fn().mockImplementationOnce(never) })
    expect(await clusterAt([broker.address], { requestMs: 500 }).heartbeat('g', member, 1)).toBe('done')
    expect(broker.sent('apiVersions').length).toBeGreaterThan(1)
  })

  test('wait for a coordinator that is loading, and follow one that has moved', async () => {
    const next = await scriptedBroker({ heartbeat: () => ({ errorCode: ErrorCode.FENCED_INSTANCE_ID }) })
    const first = await scriptedBroker({
      heartbeat: vi
        .fn()
        .mockReturnValueOnce({ errorCode: ErrorCode.COORDINATOR_LOAD_IN_PROGRESS })
        .mockImplementation(() => {
          first.script.findCoordinator = () => ({ coordinators: [next] })
          return { errorCode: ErrorCode.NOT_COORDINATOR }
        }),
    })
    expect(await clusterAt([first.address]).heartbeat('g', member, 1)).toBe('replaced')
  })

  test('that hang hold up no heartbeat, and take few connections', async () => {
    const broker = await scriptedBroker({ leaveGroup: never })
    const cluster = clusterAt([broker.address])
    await cluster.heartbeat('g', member, 1)
    const hanging = Promise.allSettled(Array.from({ length: 50 }, () => cluster.remove('g', [member], 'test')))
    await vi.waitFor(() => expect(broker.sent('leaveGroup')).toHaveLength(3), 15_000)
    expect(await cluster.heartbeat('g', member, 1)).toBe('done')
    expect(broker.sent('apiVersions')).toHaveLength(4)
    await cluster.close()
    expect(new Set((await hanging).map(({ status }) => status))).toEqual(new Set(['rejected']))
  })

  test('send nothing once the cluster is closed', async () => {
    const broker = await scriptedBroker()
    const cluster = clusterAt([broker.address])
    const underWay = cluster.remove('g', [member], 'test')
    await cluster.close()
    await expect(underWay).rejects.toBeInstanceOf(KafkaFailure)
    await expect(cluster.remove('g', [member], 'test')).rejects.toBeInstanceOf(KafkaFailure)
    expect(broker.sent('leaveGroup')).toEqual([])
  })

  test('to describe share requests of up to 100 groups, and fail one by one', async () => {
    const broker = await scriptedBroker()
    const cluster = clusterAt([broker.address])
    const groupIds = Array.from({ length: 150 }, (_, index) => `g${index}`)
    await Promise.all(groupIds.map((groupId) => cluster.describe(groupId)))
    const before = broker.sent('describeGroups').length
    broker.script.describeGroups = ({ groups }) => ({
      groups: groups.map((groupId) => ({
        groupId,
        errorCode: groupId === 'g7' ? ErrorCode.GROUP_AUTHORIZATION_FAILED : 0,
      })),
    })
    const results = await Promise.allSettled(groupIds.map((groupId) => cluster.describe(groupId)))
    expect(
      broker
        .sent('describeGroups')
        .slice(before)
        .map(({ groups }) => groups.length)
        .sort(),
    ).toEqual([100, 50])
    expect(results.filter(({ status }) => status === 'rejected')).toMatchObject([
      { reason: failure('AclMissing', /group g7/) },
    ])
  })

  test('to count partitions share one request, and a hidden topic fails only those who asked for it', async () => {
    const broker = await scriptedBroker({
      metadata: ({ topics }) => ({
        topics: topics.map(({ name }) => ({
          name,
          errorCode: name === 'hidden' ? ErrorCode.TOPIC_AUTHORIZATION_FAILED : 0,
          partitions: [{}, {}],
        })),
      }),
    })
    const cluster = clusterAt([broker.address])
    const asked = [['a'], ['a', 'b'], ['b', 'hidden']].map((topics) => cluster.partitionCounts(topics))
    expect(await Promise.allSettled(asked)).toEqual([
      { status: 'fulfilled', value: { a: 2 } },
      { status: 'fulfilled', value: { a: 2, b: 2 } },
      { status: 'rejected', reason: expect.objectContaining(failure('AclMissing', /topic hidden/)) },
    ])
    expect(broker.sent('metadata')).toHaveLength(1)
  })

  test('never take a group that changes protocol between two requests for a missing one', async () => {
    const broker = await scriptedBroker({
      describeGroups: ({ groups: [groupId] }) => {
        broker.script.consumerGroupDescribe = () => ({ groups: [{ groupId, groupState: 'Stable' }] })
        return { groups: [{ groupId, errorCode: ErrorCode.GROUP_ID_NOT_FOUND }] }
      },
      listGroups: () => ({ groups: [{ groupId: 'g', protocolType: 'consumer' }] }),
    })
    expect((await clusterAt([broker.address]).describe('g')).protocol).toBe('Consumer')
  })

  test('show a member whose subscription cannot be read', async () => {
    const members = [{ memberId: 'odd', memberMetadata: Buffer.of(1), memberAssignment: Buffer.of(0, 0, 9) }]
    const broker = await scriptedBroker({
      describeGroups: () => ({ groups: [{ groupId: 'g', protocolType: 'consumer', members }] }),
    })
    expect((await clusterAt([broker.address]).describe('g')).members).toEqual([
      { memberId: 'odd', clientId: '', host: '', topics: [], assignment: {} },
    ])
  })
})

describe('an address that is no broker', () => {
  test('is refused if it is not HOST:PORT', async () => {
    const { address, host, port } = await scriptedBroker()
    for (const malformed of [`PLAINTEXT://${address}`, `${address}/`, `${host}:${port + 65_536}`]) {
      await expect(clusterAt([malformed]).clusterId()).rejects.toMatchObject(failure('BrokerUnreachable', /HOST:PORT/))
    }
  })

  test('is named as such, and its answer is not quoted', async () => {
    const { address } = await listen((socket) => socket.end('HTTP/1.1 400 Bad Request\r\n\r\n'))
    await expect(clusterAt([address]).clusterId()).rejects.toMatchObject({
      message: `The answer from ${address} is not Kafka's protocol. Check the address and port.`,
    })
  })

  test('fails the call, not the process, whatever it answers', async () => {
    let answer: Buffer
    const { address } = await listen((socket) => socket.once('data', () => socket.end(answer)))
    const bytes = fc.uint8Array({ maxLength: 40 }).map((array) => Buffer.from(array))
    const correlated = bytes.map((body) => frame(Buffer.of(0, 0, 0, 1), body))
    const answers = fc.oneof(
      bytes,
      bytes.map((body) => frame(body)),
      correlated,
    )
    const logins = fc.constantFrom(undefined, { mechanism: 'SCRAM-SHA-256', username: 'u', password: 'p' })
    const property = fc.asyncProperty(answers, logins, async (garbage, sasl) => {
      answer = garbage
      await expect(clusterAt([address], { callMs: 30, sasl }).describe('g')).rejects.toBeInstanceOf(KafkaFailure)
    })
    await fc.assert(property, { seed: 1, numRuns: 60 })
  })
})

describe('a SCRAM login', () => {
  const challenge = (nonce: string, iterations = 4096) => `r=${nonce}more,s=c2FsdA==,i=${iterations}`

  async function logIn(first: (nonce: string) => string, username = 'app') {
    const broker = await scriptedBroker({
      saslAuthenticate({ authBytes }) {
        const nonce = /^n,,n=.*,r=(.*)$/.exec(authBytes.toString())?.[1]
        return { authBytes: Buffer.from(nonce ? first(nonce) : 'v=c2lnbmF0dXJl') }
      },
    })
    const sasl = { mechanism: 'SCRAM-SHA-256', username, password: 'p' }
    await expect(clusterAt([broker.address], { sasl }).clusterId()).rejects.toMatchObject(
      failure('AuthenticationFailed', /did not prove/),
    )
    expect(broker.sent('metadata')).toEqual([])
    return broker.sent('saslAuthenticate').map(({ authBytes }) => authBytes.toString())
  }

  test('escapes the user name, and refuses a server that cannot sign with the password', async () => {
    expect(await logIn(challenge, 'CN=a,O=b,C=c')).toEqual([
      expect.stringMatching(/^n,,n=CN=3Da=2CO=3Db=2CC=3Dc,r=\w+$/),
      expect.stringContaining(',p='),
    ])
  })

  test.for<[string, (nonce: string) => string]>([
    ['is malformed', () => 'what'],
    ["has another's nonce", () => challenge('other')],
    ['asks for too few iterations', (nonce) => challenge(nonce, 4095)],
    ['asks for too many iterations', (nonce) => challenge(nonce, 16_385)],
  ])('sends no proof if the challenge %s', async ([, first]) => {
    expect(await logIn(first)).toHaveLength(1)
  })
})

describe('an old broker', () => {
  const old = {
    describeGroups: 3,
    leaveGroup: 2,
    heartbeat: 2,
    syncGroup: 2,
    consumerGroupDescribe: -1,
    consumerGroupHeartbeat: -1,
  }

  test('is sent no request that would lose its instance id, and the failure says what it cannot do', async () => {
    const broker = await scriptedBroker({}, old)
    const cluster = clusterAt([broker.address])
    const cannot = (call: Promise<unknown>, message: RegExp) =>
      expect(call).rejects.toMatchObject(failure('BrokerUnsupported', message))
    await cannot(
      cluster.describe('g'),
      /cannot show members' instance ids.*DescribeGroups v4.*offers v0 to v3.*Kafka 2\.4/,
    )
    await cannot(cluster.remove('g', [member], 'test'), /cannot remove a static member/)
    await cannot(cluster.heartbeat('g', member, 1), /cannot hold/)
    await cannot(cluster.vacate('g', member), /cannot free.*offers none.*Kafka 4\.0/)
    expect([...broker.sent('leaveGroup'), ...broker.sent('heartbeat')]).toEqual([])
  })

  test('has its Dead groups read as missing', async () => {
    const script = { describeGroups: () => ({ groups: [{ groupId: 'g', groupState: 'Dead' }] }) }
    const broker = await scriptedBroker(script, { findCoordinator: 2, describeGroups: 4, consumerGroupDescribe: -1 })
    expect((await clusterAt([broker.address]).describe('g')).protocol).toBe('None')
  })

  test('has no bounds to tell and no group configs', async () => {
    const broker = await scriptedBroker({
      describeConfigs: () => ({ results: [{ errorCode: ErrorCode.INVALID_REQUEST }] }),
    })
    const cluster = clusterAt([broker.address])
    expect(await cluster.timeoutBounds('Classic')).toBeUndefined()
    await expect(cluster.groupTimeout('g')).rejects.toMatchObject(failure('BrokerUnsupported', /no group configs/))
  })
})
