import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest'
import * as apis from '../../../protocol/apis/index.ts'
import { assignment, subscription } from '../../../protocol/consumer-protocol.ts'
import { ErrorCode } from '../../../protocol/error-codes.ts'
import { chooseSlot, slotOf } from '../../../sidecar/groups/choose-slot.ts'
import { bareSidecar, uuid } from './bare-conversation.ts'

type Sidecar = ReturnType<typeof bareSidecar>
const join = { groupId: 'g', sessionTimeoutMs: 10_000 }
const member = { groupId: 'g', memberId: `pod-${uuid}` }

/** A new connection whose first join has got past the choice of a slot. */
async function joining(sidecar: Sidecar, request = join, version = 5) {
  const link = sidecar.connect()
  await link.send(apis.joinGroup, version, request)
  await link.serve(apis.describeGroups, {})
  return link
}

async function joined(sidecar: Sidecar) {
  const link = await joining(sidecar)
  await link.serve(apis.joinGroup, { memberId: member.memberId })
  link.atApp.length = 0
  return link
}

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] }))
afterEach(() => void vi.useRealTimers())

describe('joining', () => {
  test.each([
    [10_000, 45_000],
    [90_000, 90_000],
  ])('a timeout of %d ms reaches the broker as %d ms', async (sessionTimeoutMs, expected) => {
    const link = await joining(bareSidecar(), { ...join, sessionTimeoutMs }, 0)
    expect(await link.serve(apis.joinGroup, { generationId: 3 })).toMatchObject({
      version: 5,
      groupInstanceId: 'pod',
      sessionTimeoutMs: expected,
      rebalanceTimeoutMs: sessionTimeoutMs,
    })
    expect(link.receive(apis.joinGroup, 0).generationId).toBe(3)
  })

  test.each([
    [2999, ''],
    [3000, member.memberId],
  ])('a leader that joins again %d ms after its return goes on with the member id "%s"', async (ms, memberId) => {
    const metadata = subscription.encode(0, { topics: ['t'] })
    const request = { ...join, protocols: [{ name: 'range', metadata }] }
    const described = { groups: [{ members: [{ memberId: 'old', groupInstanceId: 'pod', memberMetadata: metadata }] }] }
    const link = bareSidecar().connect()
    await link.send(apis.joinGroup, 9, request)
    await link.serve(apis.describeGroups, described)
    await link.serve(apis.joinGroup, { ...member, leader: member.memberId, protocolName: 'range' })
    vi.advanceTimersByTime(ms)
    await link.send(apis.joinGroup, 9, { ...request, ...member })
    if (memberId === '') {
      await link.serve(apis.describeGroups, described)
      await link.serve(apis.heartbeat, { errorCode: ErrorCode.ILLEGAL_GENERATION })
    }
    expect((await link.serve(apis.joinGroup, {})).memberId).toBe(memberId)
  })

  const moved = { errorCode: ErrorCode.NOT_COORDINATOR }
  test.for([
    ['a heartbeat', apis.heartbeat, 3, moved],
    ['a fetch of offsets', apis.offsetFetch, 4, moved],
    ['a commit', apis.offsetCommit, 5, { topics: [{ partitions: [moved] }] }],
  ] as const)(
    'a join that only follows a move, as heard by %s, goes on as a return, which rebalances nothing',
    async ([, api, version, answer]) => {
      const sidecar = bareSidecar()
      const old = await joined(sidecar)
      await old.send(api, version, member)
      await old.serve(api, answer)
      const link = await joining(sidecar, { ...join, ...member })
      await link.serve(apis.heartbeat, { errorCode: ErrorCode.ILLEGAL_GENERATION })
      expect(await link.serve(apis.joinGroup, {})).toMatchObject({ memberId: '', groupInstanceId: 'pod' })
    },
  )

  test('each connected consumer takes the next slot', async () => {
    const sidecar = bareSidecar()
    for (const id of ['pod', 'pod-1', 'pod-2']) {
      expect((await (await joining(sidecar)).serve(apis.joinGroup, {})).groupInstanceId).toBe(id)
    }
  })

  test('a join that went to the wrong broker leaves its slot for the next try', async () => {
    const sidecar = bareSidecar()
    await (await joining(sidecar)).serve(apis.joinGroup, { errorCode: ErrorCode.NOT_COORDINATOR })
    expect((await (await joining(sidecar)).serve(apis.joinGroup, {})).groupInstanceId).toBe('pod')
  })

  test('a join whose response was lost does not make the next one look fenced', async () => {
    const sidecar = bareSidecar()
    ;(await joined(sidecar)).conversation.close()
    const lost = await joining(sidecar)
    await lost.serve(apis.heartbeat, { errorCode: ErrorCode.ILLEGAL_GENERATION })
    lost.conversation.close()
    expect((await (await joining(sidecar)).serve(apis.joinGroup, {})).groupInstanceId).toBe('pod')
  })

  test.each([
    [ErrorCode.FENCED_INSTANCE_ID, ErrorCode.FENCED_INSTANCE_ID],
    [ErrorCode.NOT_COORDINATOR, ErrorCode.NOT_COORDINATOR],
    [ErrorCode.NONE, ErrorCode.COORDINATOR_LOAD_IN_PROGRESS],
  ])('when the check for fencing gets error %d, the join is answered with %d', async (errorCode, expected) => {
    const link = await joined(bareSidecar())
    await link.send(apis.joinGroup, 5, join)
    await link.serve(apis.describeGroups, {})
    expect(await link.serve(apis.heartbeat, { errorCode })).toMatchObject({ ...member, generationId: -1 })
    expect([link.receive(apis.joinGroup, 5).errorCode, link.atBroker]).toEqual([expected, []])
  })

  test('a consumer that was fenced in its first join is checked before its second', async () => {
    const sidecar = bareSidecar()
    await (await joining(sidecar)).serve(apis.joinGroup, { errorCode: ErrorCode.FENCED_INSTANCE_ID })
    const again = await joining(sidecar)
    await again.serve(apis.heartbeat, { errorCode: ErrorCode.FENCED_INSTANCE_ID })
    expect(again.receive(apis.joinGroup, 5).errorCode).toBe(ErrorCode.FENCED_INSTANCE_ID)
  })

  test("a replaced process takes none of its successor's other slots", async () => {
    const sidecar = bareSidecar()
    ;(await joined(sidecar)).conversation.close()
    const again = sidecar.connect()
    await again.send(apis.joinGroup, 5, join)
    const members = [
      { groupInstanceId: 'pod', memberId: 'successor', clientId: 'other' },
      { groupInstanceId: 'pod-1', memberId: 'its-second', clientId: 'app' },
    ]
    await again.serve(apis.describeGroups, { groups: [{ members }] })
    await again.serve(apis.heartbeat, { errorCode: ErrorCode.FENCED_INSTANCE_ID })
    expect([again.receive(apis.joinGroup, 5).errorCode, again.atBroker]).toEqual([ErrorCode.FENCED_INSTANCE_ID, []])
  })

  test('a consumer whose slot a neighbour took goes unstamped, so that it starts over and is not fenced', async () => {
    const sidecar = bareSidecar()
    ;(await joined(sidecar)).conversation.close()
    const neighbour = await joining(sidecar)
    await neighbour.serve(apis.heartbeat, { errorCode: ErrorCode.ILLEGAL_GENERATION })
    const returning = sidecar.connect()
    await returning.send(apis.heartbeat, 3, { ...member, groupInstanceId: 'its-own' })
    expect((await returning.serve(apis.heartbeat, {})).groupInstanceId).toBeNull()
  })

  test('with a broker from before static membership, consumers stay dynamic and the log says why', async () => {
    const sidecar = bareSidecar()
    const link = sidecar.connect()
    await link.send(apis.apiVersions, 0, {})
    await link.serve(apis.apiVersions, { apiKeys: [{ apiKey: apis.joinGroup.key, maxVersion: 4 }] })
    await link.send(apis.joinGroup, 4, join)
    expect(await link.serve(apis.joinGroup, {})).toMatchObject({ version: 4, sessionTimeoutMs: 10_000 })
    expect(sidecar.problems).toEqual([expect.stringContaining('Kafka 2.4')])
  })
})

describe('returning to a seat', () => {
  const subscribed = (topics: string[], ownedPartitions = [] as any[]) =>
    subscription.encode(1, { topics, ownedPartitions })
  const joinFor = (...terms: Parameters<typeof subscribed>) => ({
    ...join,
    protocolType: 'consumer',
    protocols: [{ name: 'range', metadata: subscribed(...terms) }],
  })
  const assigned = (topic: string) => assignment.encode(0, { assignedPartitions: [{ topic, partitions: [0] }] })
  const keysAt = ({ atBroker }: { atBroker: Buffer[] }) => atBroker.map((payload) => payload.readInt16BE())

  /** With no `before`, the group is rebalancing, and Kafka shows no subscription. */
  async function returning(topics: string[], before?: string[], memberId = '') {
    const link = bareSidecar().connect()
    await link.send(apis.joinGroup, 9, { ...joinFor(topics), memberId })
    const last = { groupInstanceId: 'pod', memberId: 'last', memberMetadata: before && subscribed(before) }
    await link.serve(apis.describeGroups, { groups: [{ members: [last] }] })
    return link
  }

  test('the same topics in another order keep it', async () => {
    expect(keysAt(await returning(['b', 'a'], ['a', 'b']))).toEqual([apis.joinGroup.key])
  })

  test.each([[['b']], [['a']], [['a', 'b', 'c']]])('a change from a and b to %j gives it up first', async (topics) => {
    const link = await returning(topics, ['a', 'b'])
    expect((await link.serve(apis.leaveGroup, {})).members).toMatchObject([
      { memberId: 'last', groupInstanceId: 'pod' },
    ])
    expect(keysAt(link)).toEqual([apis.joinGroup.key])
  })

  test.each([
    [{ errorCode: ErrorCode.NOT_COORDINATOR }, ErrorCode.NOT_COORDINATOR],
    [{ members: [{ errorCode: ErrorCode.FENCED_INSTANCE_ID }] }, ErrorCode.COORDINATOR_LOAD_IN_PROGRESS],
  ])('if that is answered with %j, the client has to try again', async (answer, expected) => {
    const link = await returning(['b'], ['a'])
    await link.serve(apis.leaveGroup, answer)
    expect([link.receive(apis.joinGroup, 9).errorCode, link.atBroker]).toEqual([expected, []])
  })

  test.each([
    ['b', ErrorCode.NONE, assigned('b'), []],
    ['a', ErrorCode.REBALANCE_IN_PROGRESS, Buffer.alloc(0), [apis.leaveGroup.key]],
  ])('where the old subscription was hidden, a reader of b that inherits %s hears %d', async (topic, ...expected) => {
    const link = await returning(['b'])
    await link.serve(apis.joinGroup, { memberId: member.memberId })
    link.atApp.length = 0
    await link.send(apis.syncGroup, 3, member)
    await link.serve(apis.syncGroup, { assignment: assigned(topic) })
    const synced = link.receive(apis.syncGroup, 3)
    expect([synced.errorCode, synced.assignment, keysAt(link)]).toEqual(expected)
  })

  test.each([
    ['cooperative-sticky', false],
    ['stream', true],
  ])('a leader with the assignor %s is told to skip it: %s', async (protocolName, expected) => {
    const link = await returning(['a'], ['a'])
    await link.serve(apis.joinGroup, { protocolName, skipAssignment: true })
    expect(link.receive(apis.joinGroup, 9).skipAssignment).toBe(expected)
  })

  test("a member that joins again because of the sidecar's restart returns as a new process would", async () => {
    const link = await returning(['a'], ['a'], member.memberId)
    await link.serve(apis.heartbeat, { errorCode: ErrorCode.ILLEGAL_GENERATION })
    expect(await link.serve(apis.joinGroup, {})).toMatchObject({ memberId: '', groupInstanceId: 'pod' })
  })

  test.each([
    ['has had a heartbeat answered', true, []],
    ['still owns partitions', false, [{ topic: 'a', partitions: [0] }]],
  ])('one that %s means its join', async (_, beats, owned) => {
    const link = bareSidecar().connect()
    if (beats) await link.send(apis.heartbeat, 3, member).then(() => link.serve(apis.heartbeat, {}))
    await link.send(apis.joinGroup, 9, { ...joinFor(['a'], owned), ...member })
    expect(await link.serve(apis.joinGroup, {})).toMatchObject(member)
  })
})

test.each([
  [0, ''],
  [10_000, member.memberId],
])(
  "%d ms after the sidecar's restart, Java's join for changed metadata goes with the id '%s'",
  async (ms, memberId) => {
    const link = bareSidecar().connect()
    await link.send(apis.heartbeat, 3, member)
    await link.serve(apis.heartbeat, {})
    vi.advanceTimersByTime(ms)
    await link.send(apis.joinGroup, 9, { ...join, ...member, reason: 'cached metadata has changed' })
    if (memberId === '') {
      await link.serve(apis.describeGroups, {})
      await link.serve(apis.heartbeat, { errorCode: ErrorCode.ILLEGAL_GENERATION })
    }
    expect((await link.serve(apis.joinGroup, {})).memberId).toBe(memberId)
  },
)

test("after the sidecar's restart, a KIP-848 newcomer that asked for a running neighbour's slot moves on", async () => {
  const sidecar = bareSidecar()
  const [newcomer, neighbour] = [sidecar.connect(), sidecar.connect()]
  async function beat(link: typeof newcomer, memberId: string, memberEpoch: number, errorCode = 0) {
    await link.send(apis.consumerGroupHeartbeat, 1, { groupId: 'g', memberId, memberEpoch })
    await link.serve(apis.consumerGroupDescribe, {
      groups: [{ members: [{ memberId: 'neighbour', instanceId: 'pod' }] }],
    })
    return (await link.serve(apis.consumerGroupHeartbeat, { errorCode })).instanceId
  }
  expect([
    await beat(newcomer, 'newcomer', 0, ErrorCode.UNRELEASED_INSTANCE_ID),
    await beat(neighbour, 'neighbour', 5),
    await beat(newcomer, 'newcomer', 0),
  ]).toEqual(['pod', 'pod', 'pod-1'])
})

test.each<[string, (link: Awaited<ReturnType<typeof joined>>) => unknown]>([
  ['Connected', () => {}],
  ['Disconnected', (link) => link.conversation.close()],
  ['Left', (link) => link.send(apis.leaveGroup, 1, member).then(() => link.conversation.close())],
  ['Fenced', (link) => link.send(apis.heartbeat, 3, member).then(() => link.serve(apis.heartbeat, { errorCode: 82 }))],
])('a slot is reported as %s', async (state, happen) => {
  const sidecar = bareSidecar()
  await happen(await joined(sidecar))
  expect(sidecar.reports.at(-1)).toEqual([{ ...member, instanceId: 'pod', state }])
})

describe('committing', () => {
  test.each([
    ['an old commit is raised', apis.offsetCommit, 5, member, 7, 'pod'],
    ['one with a retention time is not', apis.offsetCommit, 2, { ...member, retentionTimeMs: 9n }, 2, null],
    ["an admin client's is not", apis.offsetCommit, 5, { groupId: 'g' }, 5, null],
    ["a transaction's is stamped", apis.txnOffsetCommit, 3, { ...member, transactionalId: 't' }, 3, 'pod'],
  ] as const)('%s', async (_, api, sent, body, version, groupInstanceId) => {
    const sidecar = bareSidecar()
    await joined(sidecar)
    const link = sidecar.connect()
    await link.send(api, sent, body)
    expect(await link.serve(api, {})).toMatchObject({ ...body, version, groupInstanceId })
  })
})

describe('leaving', () => {
  async function left() {
    const sidecar = bareSidecar()
    const link = await joined(sidecar)
    await link.send(apis.leaveGroup, 1, member)
    expect([link.receive(apis.leaveGroup, 1).errorCode, link.atBroker]).toEqual([0, []])
    return { sidecar, link }
  }
  const leavesAt = ({ atBroker }: { atBroker: Buffer[] }) =>
    atBroker.filter((payload) => payload.readInt16BE() === apis.leaveGroup.key)

  test('a leave is answered at once, sent on after the grace, and not answered twice', async () => {
    const { link } = await left()
    vi.advanceTimersByTime(5000)
    const { members } = await link.serve(apis.leaveGroup, {})
    expect([members, link.atApp]).toMatchObject([[{ memberId: member.memberId, groupInstanceId: 'pod' }], []])
  })

  test.each<[string, (state: Awaited<ReturnType<typeof left>>) => unknown]>([
    ['the pod is terminating', ({ sidecar }) => Object.assign(sidecar.pod, { terminating: true })],
    ['the connection closes', ({ link }) => link.conversation.close()],
    ['the consumer rejoins', ({ link }) => link.send(apis.joinGroup, 5, { ...join, ...member })],
    ['a new consumer takes the slot', ({ sidecar }) => joining(sidecar)],
  ])('it is dropped if %s', async (_, happen) => {
    const state = await left()
    await happen(state)
    vi.advanceTimersByTime(60_000)
    expect(leavesAt(state.link)).toEqual([])
  })

  test('it waits for the end of an authentication', async () => {
    const { link } = await left()
    await link.send(apis.saslHandshake, 1, { mechanism: 'PLAIN' })
    vi.advanceTimersByTime(5000)
    await link.send(apis.saslAuthenticate, 1, {})
    await link.send(apis.listGroups, 0, {})
    expect(link.atBroker.map((payload) => payload.readInt16BE())).toEqual([17, 36, 13, 16])
  })

  test("an admin client's removal by instance id goes through", async () => {
    const link = await joined(bareSidecar())
    await link.send(apis.leaveGroup, 3, { groupId: 'g', members: [{ groupInstanceId: 'pod' }] })
    expect(leavesAt(link)).toHaveLength(1)
  })
})

describe('choosing a slot', () => {
  const seat = (slot: number, topics: string[], clientId = 'app') => ({ slot, topics, clientId, memberId: '' })

  test.each([
    ['the same topics', [seat(0, ['a', 'b']), seat(1, ['a'])], 1],
    ['the most topics in common', [seat(0, ['x']), seat(1, ['a', 'b', 'c']), seat(2, ['a', 'b'])], 2],
    ['the same client id, among equals', [seat(0, ['a'], 'other'), seat(1, ['a'])], 1],
    ['any waiting seat before a new one', [seat(3, ['x'])], 3],
    ['no seat that is in use', [seat(9, ['a'])], 0],
  ])('it takes %s', (_, occupants, expected) => {
    expect(chooseSlot({ topics: ['a'], clientId: 'app' }, occupants, (slot) => slot !== 9)).toBe(expected)
  })

  test("another pod's id is no slot of this one", () => {
    const ids = ['app-1', 'app-1-2', 'app-10', 'app-1-0', 'app-1-2-3', 'app', null]
    expect(ids.map((id) => slotOf('app-1', id))).toEqual([0, 2, ...Array(5).fill(undefined)])
  })
})

test("after the sidecar's restart, a member whose id is not of Kafka's form is looked up once, and keeps its seat", async () => {
  const link = bareSidecar().connect()
  const beat = { groupId: 'g', memberId: 'hub:c:g:I:pod-1-0123abcd' }
  await link.send(apis.heartbeat, 3, beat)
  await link.serve(apis.describeGroups, {
    groups: [{ members: [{ memberId: beat.memberId, groupInstanceId: 'pod-1' }] }],
  })
  expect((await link.serve(apis.heartbeat, {})).groupInstanceId).toBe('pod-1')
  await link.send(apis.heartbeat, 3, beat)
  expect((await link.serve(apis.heartbeat, {})).groupInstanceId).toBe('pod-1')
})
