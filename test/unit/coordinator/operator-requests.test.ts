import { beforeEach, expect, test } from 'vitest'
import { serve } from '../../../coordinator/server/server.ts'
import { connect } from '../../../kafka/cluster.ts'
import type { Cluster } from '../../../kafka/cluster-api.ts'
import { joinAll, pair } from '../../conformance/classic-member.ts'
import { consumerPair } from '../../conformance/consumer-member.ts'
import { settings, topics } from '../../conformance/setting.ts'
import { Stage } from '../../conformance/stage.ts'

let cluster: Cluster
let stage: Stage

beforeEach(async () => {
  const server = await serve({ settings, topics })
  const address = `${server.host}:${server.port}`
  cluster = connect({ bootstrapServers: [address] }, { requestMs: 60_000, callMs: 60_000 })
  stage = new Stage(address, 1000)
  return () => cluster.close().then(server.close)
})

test("the server answers the operator's questions about the cluster", async () => {
  expect(await cluster.clusterId()).toMatch(/^[\w-]{22}$/)
  expect(await cluster.partitionCounts(['six', 'none'])).toEqual({ six: 6 })
  expect(await cluster.timeoutBounds('Classic')).toEqual({ minMs: 500, maxMs: 1_800_000 })
  expect(await cluster.timeoutBounds('Consumer')).toEqual({ minMs: 500, maxMs: 600_000 })
  expect(await cluster.describe('none')).toMatchObject({ protocol: 'None' })
})

test('the operator can describe, hold, rebalance and release a classic group', async () => {
  const { groupId } = stage
  const [a, b] = await pair(stage)
  const seat = { memberId: b.memberId, instanceId: 'b' }
  expect((await cluster.describe(groupId)).members[1]).toMatchObject({ ...seat, assignment: { six: [1, 3, 5] } })
  expect(await cluster.staticMembers()).toEqual(new Map([[groupId, ['a', 'b']]]))
  expect([await cluster.generation(groupId, seat, 0), await cluster.heartbeat(groupId, seat, 2)]).toEqual([2, 'done'])
  await cluster.rebalance(groupId)
  expect(await cluster.heartbeat(groupId, seat, 2)).toBe('rebalancing')
  await joinAll(stage, a, b)
  expect([a.generation, a.roster.length]).toEqual([3, 2])
  expect(await cluster.remove(groupId, [seat, seat], 'test')).toEqual(['done', 'gone'])
})

test('the operator can describe, time and vacate a KIP-848 group', async () => {
  const { groupId } = stage
  await consumerPair(stage)
  await cluster.setGroupTimeout(groupId, 90_000)
  expect(await cluster.groupTimeout(groupId)).toBe(90_000)
  expect(await cluster.vacate(groupId, { memberId: 'b', instanceId: 'b' })).toBe('done')
  expect(await cluster.describe(groupId)).toMatchObject({
    protocol: 'Consumer',
    epoch: 3,
    members: [{ epoch: 3 }, { epoch: -2 }],
  })
})
