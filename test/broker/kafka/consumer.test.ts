import { randomUUID } from 'node:crypto'
import { describe, expect, test } from 'vitest'
import { defineApi } from '../../../protocol/api.ts'
import { ErrorCode } from '../../../protocol/error-codes.ts'
import { array, boolean, int8, int32, optionalStruct, string } from '../../../protocol/types.ts'
import { stage } from './stage.ts'

describe.concurrent('a KIP-848 group', () => {
  test('is described with its epochs and assignments', async (context) => {
    const { cluster, groupId, consumer, settle } = await stage(context)
    const a = consumer('a')
    await settle(a)
    expect(await cluster.describe(groupId)).toEqual({
      protocol: 'Consumer',
      state: 'Stable',
      assignor: 'uniform',
      epoch: a.epoch,
      members: [
        {
          ...a.ids,
          clientId: 'seatkeeper',
          host: '127.0.0.1',
          topics: [groupId],
          assignment: { [groupId]: [0, 1, 2, 3] },
          epoch: a.epoch,
        },
      ],
    })
    expect((await cluster.staticMembers()).get(groupId)).toEqual(['a'])
  })

  test("lets a crashed member's successor in once the id is vacated, with no reassignment", async (context) => {
    const { cluster, groupId, consumer, settle, kafka } = await stage(context)
    await cluster.setGroupTimeout(groupId, 240_000)
    const [crashed, other, successor] = [consumer('a'), consumer('b'), consumer('a')]
    await settle(crashed, other)
    const before = { epoch: other.epoch, rebalances: kafka.rebalances(groupId) }
    expect(await successor.beat()).toBe(ErrorCode.UNRELEASED_INSTANCE_ID)

    expect(await cluster.vacate(groupId, crashed.ids)).toBe('done')
    expect((await cluster.describe(groupId)).members).toContainEqual(
      expect.objectContaining({ ...crashed.ids, epoch: -2 }),
    )
    await settle(successor, other)
    expect(successor.partitions).toEqual(crashed.partitions)
    expect({ epoch: (await cluster.describe(groupId)).epoch, rebalances: kafka.rebalances(groupId) }).toEqual(before)

    expect(await cluster.vacate(groupId, crashed.ids)).toBe('replaced')
    expect(await successor.beat()).toBe(ErrorCode.NONE)
    expect(await cluster.vacate(groupId, { memberId: 'x', instanceId: 'x' })).toBe('gone')
    expect(await cluster.vacate(`${groupId}-no`, crashed.ids)).toBe('gone')
    expect((await cluster.describe(`${groupId}-no`)).protocol).toBe('None')
  })

  test('releases a vacated seat by compare-and-delete, in one epoch', async (context) => {
    const { cluster, groupId, consumer, settle } = await stage(context)
    await cluster.setGroupTimeout(groupId, 240_000)
    const [a, b] = [consumer('a'), consumer('b')]
    await settle(a, b)
    await cluster.vacate(groupId, b.ids)
    expect(await cluster.remove(groupId, [{ ...a.ids, memberId: 'old' }, b.ids], 'test')).toEqual(['replaced', 'done'])
    await settle(a)
    expect(a.epoch).toBe(b.epoch + 1)
  })

  test("takes a session timeout within the broker's bounds, and watching does not extend it", async (context) => {
    const { cluster, groupId, consumer, instanceIds, kafka } = await stage(context)
    expect(await cluster.timeoutBounds('Classic')).toEqual({ minMs: 1000, maxMs: 1_800_000 })
    expect(await cluster.timeoutBounds('Consumer')).toEqual({ minMs: 2000, maxMs: 600_000 })
    expect(await cluster.groupTimeout(groupId)).toBe(45_000)
    for (const ms of [1999, 600_001]) {
      await expect(cluster.setGroupTimeout(groupId, ms)).rejects.toMatchObject({
        reason: 'BrokerRefused',
        message: expect.stringMatching(/INVALID_CONFIG.*session\.timeout\.ms/),
      })
    }
    for (const ms of [600_000, 2000]) {
      await cluster.setGroupTimeout(groupId, ms)
      await context.expect.poll(() => cluster.groupTimeout(groupId)).toBe(ms)
    }
    // A broker shows a config just before its coordinator has it, but takes in metadata changes in order.
    await kafka.createTopic(`${groupId}-later`)
    expect(await consumer('a').beat()).toBe(ErrorCode.NONE)
    // Sooner than the default of 45 s could.
    await context.expect.poll(instanceIds, { timeout: 40_000 }).toEqual([])
  })
})

const absent = string.nullable().default(null)
const none = array(int8)
const member = { groupId: string, memberId: string, memberEpoch: int32 }

function heartbeatApi(key: number, version: number, request) {
  const versions = { name: `Api${key}`, key, minVersion: version, maxVersion: version, flexibleSince: 0 }
  const api = defineApi({ ...versions, request, response: {} })
  return { ...api, response: { ...api.response, decode: (_, bytes) => ({ errorCode: bytes.readInt16BE(4) }) } }
}

describe.concurrent('a group of another kind', () => {
  test('a share group is Other', async (context) => {
    const { cluster, groupId, wire } = await stage(context)
    const api = heartbeatApi(76, 1, { ...member, rackId: absent, topics: array(string) })
    expect(await wire().send(api, { memberId: randomUUID(), topics: [groupId] })).toEqual({ errorCode: 0 })
    expect(await cluster.describe(groupId)).toEqual({ protocol: 'Other', state: 'Stable', members: [] })
  })

  test('a streams group is Other', async (context) => {
    const { cluster, groupId, wire } = await stage(context)
    const api = heartbeatApi(88, 0, {
      ...member,
      endpointEpoch: int32,
      instanceId: absent,
      rackId: absent,
      rebalanceTimeoutMs: int32.default(60_000),
      topology: optionalStruct({ epoch: int32, subtopologies: none }),
      activeTasks: none,
      standbyTasks: none,
      warmupTasks: none,
      processId: string,
      userEndpoint: optionalStruct({}),
      clientTags: none,
      taskOffsets: none.nullable().default(null),
      taskEndOffsets: none.nullable().default(null),
      shutdown: boolean,
    })
    const join = { memberId: randomUUID(), processId: randomUUID(), topology: {} }
    expect(await wire().send(api, join)).toEqual({ errorCode: 0 })
    expect(await cluster.describe(groupId)).toMatchObject({ protocol: 'Other', members: [] })
  })
})
