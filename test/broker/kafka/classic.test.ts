import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { deleteGroups, joinGroup } from '../../../protocol/apis/index.ts'
import { ErrorCode } from '../../../protocol/error-codes.ts'
import { isKafkaSince, loggedGeneration, rebalanceReasons } from '../../lab/kafka/index.ts'
import { stage } from './stage.ts'

describe.concurrent('describing', () => {
  test('shows ids, subscriptions and assignments, and the generation that members report', async (context) => {
    const { cluster, groupId, classic, kafka } = await stage(context)
    expect(await cluster.clusterId()).toBe(kafka.clusterId)
    expect(await cluster.describe(groupId)).toEqual({ protocol: 'None', state: 'Dead', members: [] })
    const a = await classic('a').run()
    const b = await classic('b').run()
    const { members, ...group } = await cluster.describe(groupId)
    expect(group).toEqual({ protocol: 'Classic', state: 'Stable', assignor: 'range' })
    const common = { clientId: 'seatkeeper', host: '127.0.0.1', topics: [groupId] }
    expect(members).toContainEqual({ ...a.ids, ...common, assignment: { [groupId]: [0] }, generationHint: 1 })
    expect(members).toContainEqual({ ...b.ids, ...common, assignment: { [groupId]: [1] } })
    expect((await cluster.staticMembers()).get(groupId)?.sort()).toEqual(isKafkaSince('3.5') ? ['a', 'b'] : undefined)
  })

  test('calls a Connect group Other', async (context) => {
    const { cluster, groupId, wire } = await stage(context)
    const join = { sessionTimeoutMs: 60_000, groupInstanceId: 'w', protocols: [{ name: 'sessioned' }] }
    await wire().send(joinGroup, { ...join, rebalanceTimeoutMs: 60_000, protocolType: 'connect' })
    expect(await cluster.describe(groupId)).toMatchObject({ protocol: 'Other', members: [] })
    expect((await cluster.staticMembers()).has(groupId)).toBe(false)
  })

  test('tells what the release does with a new timeout', async (context) => {
    const expected = isKafkaSince('3.5') ? 'Applied' : isKafkaSince('3.3') ? 'Unknown' : 'Ignored'
    expect(await (await stage(context)).cluster.newTimeouts()).toBe(expected)
  })

  test('counts the partitions of topics that exist', async (context) => {
    const { cluster, groupId } = await stage(context)
    expect(await cluster.partitionCounts([groupId, `${groupId}-no`, 'not a name'])).toEqual({ [groupId]: 4 })
    expect(await cluster.partitionCounts([])).toEqual({})
  })
})

describe.concurrent('holding', () => {
  test('keeps an absent member past its timeout, until its successor takes the seat with no rebalance', async (context) => {
    const { cluster, groupId, classic, kafka } = await stage(context)
    // The broker is the clock: a member that joins at the same time, with twice the timeout, expires first.
    const clock = await stage(context)
    await Promise.all([cluster.describe(groupId), clock.instanceIds()])
    const [absent] = await Promise.all([classic('a', 6000).join(), clock.classic('clock', 12_000).join()])
    const hold = () => cluster.heartbeat(groupId, absent.ids, absent.generation)
    while ((await clock.instanceIds()).length > 0) {
      expect(await hold()).toBe('done')
      await sleep(300)
    }
    await classic('a').join()
    expect(await hold()).toBe('replaced')
    expect(kafka.rebalances(groupId)).toBe(1)
  })

  test('finds the generation by itself where it is not given, also after a rebalance', async (context) => {
    const { cluster, groupId, classic } = await stage(context)
    const member = classic('a')
    for (const rejoins of [20, 1]) {
      for (let count = 0; count < rejoins; count++) await member.join()
      await context.expect.poll(() => cluster.heartbeat(groupId, member.ids, undefined)).toBe('done')
    }
    await classic('a').join()
    expect(await cluster.heartbeat(groupId, member.ids, undefined)).toBe('replaced')
  })

  test('tells a stale generation, a rebalance and a member that is gone apart', async (context) => {
    const { cluster, groupId, classic } = await stage(context)
    const absent = await classic('a').join()
    expect(await cluster.heartbeat(groupId, absent.ids, 7)).toBe('stale')
    const newcomer = classic('b').join()
    await context.expect.poll(() => cluster.heartbeat(groupId, absent.ids, 1)).toBe('rebalancing')
    await cluster.remove(groupId, [absent.ids], 'test')
    await newcomer
    expect(await cluster.heartbeat(groupId, absent.ids, 1)).toBe('gone')
    expect(await cluster.heartbeat(`${groupId}-no`, absent.ids, 1)).toBe('gone')
  })
})

describe.concurrent.runIf(isKafkaSince('2.5'))('the generation probe', () => {
  test("finds the broker log's generation from below, from itself and from above, and changes nothing", async (context) => {
    const { cluster, groupId, classic, kafka } = await stage(context)
    const member = classic('a')
    for (let count = 0; count < 20; count++) await member.join()
    expect(loggedGeneration(kafka.logFile, groupId)).toBe(20)
    const before = await cluster.describe(groupId)
    for (const from of [0, 19, 20, 21, 100_000]) {
      await context.expect.poll(() => cluster.generation(groupId, member.ids, from)).toBe(20)
    }
    expect(await cluster.generation(groupId, { memberId: member.memberId }, 20)).toBe(20)
    expect(await cluster.generation(groupId, { memberId: 'nobody' }, 20)).toBe('unknown')
    expect(await cluster.describe(groupId)).toEqual(before)
    expect(rebalanceReasons(kafka.logFile, groupId)).toHaveLength(20)
  })

  test('finds the generation of a group that was deleted and made again', async (context) => {
    const { cluster, groupId, classic, wire } = await stage(context)
    const first = classic('a')
    for (let count = 0; count < 5; count++) await first.join()
    await context.expect.poll(() => cluster.generation(groupId, first.ids, 0)).toBe(5)
    await cluster.remove(groupId, [first.ids], 'test')
    await wire().send(deleteGroups, { groupsNames: [groupId] })
    const second = await classic('a').join()
    await context.expect.poll(() => cluster.generation(groupId, second.ids, 5)).toBe(1)
  })

  test("in the leader's name does not pass for the leader's assignment", async (context) => {
    const { cluster, groupId, classic, open } = await stage(context)
    const leader = await classic('a').join()
    await context.expect.poll(() => cluster.generation(groupId, leader.ids, 1)).toBe(1)
    const members = await leader.enter()
    await context.expect.poll(() => cluster.generation(groupId, leader.ids, 1)).toBe(2)
    expect(await open().generation(groupId, leader.ids, 2), 'on a broker yet to prove safe').toBe('unknown')
    expect((await cluster.describe(groupId)).state).toBe('CompletingRebalance')
    expect(await leader.sync(members)).toBe(ErrorCode.NONE)
    expect((await cluster.describe(groupId)).members[0]?.assignment).toEqual({ [groupId]: [0] })
  })

  test('never keeps a dead member alive, nor does any other way of watching', async (context) => {
    const { cluster, groupId, classic, instanceIds } = await stage(context)
    const dead = await classic('a', 6000).join()
    const seen = []
    const watch = async () => {
      seen.push(await cluster.generation(groupId, dead.ids, 1))
      await cluster.partitionCounts([groupId])
      return instanceIds()
    }
    await context.expect.poll(watch).toEqual([])
    expect(seen.filter((generation) => generation === 1).length).toBeGreaterThan(1)
  })
})

describe.concurrent('removal', () => {
  test('takes several members in one rebalance, and spares one that was replaced meanwhile', async (context) => {
    const { cluster, groupId, classic, kafka, instanceIds } = await stage(context)
    const members = []
    for (const id of ['a', 'b', 'c', 'd']) members.push(await classic(id).run())
    await Promise.all(members.slice(1).map((member) => member.close()))
    await classic('d').run()
    const before = kafka.rebalances(groupId)
    const stale = [...members.slice(1).map((member) => member.ids), { memberId: 'x', instanceId: 'x' }]
    expect(await cluster.remove(groupId, stale, 'scaled down')).toEqual(['done', 'done', 'replaced', 'gone'])
    await context.expect.poll(async () => (await cluster.describe(groupId)).state).toBe('Stable')
    expect(await instanceIds()).toEqual(['a', 'd'])
    expect(kafka.rebalances(groupId)).toBe(before + 1)
    expect(await cluster.remove(`${groupId}-no`, stale.slice(0, 1), 'test')).toEqual(['gone'])
    await expect(cluster.remove(groupId, [{ memberId: '', instanceId: 'a' }], 'test')).rejects.toThrow('member id')
  })
})

describe.concurrent('a forced rebalance', () => {
  test('is exactly one and fences nobody, even when members rejoin within a millisecond', async (context) => {
    const { cluster, groupId, classic, kafka } = await stage(context)
    const members = [await classic('a').run(1), await classic('b').run(1)]
    const ids = members.map((member) => member.memberId)
    for (let generation = 3; generation <= 7; generation++) {
      await cluster.rebalance(groupId)
      await context.expect.poll(async () => (await cluster.describe(groupId)).state).toBe('Stable')
      expect(loggedGeneration(kafka.logFile, groupId)).toBe(generation)
    }
    expect((await cluster.describe(groupId)).members.map((member) => member.memberId).sort()).toEqual(ids)
    expect(new Set(members.flatMap((member) => member.errors))).toEqual(new Set([ErrorCode.REBALANCE_IN_PROGRESS]))
  })

  test('gives a kafkajs consumer the partitions that were added behind its back', async (context) => {
    const { cluster, groupId, kafka } = await stage(context)
    const consumer = kafka.client().consumer({ groupId, heartbeatInterval: 200, maxWaitTimeInMs: 100 })
    context.onTestFinished(() => consumer.disconnect())
    await consumer.subscribe({ topic: groupId })
    await consumer.run({ eachMessage: async () => {} })
    await kafka.withAdmin((admin) => admin.createPartitions({ topicPartitions: [{ topic: groupId, count: 5 }] }))
    await context.expect.poll(() => cluster.partitionCounts([groupId])).toEqual({ [groupId]: 5 })
    await cluster.rebalance(groupId)
    await context.expect
      .poll(() => cluster.describe(groupId))
      .toMatchObject({
        state: 'Stable',
        members: [{ assignment: { [groupId]: [0, 1, 2, 3, 4] } }],
      })
    expect(kafka.rebalances(groupId)).toBe(2)
  })

  test('creates no group', async (context) => {
    const { cluster, groupId } = await stage(context)
    await cluster.rebalance(groupId)
    expect((await cluster.describe(groupId)).protocol).toBe('None')
  })
})
