import { describe, test } from 'vitest'
import * as apis from '../../../protocol/apis/index.ts'
import { subscription } from '../../../protocol/consumer-protocol.ts'
import { ErrorCode } from '../../../protocol/error-codes.ts'
import { sharedKafka } from '../../lab/kafka/index.ts'
import { numbered, scene } from './pod.ts'

const joinOf = (groupId: string) => ({
  groupId,
  sessionTimeoutMs: 60_000,
  rebalanceTimeoutMs: 60_000,
  protocolType: 'consumer',
  protocols: [{ name: 'range', metadata: subscription.encode(0, { topics: [groupId] }) }],
})

describe.concurrent('the classic protocol', () => {
  test('kafkajs pods restart in turn with no rebalance, their partitions back and every record once', async (t) => {
    const { name, sidecar, consumer, instanceIds, send, rebalances } = await scene(t, sharedKafka())
    const start = async (id: string) => {
      const proxy = await sidecar(id)
      return { id, proxy, app: await consumer(proxy.client()) }
    }
    const pods = [await start('pod.0'), await start('pod.1')]
    await t.expect.poll(() => pods.map(({ app }) => app.assigned()[name].length)).toEqual([2, 2])
    const before = rebalances()
    const apps = pods.map(({ app }) => app)
    for (const { id, proxy, app } of pods) {
      await send(numbered(id, 20))
      // The sidecar is signalled first, as it may be outside Kubernetes, and must still carry the last commit.
      proxy.child.kill('SIGTERM')
      await app.member.disconnect()
      t.expect(await proxy.exited).toEqual([0, null])
      const next = await start(id)
      t.expect(next.app.assigned()).toEqual(app.assigned())
      apps.push(next.app)
    }
    await send(numbered('last', 4))
    const all = [...numbered('pod.0', 20), ...numbered('pod.1', 20), ...numbered('last', 4)].sort()
    await t.expect.poll(() => apps.flatMap(({ values }) => values).sort()).toEqual(all)
    t.expect(await instanceIds()).toEqual(['pod.0', 'pod.1'])
    t.expect(rebalances()).toBe(before)
  })

  test("a second kafkajs process with a seat's id fences the older one, which never takes the seat back", async (t) => {
    const { sidecar, consumer, described, send, rebalances } = await scene(t, sharedKafka())
    const old = await sidecar('seat')
    const older = await consumer(old.client())
    const newer = await consumer((await sidecar('seat')).client())
    await t.expect.poll(() => older.crashes[0]?.message).toMatch(/same group.instance.id/)

    // kafkajs may report one crash twice, and ignores run() until it has stopped, so the sidecar does the counting.
    const refusals = async () => Number(/event="fenced"} (\d+)/.exec(await old.get('/metrics'))![1])
    await t.expect.poll(() => older.run().then(refusals)).toBeGreaterThanOrEqual(2)
    await send(numbered('v', 8))
    await t.expect.poll(() => newer.values.length).toBe(8)
    t.expect((await described()).classic.members.map(({ memberId }) => memberId)).toEqual([newer.joins[0].memberId])
    t.expect([older.joins.length, newer.joins.length, rebalances()]).toEqual([1, 1, 1])
  })

  test('a replaced member hears "fenced" at the oldest versions, and may return once the seat is empty', async (t) => {
    const { name: groupId, sidecar, coordinator, instanceIds } = await scene(t, sharedKafka())
    const older = await coordinator((await sidecar('seat')).port)
    const { memberId, generationId } = await older.ask(apis.joinGroup, 0, joinOf(groupId))
    const member = { groupId, memberId, generationId }
    t.expect((await older.ask(apis.syncGroup, 0, member)).errorCode).toBe(0)
    const direct = await coordinator()
    await direct.ask(apis.joinGroup, 5, { ...joinOf(groupId), groupInstanceId: 'seat' })

    const topics = [{ name: groupId, partitions: [{ committedOffset: 1n }] }]
    const commit = await older.ask(apis.offsetCommit, 2, { ...member, generationIdOrMemberEpoch: generationId, topics })
    const codes = [
      commit.topics[0]!.partitions[0]!,
      await older.ask(apis.heartbeat, 0, member),
      await older.ask(apis.syncGroup, 0, member),
      await older.ask(apis.joinGroup, 0, joinOf(groupId)),
    ].map(({ errorCode }) => errorCode)
    t.expect(codes).toEqual(Array(4).fill(ErrorCode.FENCED_INSTANCE_ID))

    await direct.ask(apis.leaveGroup, 3, { groupId, members: [{ groupInstanceId: 'seat' }] })
    t.expect((await older.ask(apis.joinGroup, 0, joinOf(groupId))).errorCode).toBe(0)
    t.expect(await instanceIds()).toEqual(['seat'])
  })

  test('consumers with different subscriptions get their own slots back in the opposite start order', async (t) => {
    const kafka = sharedKafka()
    const { name, sidecar, consumer, described, rebalances } = await scene(t, kafka, 1)
    const other = `${name}-other`
    await kafka.createTopic(other)
    const first = await sidecar('pod')
    const apps = [await consumer(first.client()), await consumer(first.client(), { topic: other })]
    await t.expect.poll(async () => (await described()).classic.groupState).toBe('Stable')
    const before = rebalances()
    await first.get('/terminating')
    await Promise.all(apps.map(({ member }) => member.disconnect()))

    const second = await sidecar('pod')
    const again = [await consumer(second.client(), { topic: other }), await consumer(second.client())]
    t.expect(again.map(({ joins }) => joins[0].memberId.slice(0, -37))).toEqual(['pod-1', 'pod'])
    t.expect(rebalances()).toBe(before)
  })

  test('a consumer that stops but stays connected leaves after the grace', async (t) => {
    const { sidecar, consumer, instanceIds } = await scene(t, sharedKafka())
    const proxy = await sidecar('pod', ['--leave-grace-ms=200', '--session-timeout-ms=600000'])
    await (await consumer(proxy.client())).member.stop()
    await t.expect.poll(instanceIds).toEqual([])
  })

  test("the sidecar's id replaces one that the client sets, and other groups keep theirs", async (t) => {
    const { name, sidecar, coordinator, instanceIds } = await scene(t, sharedKafka())
    const client = await coordinator((await sidecar('pod')).port)
    await client.ask(apis.joinGroup, 5, { ...joinOf(name), groupInstanceId: 'mine' })
    t.expect(await instanceIds()).toEqual(['pod'])

    const other = { ...joinOf(`${name}-other`), groupInstanceId: 'mine' }
    const { memberId } = await client.ask(apis.joinGroup, 5, other)
    t.expect(memberId).toMatch(/^mine-/)
    await client.ask(apis.leaveGroup, 1, { groupId: other.groupId, memberId })
    t.expect((await client.ask(apis.describeGroups, 4, { groups: [other.groupId] })).groups[0]!.members).toEqual([])
  })

  test('a sidecar that restarts under a running consumer finds its slot again', async (t) => {
    const { name: groupId, sidecar, coordinator, instanceIds } = await scene(t, sharedKafka())
    const before = await coordinator((await sidecar('pod')).port)
    const { memberId, generationId } = await before.ask(apis.joinGroup, 2, joinOf(groupId))
    await before.ask(apis.syncGroup, 1, { groupId, memberId, generationId })
    const after = await coordinator((await sidecar('pod', ['--leave-grace-ms=600000'])).port)
    t.expect((await after.ask(apis.heartbeat, 1, { groupId, memberId, generationId })).errorCode).toBe(0)
    t.expect((await after.ask(apis.leaveGroup, 1, { groupId, memberId })).errorCode).toBe(0)
    t.expect(await instanceIds()).toEqual(['pod'])
  })
})
