import { expect, test } from 'vitest'
import { only, Story } from './story.ts'

const streamsClient = (ordinal) => `orders-0000000${ordinal}-0000-4000-8000-000000000000-StreamThread-1-consumer`

/** Three pods without injection whose members never leave. `seen` is what the broker shows of each member. */
function dynamicGroup(seen: (ordinal) => object) {
  const story = new Story({ replicas: 0, set: { labelled: false } })
  story.set.replicas = 3
  for (const ordinal of [0, 1, 2]) {
    story.start(ordinal, {
      labelled: false,
      instanceId: undefined,
      shutGates: [],
      addresses: [`10.0.0.${ordinal}`, `fd00::${ordinal}`],
    })
    story.kafka.members.push({
      memberId: `dynamic-member-${ordinal}`,
      topics: ['orders'],
      assignment: { orders: [ordinal] },
      ...seen(ordinal),
    })
  }
  story.kafka.partitionCounts.orders = 3
  story.wait(2)
  return story
}

function replace(story: Story, ordinal, member = {}) {
  Object.assign(story.set, { labelled: true, rolling: true })
  const whileAway = [...story.terminate(ordinal).wait(2), ...story.remove(ordinal).start(ordinal).wait(2)]
  expect(only('removeDynamic', whileAway)).toEqual([])
  story.join(ordinal, undefined, member).kafka.state = 'PreparingRebalance'
  return only('removeDynamic', story.reconcile()).flatMap(({ memberIds }) => memberIds)
}

test.for<[string, (ordinal) => object, object]>([
  ['its address', (ordinal) => ({ host: `10.0.0.${ordinal}` }), {}],
  ['its IPv6 address', (ordinal) => ({ host: `fd00:0:0:0:0:0:0:${ordinal}` }), {}],
  [
    'its process id',
    (ordinal) => ({ host: '192.0.2.1', clientId: streamsClient(ordinal) }),
    { clientId: streamsClient(2) },
  ],
])("a pod's old dynamic member is known by %s, and removed once a rebalance waits for it", ([, seen, member]) => {
  const story = dynamicGroup(seen)
  expect(replace(story, 2, member)).toEqual(['dynamic-member-2'])
  expect(story.plan.confirm).toContain('app-2')

  story.kafka.members = story.kafka.members.filter(({ memberId }) => memberId !== 'dynamic-member-2')
  story.rebalance().reconcile()
  expect(story.status.recentRebalances.at(-1)).toMatchObject({ cause: 'Adoption' })
  expect(story.status.recentRebalances.at(-1).duringRollout).toBeUndefined()
  expect(story.status.diagnoses[0].message).toMatch(/probably those of app-0, app-1\./)
})

test("a client id that every pod shares, or a node's address, proves nothing", () => {
  const clientId = 'payments-StreamThread-1-consumer'
  expect(
    replace(
      dynamicGroup(() => ({ host: '192.0.2.1', clientId })),
      2,
      { clientId },
    ),
  ).toEqual([])
})

test("a member that takes over a stopping pod's address is not put down to that pod", () => {
  const story = dynamicGroup(() => ({ host: '192.0.2.1' }))
  story.terminate(2).kafka.members.push({ memberId: 'another-consumer', host: '10.0.0.2', topics: [], assignment: {} })
  expect(replace(story, 2)).toEqual([])
})

test('a suspended resource removes none', () => {
  const story = dynamicGroup((ordinal) => ({ host: `10.0.0.${ordinal}` }))
  story.resource.spec.suspend = true
  expect(replace(story, 2)).toEqual([])
})

test('if the old members cannot be removed, no gate holds the rollout up once the release has joined', () => {
  const story = dynamicGroup(() => ({ host: '192.0.2.1' }))
  replace(story, 2)
  expect(only('openGate', story.wait(4))).toEqual([])
  expect(only('openGate', story.reconcile())).toMatchObject([{ pod: 'app-2', reason: 'Adopting' }])
  story.terminate(1).reconcile()
  expect(only('openGate', story.remove(1).start(1).reconcile())).toMatchObject([{ pod: 'app-1', reason: 'Adopting' }])
})
