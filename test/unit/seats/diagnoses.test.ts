import { expect, test } from 'vitest'
import { idOf, only, resourceWith, START, Story } from './story.ts'

const causes = (story) => story.status.recentRebalances.map(({ cause }) => cause)
const dynamic = (story) => story.kafka.members.push({ memberId: `d${story.now}`, topics: ['orders'], assignment: {} })

test.each([
  ['StatefulSetMissing', (story) => Object.assign(story.world, { statefulSets: [] })],
  ['NotAStatefulSet', (story) => Object.assign(story.world, { statefulSets: [], deployments: ['app'] })],
  ['LabelMissing', (story) => Object.assign(story.world, { statefulSets: [{ ...story.set, labelled: false }] })],
  ['ContainerMissing', (story) => Object.assign(story.world, { statefulSets: [{ ...story.set, containers: [] }] })],
  ['TooManyPods', (story) => Object.assign(story.world, { statefulSets: [{ ...story.set, replicas: 1e9 }] })],
  ['ProtocolMismatch', (story) => Object.assign(story.world, { kafka: { ...story.kafka, protocol: 'Consumer' } })],
  [
    'ProtocolMismatch',
    (story) => Object.assign(story.world, { kafka: { ...story.kafka, protocol: 'Other', members: [] } }),
  ],
  ['AclMissing', (story) => Object.assign(story.world, { problem: { reason: 'AclMissing', message: 'Grant READ.' } })],
  [
    'Conflict',
    (story) => Object.assign(story.world, { overlapping: [resourceWith({}, { uid: 'old', createdAt: START - 1 })] }),
  ],
])('%s keeps the resource from being Ready, and clears by itself', (reason, fault) => {
  const story = new Story()
  fault(story)
  expect(story.reconcile()).toEqual([])
  expect(story.ready).toBe(`False ${reason}`)
  story.world = {}
  story.reconcile()
  expect(story.ready).toBe('True Seated')
})

test('zero replicas read Ready', () => {
  expect(new Story({ replicas: 0 }).ready).toBe('True Seated')
})

test('an app that joins without the id is told which variable to pass', () => {
  const story = new Story()
  story.set.replicas = 4
  dynamic(story.start(3).rebalance())
  story.wait(11)
  expect(story.ready).toBe('False NotStatic')
  expect(story.status.conditions[0].message).toContain('KAFKA_GROUP_INSTANCE_ID')
})

test('a client that leaves on close is told from one that expires, until a restart keeps its seat', () => {
  const story = new Story()
  story.terminate(0).reconcile()
  story.leave(idOf(0)).rebalance().reconcile()
  story.remove(0).start(0).join(0).rebalance().reconcile()
  expect([causes(story), story.diagnosed]).toEqual([['ClientLeft', 'NewMember'], ['LeavesOnClose']])
  story.restart(0, 2)
  expect(story.diagnosed).toEqual([])
})

test('members that drop out of running apps are slow processing, and never lengthen the timeout', () => {
  const story = new Story()
  for (let round = 0; round < 3; round++) {
    story.leave(idOf(0)).rebalance().reconcile()
    expect(story.ready).toBe('False NoMember')
    story.join(0).rebalance().reconcile(10)
  }
  expect(causes(story).slice(0, 2)).toEqual(['PollStalled', 'NewMember'])
  expect([story.diagnosed, story.status.sessionTimeoutMs]).toEqual([['SlowProcessing'], 60_000])
  story.reconcile(600)
  expect(story.diagnosed).toEqual([])
})

test('sessions that keep expiring in restarts are a timeout too tight, and slower than max', () => {
  const story = new Story({ spec: { sessionTimeout: { max: '60s' }, hold: { enabled: false } } })
  for (const ordinal of [0, 1, 2]) {
    story.remove(ordinal).start(ordinal).wait(59)
    story.leave(idOf(ordinal)).rebalance().wait(5)
    story.join(ordinal).rebalance().reconcile()
  }
  expect(story.diagnosed).toEqual(['TimeoutTooTight', 'RestartsSlowerThanMax'])
  story.resource.spec.sessionTimeout.max = '5m'
  story.reconcile(600)
  expect(story.diagnosed).toEqual([])
})

test('two processes that fence each other are reported', () => {
  const story = new Story()
  for (let round = 0; round < 3; round++) story.join(0).reconcile()
  expect(story.ready).toBe('False IdContested')
  expect(story.notices).toContainEqual(expect.objectContaining({ reason: 'MemberFenced', instanceId: idOf(0) }))
  story.reconcile(600)
  expect(story.ready).toBe('True Seated')
})

test.each([
  ['before', (story) => story.revive(0).reconcile()],
  ['after', (story) => story.revive(0)],
])('a process that exits as soon as it is fenced is reported, if its successor is seen %s its join', (_, start) => {
  const story = new Story()
  story.join(0).exit(0).wait(2)
  start(story)
  story.join(0).wait(2)
  expect(story.diagnosed).toEqual(['IdContested'])
})

test('in Proxy mode with no report, a member that fenced an app into a crash loop is not removed', () => {
  const story = new Story({ spec: { mode: 'Proxy' } })
  story.join(0).exit(0).wait(5)
  story.revive(0).reconcile()
  for (let loop = 0; loop < 8; loop++) {
    expect(only('release', [...story.exit(0).wait(40), ...story.revive(0).reconcile()])).toEqual([])
    expect(story.diagnosed).toContain('IdContested')
  }
})

test('a process that joins and crashes between two reports is no intruder', () => {
  const story = new Story()
  story.exit(0).wait(2)
  story.revive(0).join(0).exit(0).wait(2)
  story.revive(0).reconcile()
  story.join(0).wait(2)
  expect(story.diagnosed).toEqual([])
})

test("a rebalance while a rollout's last pod is away counts as one during the rollout", () => {
  const story = new Story()
  story.rebalance().reconcile()
  story.remove(0).start(0).reconcile()
  story.leave(idOf(0)).rebalance().reconcile()
  expect(story.status.recentRebalances.map(({ duringRollout }) => duringRollout)).toEqual([undefined, true])
})

test("two subscriptions under one Spring pod's id are a collision", () => {
  const story = new Story({ spec: { env: { preset: 'SpringBoot' } } })
  story.join(0, `${idOf(0)}-1`, { topics: ['refunds'] }).reconcile()
  expect(story.diagnosed).toContain('IdContested')
})

test('a Spring listener that lost its id to another stays reported until the process is replaced', () => {
  const story = new Story({ spec: { env: { preset: 'SpringBoot' } } })
  story
    .join(0, idOf(0), { topics: ['refunds'] })
    .rebalance()
    .reconcile()
  story.reconcile(3600)
  expect(story.ready).toBe('False IdContested')
  story
    .remove(0)
    .start(0)
    .join(0, idOf(0), { topics: ['refunds'] })
    .reconcile()
  expect(story.diagnosed).not.toContain('IdContested')
})

test('a fenced Spring listener stays reported through a rebalance, in which Kafka shows no subscriptions', () => {
  const story = new Story({ spec: { env: { preset: 'SpringBoot' } } })
  story.join(0, idOf(0), { topics: ['refunds'] }).reconcile()
  story.kafka.state = 'CompletingRebalance'
  for (const member of story.kafka.members) Object.assign(member, { topics: [], assignment: {} })
  story.reconcile()
  expect(story.ready).toBe('False IdContested')
})

test("a Spring listener's pattern may match a new topic in one thread before the others", () => {
  const story = new Story({ spec: { env: { preset: 'SpringBoot' } } })
  story.join(0, `${idOf(0)}-1`, { topics: ['orders', 'orders-eu'] }).reconcile()
  expect(story.diagnosed).not.toContain('IdContested')
})

test.each([
  ['MorePodsThanPartitions', { partitionCounts: { orders: 2 } }],
  ['HoldUnsupported', { generation: 'exhausted' }],
  ['UndeclaredGroup', { groupsByBaseId: new Map([[idOf(0), ['orders', 'audit']]]) }],
  ['AssignorChanged', { assignor: 'cooperative-sticky', generation: 2 }],
])('%s is a warning, and clears by itself', (reason, change) => {
  const story = new Story()
  Object.assign(story.kafka, change)
  story.reconcile()
  expect([story.ready, story.diagnosed]).toEqual(['True Seated', [reason]])
  Object.assign(story.kafka, { partitionCounts: { orders: 3 }, generation: 2, groupsByBaseId: undefined })
  story.reconcile(600)
  expect(story.diagnosed).toEqual([])
})

test('rebalances are counted by generation, and one with no visible cause says so', () => {
  const story = new Story()
  story.rebalance().rebalance().reconcile()
  expect(story.status).toMatchObject({ rebalances: 2, recentRebalances: [{ cause: 'Unknown', count: 2 }] })
  for (let round = 0; round < 20; round++) story.rebalance().reconcile()
  expect([story.status.rebalances, story.status.recentRebalances.length]).toEqual([22, 10])
})

test.each([
  ['sees it empty', { state: 'Empty', generation: 'unknown' }, ['SeatReleased', 'NewMember']],
  ['probes it just before it empties', { state: 'Empty', generation: 1 }, ['SeatReleased', 'NewMember']],
  ['never sees it empty', { state: 'PreparingRebalance', generation: 'unknown' }, ['NewMember']],
])('a group that empties and fills again counts twice if the operator %s', (_, between, explained) => {
  const story = new Story({ replicas: 1 })
  story.set.replicas = 0
  story.remove(0).reconcile()
  Object.assign(story.kafka, between)
  story.wait(3)
  story.set.replicas = 1
  Object.assign(story.start(0).join(0).kafka, { state: 'Stable', generation: 3 })
  story.reconcile()
  expect([story.status.rebalances, causes(story)]).toEqual([2, explained])
})

test.each(['Empty', 'PreparingRebalance'])(
  'a group that was first seen %s has rebalanced once it is Stable',
  (state) => {
    const story = new Story()
    Object.assign(story.status.group, { state, generation: undefined })
    story.kafka.generation = 40
    story.wait(6)
    expect(story.status.rebalances).toBe(1)
  },
)

test('where the generation cannot be read, the count is a lower bound', () => {
  const story = new Story()
  story.kafka.generation = 'unsupported'
  dynamic(story)
  story.wait(3)
  expect(story.status).toMatchObject({ rebalances: 1, rebalancesExact: false })
})

test('a topic added in a rollout gets one rebalance, once the rollout is over', () => {
  const story = new Story()
  story.set.rolling = true
  story.kafka.members[0].topics = ['orders', 'refunds']
  story.kafka.partitionCounts.refunds = 2
  expect(story.wait(60)).toEqual([])
  expect(story.ready).toBe('False UnownedPartitions')
  story.set.rolling = false
  expect(only('rebalance', story.wait(60))).toHaveLength(1)
  story.kafka.members[0].assignment.refunds = [0, 1]
  story.rebalance().reconcile()
  expect([story.ready, causes(story)]).toEqual(['True Seated', ['SubscriptionChanged']])
})

test('a pod that the API server refuses during adoption is named, with the likely cause', () => {
  const story = new Story({ set: { labelled: false }, pod: { labelled: false, instanceId: undefined } })
  story.kafka.members = []
  story.reconcile()
  story.set.labelled = true
  story.remove(2).wait(31)
  expect(story.ready).toBe('False ReplacementBlocked')
  expect(story.status.conditions[0].message).toMatch(/app-2 \(NotCreated\).*API server.*ResourceQuota/)
})

test('pods that wait for their turn to be created are not blocked', () => {
  const story = new Story()
  story.set.replicas = 100
  for (let ordinal = 3; ordinal < 60; ordinal++) story.start(ordinal).join(ordinal).reconcile()
  expect(story.notices.map(({ reason }) => reason)).not.toContain('ReplacementBlocked')
})

test('an injected timeout is only assumed in Env mode, and a session that ends far sooner is named', () => {
  const story = new Story()
  expect(story.status.sessionTimeoutAssumed).toBe(true)
  expect(new Story({ spec: { mode: 'Proxy' } }).status.sessionTimeoutAssumed).toBeUndefined()
  story.exit(0).wait(10)
  story.leave(idOf(0)).rebalance().reconcile()
  story.revive(0).join(0).rebalance().reconcile()
  expect(story.status.diagnoses).toMatchObject([
    { reason: 'TimeoutIgnored', message: expect.stringMatching(/app-0 ran out 10s .* KAFKA_SESSION_TIMEOUT_MS/) },
  ])
  story.restart(0, 2)
  expect(story.diagnosed).toEqual([])
})

test('in Env mode each member that comes back to a topic that it has dropped gets one rebalance, at once', () => {
  const story = new Story({ set: { rolling: true } })
  for (const ordinal of [2, 1]) {
    story
      .remove(ordinal)
      .start(ordinal)
      .join(ordinal, idOf(ordinal), { topics: ['refunds'] })
    expect(story.reconcile()).toMatchObject([{ type: 'rebalance' }])
    expect(story.rebalance().wait(30)).toMatchObject([{ type: 'openGate' }])
  }
  expect(causes(story)).toEqual(['SubscriptionChanged', 'SubscriptionChanged'])
})

test('in Proxy mode a seat that the sidecar gives up for changed topics is put down to them', () => {
  const story = new Story({ spec: { mode: 'Proxy' }, set: { rolling: true } })
  const rejoin = (ordinal) =>
    story
      .join(ordinal, idOf(ordinal), { topics: ['refunds'] })
      .rebalance()
      .wait(2)
  for (const ordinal of [2, 1]) {
    story.remove(ordinal).start(ordinal).wait(3)
    rejoin(ordinal)
  }
  story.remove(0).start(0).wait(3)
  story.leave(idOf(0)).kafka.state = 'PreparingRebalance'
  story.reconcile()
  rejoin(0)
  expect(causes(story)).toEqual(Array(3).fill('SubscriptionChanged'))
  expect(story.notices.filter(({ reason, warning }) => warning && reason !== 'UnownedPartitions')).toEqual([])
})

test.each([
  ['cooperative-sticky', 1, 'LeaderRejoined'],
  ['cooperative-sticky', 60, 'Unknown'],
  ['range', 1, 'Unknown'],
])('under %s, a rebalance with no visible cause %i s after a return reads %s', (assignor, seconds, cause) => {
  const story = new Story()
  story.kafka.assignor = assignor
  story.restart(0, 5)
  story.wait(seconds)
  story.rebalance().reconcile()
  expect(causes(story)).toEqual([cause])
})

test('partitions that cannot be counted just now are not taken for none', () => {
  const story = new Story()
  story.kafka.partitionCounts.orders = 4
  expect(story.wait(12)).toMatchObject([{ type: 'rebalance' }])
  story.rebalance().reconcile()
  const { partitionCounts } = story.kafka

  story.kafka.partitionCounts = undefined
  story.rebalance().reconcile()
  expect([story.status.group.partitions, story.diagnosed]).toEqual([4, ['UnownedPartitions']])
  expect(causes(story).at(-1)).toBe('Unknown')
  // The same unowned partitions get no second rebalance.
  story.kafka.partitionCounts = partitionCounts
  expect(story.wait(30)).toEqual([])
})
