// What a link asks of Kafka as the hours go by.
import { expect, onTestFinished, test, vi } from 'vitest'
import { Link } from '../../../operator/kafka-link.ts'

function linked(mode = 'Proxy') {
  let now = 1
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now)
  onTestFinished(() => clock.mockRestore())
  const kafka = { generation: 7, memberId: 'a-1', groups: ['one', 'two'], described: [] as string[] }
  const cluster = {
    describe: async () => ({
      protocol: 'Classic',
      state: 'Stable',
      members: [{ memberId: kafka.memberId, topics: [], generationHint: 6 }],
    }),
    generation: vi.fn(async () => kafka.generation),
    clusterId: async () => 'id',
    newTimeouts: async () => 'Applied',
    timeoutBounds: vi.fn(async (_, denied) => void denied()),
    staticMembers: vi.fn(async (known) => {
      kafka.described.push(...kafka.groups.filter((group) => !known.has(group)))
      return new Map(kafka.groups.map((group) => [group, known.get(group) ?? [`${group}.0`]]))
    }),
  }
  const link = new Link(cluster as any)
  const status: any = { seats: [{ state: 'Seated' }], group: { state: 'Stable' } }
  /** Observes every 5 s, and returns the last observation and the number of probes. */
  async function pass(seconds: number, reported: number[] = []) {
    const before = cluster.generation.mock.calls.length
    let seen: any
    for (const end = now + seconds * 1000; now < end; now += 5000) {
      seen = (await link.observe({ spec: { groupId: 'g', mode, protocol: 'Classic' }, status } as any, () => reported))
        .kafka
      status.group.generation = seen.generation
    }
    return { ...seen, probes: cluster.generation.mock.calls.length - before }
  }
  return { kafka, cluster, status, pass }
}

test('a group at rest gets one probe a minute, which finds the rebalances that showed nowhere else', async () => {
  const { kafka, pass } = linked()
  await pass(60)
  expect((await pass(3600)).probes).toBe(60)
  kafka.generation += 3
  expect((await pass(60)).generation).toBe(10)
})

test('it is probed at once when its members change, and for as long as a seat may need a hold', async () => {
  const { kafka, status, pass } = linked()
  await pass(40)
  expect((await pass(5)).probes).toBe(0)
  Object.assign(kafka, { memberId: 'a-2', generation: 8 })
  expect((await pass(5)).generation).toBe(8)
  await pass(40)
  status.seats[0].state = 'Restarting'
  expect((await pass(50)).probes).toBe(10)
})

test('the search starts from what status, the sidecars and the members say', async () => {
  const { cluster, pass } = linked()
  await pass(10, [76_000_000, 76_000_001])
  expect(cluster.generation.mock.calls.map((call) => call.slice(2))).toEqual([
    [76_000_001, 6],
    [7, 76_000_001, 6],
  ])
})

test('a broker that denies its bounds is asked once a day', async () => {
  const { cluster, pass } = linked()
  await pass(7200)
  expect(cluster.timeoutBounds).toHaveBeenCalledTimes(1)
  expect(cluster.staticMembers).not.toHaveBeenCalled()
})

test("while seats restart without end, others' groups are described once an hour, and a new one within a minute", async () => {
  const { kafka, cluster, status, pass } = linked('Env')
  status.seats[0].state = 'Held'
  await pass(3000)
  expect([kafka.described, cluster.staticMembers.mock.calls.length]).toEqual([['one', 'two'], 50])
  kafka.groups = ['two', 'three']
  expect([...(await pass(65)).groupsByBaseId.keys()]).toEqual(['two.0', 'three.0'])

  status.seats[0].state = 'Seated'
  await pass(180)
  cluster.staticMembers.mockClear()
  await pass(7200)
  expect(cluster.staticMembers).toHaveBeenCalledTimes(2)
})
