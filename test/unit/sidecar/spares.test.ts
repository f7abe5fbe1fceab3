// A consumer that is parked, takes a seat and lets go, message by message.
import { setImmediate as settle } from 'node:timers/promises'
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest'
import * as apis from '../../../protocol/apis/index.ts'
import { assignment, subscription } from '../../../protocol/consumer-protocol.ts'
import { ErrorCode } from '../../../protocol/error-codes.ts'
import { decodeRequest } from '../../../protocol/messages.ts'
import { bareSidecar, uuid } from './bare-conversation.ts'

const { NONE, REBALANCE_IN_PROGRESS, UNKNOWN_MEMBER_ID, FENCED_INSTANCE_ID, NOT_COORDINATOR } = ErrorCode
const seated = { groupId: 'g', memberId: `seat-${uuid}`, generationId: 7 }
const parked = { groupId: 'g', memberId: 'seatkeeper-parked' }
const partitions = (numbers: number[]) => [{ topic: 't', partitions: numbers }]

function joinOf(assignor: string, { memberId = '', owned = [] as number[], userData = null as Buffer | null } = {}) {
  const metadata = subscription.encode(1, { topics: ['t'], userData, ownedPartitions: partitions(owned) })
  const timeouts = { sessionTimeoutMs: 30_000, rebalanceTimeoutMs: 60_000 }
  return { groupId: 'g', memberId, protocolType: 'consumer', protocols: [{ name: assignor, metadata }], ...timeouts }
}

const fetchOf = (offset: bigint) => ({
  topics: [{ topic: 't', partitions: [0, 1].map((partition) => ({ partition, fetchOffset: offset })) }],
})

async function pass(ms: number) {
  vi.advanceTimersByTime(ms)
  await settle()
}

function sidecarAs(role: 'Home' | 'Spare' = 'Spare', store?) {
  const sidecar = bareSidecar(role, store)
  let epoch = 0
  async function tell(seat: string | null, free?: string[]) {
    sidecar.groups.obey({ groupId: 'g', epoch: ++epoch, role, seat, free })
    await settle()
  }
  return {
    ...sidecar,
    tell,
    standby: () => sidecar.groups.report().standby![0]!,
    slots: () => sidecar.groups.report().slots,
  }
}

const answerProbe = (link, errorCode: number = UNKNOWN_MEMBER_ID) => link.serve(apis.heartbeat, { errorCode })

/** A spare whose consumer waits in a held join. */
async function armed(assignor = 'range', sidecar = sidecarAs()) {
  const link = sidecar.connect()
  await sidecar.tell(null)
  await link.send(apis.joinGroup, 2, joinOf(assignor, parked))
  await answerProbe(link)
  return { ...sidecar, link }
}

async function sync(link, numbers: number[]) {
  await link.send(apis.syncGroup, 3, seated)
  await link.serve(apis.syncGroup, { assignment: assignment.encode(0, { assignedPartitions: partitions(numbers) }) })
  link.atApp.length = 0
}

/** A spare that reads partitions 0 and 1 in `seat`. */
async function covering(assignor = 'range', sidecar = sidecarAs()) {
  const spare = await armed(assignor, sidecar)
  const { link } = spare
  await spare.tell('seat')
  const member = { memberId: 'old', groupInstanceId: 'seat', memberMetadata: subscription.encode(0, { topics: ['t'] }) }
  await link.serve(apis.describeGroups, { groups: [{ members: [member] }] })
  const join = await link.serve(apis.joinGroup, { ...seated, protocolName: assignor })
  await sync(link, [0, 1])
  return { ...spare, join }
}

async function beat(link, errorCode: number = NONE) {
  await link.send(apis.heartbeat, 3, seated)
  if (link.atBroker.length > 0) await link.serve(apis.heartbeat, { errorCode })
  return link.receive(apis.heartbeat, 3).errorCode
}

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] }))
afterEach(() => void vi.useRealTimers())

describe('parking', () => {
  test('a first join is answered soon, with generation 0, another leader and an encoded empty assignment', async () => {
    const link = sidecarAs().connect()
    await link.send(apis.joinGroup, 5, joinOf('range'))
    expect(await answerProbe(link)).toMatchObject({ generationId: -1, groupInstanceId: null })
    await pass(1000)
    const answer = link.receive(apis.joinGroup, 5)
    expect(answer).toMatchObject({ errorCode: NONE, generationId: 0, protocolName: 'range', members: [] })
    expect(answer.leader).not.toBe(answer.memberId)
    await link.send(apis.syncGroup, 3, parked)
    expect(assignment.decode(link.receive(apis.syncGroup, 3).assignment).assignedPartitions).toEqual([])
    await link.send(apis.heartbeat, 3, parked)
    expect(link.receive(apis.heartbeat, 3).errorCode).toBe(REBALANCE_IN_PROGRESS)
    await link.send(apis.leaveGroup, 1, parked)
    expect([link.receive(apis.leaveGroup, 1).errorCode, link.atBroker]).toEqual([NONE, []])
  })

  test("a held join keeps its connection in use, is no longer armed near its end, and ends before the client's timeout", async () => {
    const { link, standby } = await armed('RoundRobinAssigner')
    for (let seconds = 10; seconds <= 50; seconds += 10) {
      await pass(10_000)
      await answerProbe(link)
    }
    expect([link.atApp, standby().parked]).toMatchObject([[], [{ armed: true }]])
    await pass(1000)
    expect([link.atApp, standby().parked]).toMatchObject([[], [{ armed: false }]])
    await pass(4000)
    expect(link.receive(apis.joinGroup, 2).generationId).toBe(0)
  })

  test.each([
    ['the pod is terminating', ({ groups }) => groups.terminate()],
    ['another request waits behind it', ({ link }) => link.send(apis.leaveGroup, 1, parked)],
  ])('a held join is answered once %s', async (_, disturb) => {
    const spare = await armed()
    await disturb(spare)
    await settle()
    expect(spare.link.receive(apis.joinGroup, 2).generationId).toBe(0)
  })

  test('a parked consumer hears that its coordinator has moved', async () => {
    const { link, standby } = await armed()
    await pass(10_000)
    await answerProbe(link, NOT_COORDINATOR)
    expect([link.receive(apis.joinGroup, 2).errorCode, standby().parked]).toEqual([NOT_COORDINATOR, []])
  })

  test("a parked consumer's commit names no seat, so the broker refuses it", async () => {
    const link = sidecarAs().connect()
    await link.send(apis.offsetCommit, 7, parked)
    expect(await link.serve(apis.offsetCommit, {})).toMatchObject({ ...parked, groupInstanceId: null })
  })

  test('Kafka Streams is never parked', async () => {
    const sidecar = sidecarAs()
    const link = sidecar.connect()
    await link.send(apis.joinGroup, 5, joinOf('stream'))
    await link.serve(apis.describeGroups, {})
    expect((await link.serve(apis.joinGroup, {})).groupInstanceId).toBe('pod')
    expect(sidecar.groups.report().standby).toBeUndefined()
  })
})

describe('taking a seat', () => {
  test("the held join goes on with the seat's id and no member id, raised to version 5", async () => {
    const { join, slots } = await covering()
    expect(join).toMatchObject({ version: 5, groupInstanceId: 'seat', memberId: '' })
    expect(slots()).toMatchObject([{ instanceId: 'seat', memberId: seated.memberId, state: 'Connected' }])
  })

  test('it waits while the last holder is letting go, but not for an operator that has fallen silent', async () => {
    const { link, tell } = await armed()
    await tell('seat', [])
    await pass(4999)
    expect(link.atBroker).toEqual([])
    await pass(1)
    await link.serve(apis.describeGroups, {})
  })

  test('a consumer for which the seat has no member stays parked', async () => {
    const { link, tell, standby } = await armed()
    await tell('seat')
    await link.serve(apis.describeGroups, {})
    await answerProbe(link)
    expect([link.atBroker, link.atApp, standby().parked.length]).toEqual([[], [], 1])
  })

  test('a home pod that hears nothing takes its own seat', async () => {
    const link = sidecarAs('Home').connect()
    await link.send(apis.joinGroup, 5, joinOf('range'))
    await answerProbe(link)
    await pass(5000)
    await link.serve(apis.describeGroups, {})
    expect((await link.serve(apis.joinGroup, {})).groupInstanceId).toBe('pod')
  })

  test('an older command changes nothing, and a cover outlasts the restart of the sidecar', async () => {
    const stored = []
    const store = {
      load: () => structuredClone(stored),
      save: (snapshots) => stored.splice(0, 1, ...structuredClone(snapshots)),
    }
    await covering('range', sidecarAs('Spare', store))
    const { groups, connect, standby } = sidecarAs('Spare', store)
    groups.obey({ groupId: 'g', epoch: 1, role: 'Spare', seat: null })
    const link = connect()
    await link.send(apis.heartbeat, 3, seated)
    expect([(await link.serve(apis.heartbeat, {})).groupInstanceId, standby().seat]).toEqual(['seat', 'seat'])
  })
})

describe('letting go', () => {
  test('the holder is told at its next heartbeat, commits as the member, and its join never reaches the broker', async () => {
    const { link, tell, slots, standby } = await covering()
    await tell(null)
    expect(await beat(link)).toBe(REBALANCE_IN_PROGRESS)
    await link.send(apis.offsetCommit, 7, seated)
    await link.send(apis.joinGroup, 5, joinOf('range', seated))
    expect(await link.serve(apis.offsetCommit, {})).toMatchObject({
      memberId: seated.memberId,
      groupInstanceId: 'seat',
    })
    expect(slots()[0]!.state).toBe('Connected')
    await answerProbe(link)
    expect(slots()[0]!.state).toBe('Left')
    await answerProbe(link)
    expect([link.atBroker, standby().parked]).toMatchObject([[], [{ armed: true }]])
  })

  test('a cooperative holder gets no more records before it is told, and revokes in a round with its real ids', async () => {
    const { link, connect, tell, slots } = await covering('cooperative-sticky')
    const data = connect()
    await data.send(apis.fetch, 11, fetchOf(5n))
    await tell(null)
    await link.send(apis.heartbeat, 3, seated)
    expect(data.receive(apis.fetch, 11)).toMatchObject({ sessionId: 0, responses: [{ topic: 't' }] })
    await data.serve(apis.fetch, {})
    expect(data.atApp).toEqual([])
    await data.send(apis.fetch, 11, fetchOf(5n))
    await link.serve(apis.heartbeat, {})
    expect([link.receive(apis.heartbeat, 3).errorCode, data.atBroker]).toEqual([REBALANCE_IN_PROGRESS, []])

    await link.send(apis.joinGroup, 5, joinOf('cooperative-sticky', { ...seated, owned: [0, 1] }))
    expect(link.receive(apis.joinGroup, 5)).toMatchObject({ memberId: seated.memberId, generationId: 7 })
    await link.send(apis.syncGroup, 3, seated)
    expect(assignment.decode(link.receive(apis.syncGroup, 3).assignment).assignedPartitions).toEqual([])
    expect([link.atBroker, slots()[0]!.state]).toEqual([[], 'Connected'])
  })

  test.each([
    ['is still working off its records, and is not told yet', 1, NONE],
    ['has paused a partition, and is told', 10, REBALANCE_IN_PROGRESS],
  ])('a cooperative holder that fetches only some partitions %s', async (_, fetches, errorCode) => {
    const { link, connect, tell } = await covering('cooperative-sticky')
    const data = connect()
    await tell(null)
    await link.send(apis.heartbeat, 3, seated)
    for (let sent = 0; sent < fetches; sent++) {
      await data.send(apis.fetch, 11, { topics: [{ topic: 't', partitions: [{ partition: 0 }] }] })
      await pass(25)
    }
    await pass(2000)
    await link.serve(apis.heartbeat, {})
    expect(link.receive(apis.heartbeat, 3).errorCode).toBe(errorCode)
  })

  test.each([
    [5n, 'Left'],
    [4n, 'Connected'],
  ])('kafkajs asks for offset 5 with %s committed, and its slot is %s', async (committedOffset, state) => {
    const { link, connect, tell, slots } = await covering('RoundRobinAssigner')
    await tell(null)
    await connect().send(apis.fetch, 11, fetchOf(5n))
    const offsets = [0, 1].map((partitionIndex) => ({ partitionIndex, committedOffset }))
    await link.serve(apis.offsetFetch, { topics: [{ name: 't', partitions: offsets }] })
    expect(slots()[0]!.state).toBe(state)
  })

  test('a consumer that let go and then joins at a moved coordinator is parked once', async () => {
    const { link, connect, tell, standby } = await covering('RoundRobinAssigner')
    await tell(null)
    await connect().send(apis.fetch, 11, fetchOf(5n))
    const offsets = [0, 1].map((partitionIndex) => ({ partitionIndex, committedOffset: 5n }))
    await link.serve(apis.offsetFetch, { topics: [{ name: 't', partitions: offsets }] })
    const moved = connect()
    await moved.send(apis.joinGroup, 5, joinOf('RoundRobinAssigner', seated))
    await answerProbe(moved)
    await answerProbe(moved)
    expect(standby().parked).toHaveLength(1)
  })

  test('the second round of a real cooperative rebalance is not swallowed', async () => {
    const { link, tell } = await covering('cooperative-sticky')
    await sync(link, [0])
    await tell(null)
    expect(await beat(link)).toBe(NONE)
    await link.send(apis.joinGroup, 5, joinOf('cooperative-sticky', { ...seated, owned: [0] }))
    expect(await link.serve(apis.joinGroup, {})).toMatchObject({ memberId: seated.memberId, groupInstanceId: 'seat' })
  })

  test('an eager sticky assignor is given an empty assignment before it stands by for another seat', async () => {
    const { link, tell } = await covering('sticky')
    await tell(null)
    await beat(link)
    await link.send(apis.joinGroup, 5, joinOf('sticky', { ...seated, userData: Buffer.of(1) }))
    await answerProbe(link)
    await answerProbe(link)
    expect(link.receive(apis.joinGroup, 5)).toMatchObject({ memberId: parked.memberId, generationId: 0 })
  })

  test('a frozen holder loses the seat within its session timeout, and gets no record when it wakes', async () => {
    const { link, connect, tell, slots } = await covering()
    await tell(null)
    await pass(20_000)
    expect(slots()[0]!.state).toBe('Left')
    const data = connect()
    await data.send(apis.fetch, 11, fetchOf(5n))
    await pass(25)
    expect([data.atBroker, data.atApp.length, await beat(link)]).toEqual([[], 1, UNKNOWN_MEMBER_ID])
  })

  test("a holder that waits in a long rebalance is not taken for frozen until after that rebalance's end", async () => {
    const { link, tell, slots } = await covering('cooperative-sticky')
    await link.send(apis.joinGroup, 5, joinOf('cooperative-sticky', { memberId: seated.memberId, owned: [0, 1] }))
    await tell(null)
    await pass(25_000)
    await link.serve(apis.joinGroup, { ...seated, protocolName: 'cooperative-sticky' })
    await pass(19_999)
    expect(slots()[0]!.state).toBe('Connected')
    await pass(1)
    expect(slots()[0]!.state).toBe('Left')
  })

  test('a holder that is fenced hears that its member is gone, of which no client dies', async () => {
    const { link, standby } = await covering()
    expect([await beat(link, FENCED_INSTANCE_ID), standby().seat]).toEqual([UNKNOWN_MEMBER_ID, null])
  })
})

describe('an exit', () => {
  test.each([
    ['the app', true],
    ['the broker', false],
  ])('when %s closes every connection, it is reported: %s', async (_, byApp) => {
    const { link, standby } = await covering()
    link.conversation.close(byApp)
    await pass(0)
    expect(standby().exited).toBe(byApp)
  })

  test('is not reported for a client that is starting, and has no connection for a moment', async () => {
    const sidecar = sidecarAs('Home')
    await sidecar.tell('pod')
    sidecar.connect().conversation.close(true)
    await pass(0)
    expect(sidecar.standby().exited).toBe(false)
  })
})

describe('KIP-848', () => {
  const api = apis.consumerGroupHeartbeat
  const own = { groupId: 'g', memberId: 'own' }
  const first = { ...own, memberEpoch: 0, subscribedTopicNames: ['t'], topicPartitions: [] }

  async function park(link) {
    await link.send(api, 1, first)
    await answerProbe(link)
    return link.receive(api, 1)
  }

  /** Returns the join that reaches the broker in place of the next heartbeat. */
  async function take({ tell }, link, seat: string) {
    await tell(seat)
    await link.send(api, 1, { ...own, memberEpoch: 1 })
    await link.serve(apis.consumerGroupDescribe, { groups: [{ members: [{ memberId: 'old', instanceId: seat }] }] })
    expect(await link.serve(api, {})).toMatchObject({ memberId: 'old', memberEpoch: -2 })
    const { memberId } = decodeRequest(api, link.atBroker[0]).body
    const assigned = { topicPartitions: [{ topicId: 'A'.repeat(22), partitions: [0] }] }
    const join = await link.serve(api, { memberId, memberEpoch: 4, heartbeatIntervalMs: 5000, assignment: assigned })
    expect(link.receive(api, 1)).toMatchObject({ memberId: 'own', memberEpoch: 4, heartbeatIntervalMs: 500 })
    return join
  }

  test('a parked heartbeat is never held, and the next is soon due', async () => {
    const link = sidecarAs().connect()
    expect(await park(link)).toMatchObject({
      memberEpoch: 1,
      heartbeatIntervalMs: 100,
      assignment: { topicPartitions: [] },
    })
    await link.send(api, 1, { ...own, memberEpoch: 1 })
    expect([link.receive(api, 1).errorCode, link.atBroker]).toEqual([NONE, []])
  })

  test('each seat is taken with the remembered subscription and a member id of its own, which commits carry too', async () => {
    const sidecar = sidecarAs()
    const link = sidecar.connect()
    await park(link)
    const join = await take(sidecar, link, 'seat')
    const { memberId } = join
    expect(join).toMatchObject({ instanceId: 'seat', memberEpoch: 0, subscribedTopicNames: ['t'] })
    await link.send(apis.offsetCommit, 9, { ...own, generationId: 4 })
    expect(await link.serve(apis.offsetCommit, {})).toMatchObject({ memberId, groupInstanceId: 'seat' })
    await link.send(apis.txnOffsetCommit, 3, { ...own, generationId: 4 })
    expect(await link.serve(apis.txnOffsetCommit, {})).toMatchObject({ memberId })
    await link.send(apis.offsetFetch, 9, { groups: [{ ...own, memberEpoch: 4 }] })
    expect((await link.serve(apis.offsetFetch, {})).groups).toMatchObject([{ memberId }])
    link.atApp.length = 0

    await sidecar.tell(null)
    await link.send(api, 1, { ...own, memberEpoch: 4 })
    await link.serve(api, { memberEpoch: 4 })
    expect(link.receive(api, 1).assignment).toEqual({ topicPartitions: [] })
    await link.send(api, 1, { ...own, memberEpoch: 4, topicPartitions: [] })
    expect([link.receive(api, 1).errorCode, sidecar.slots()[0]!.state]).toEqual([UNKNOWN_MEMBER_ID, 'Left'])
    await park(link)
    expect((await take(sidecar, link, 'other')).memberId).not.toBe(memberId)
  })
})
