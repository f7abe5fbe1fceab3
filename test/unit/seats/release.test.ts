import { expect, test } from 'vitest'
import { idOf, only, releases, Story } from './story.ts'

test('a group at rest is Ready, causes no action and keeps one status', () => {
  const story = new Story()
  const before = story.status
  expect(story.wait(30)).toEqual([])
  expect(story.status).toEqual(before)
  expect([story.ready, story.status.seated]).toEqual(['True Seated', '3/3'])
})

test('a seat that is scaled away is released only once its process has stopped', () => {
  const story = new Story()
  story.set.replicas = 2
  expect(story.wait(5)).toEqual([])
  expect(story.terminate(2).wait(20)).toEqual([])
  expect(releases(story.exit(2).reconcile())).toEqual([[`${idOf(2)}: ScaledDown`]])
  story.reconcile()
  expect(story.status.seats).toHaveLength(2)
  expect(story.status.recentRebalances).toMatchObject([{ cause: 'SeatReleased', count: 1 }])
})

test('seats that terminate together go in one request, after the last of them', () => {
  const story = new Story()
  story.set.replicas = 1
  expect(story.terminate(1).terminate(2).exit(2).wait(5)).toEqual([])
  expect(releases(story.exit(1).reconcile())).toEqual([[`${idOf(1)}: ScaledDown`, `${idOf(2)}: ScaledDown`]])
})

test('a stopped seat waits at most 10 s for a slow one', () => {
  const story = new Story()
  story.set.replicas = 1
  expect(story.terminate(1).terminate(2).exit(2).wait(10)).toEqual([])
  expect(releases(story.reconcile())).toEqual([[`${idOf(2)}: ScaledDown`]])
})

test('under OrderedReady a seat does not wait for the pods that go after it', () => {
  const story = new Story({ set: { ordered: true } })
  story.set.replicas = 0
  expect(releases(story.terminate(2).exit(2).reconcile())).toEqual([[`${idOf(2)}: ScaledDown`]])
})

test('a moved first ordinal retires the low seats', () => {
  const story = new Story()
  story.set.start = 1
  expect(releases(story.start(3).remove(0).reconcile())).toEqual([[`${idOf(0)}: ScaledDown`]])
})

test('the orphans of a deleted StatefulSet keep their seats while they run', () => {
  const story = new Story()
  story.set = undefined
  expect(story.wait(5)).toEqual([])
  expect(releases(story.remove(0).reconcile())).toEqual([[`${idOf(0)}: StatefulSetDeleted`]])
})

test('a scale-down that is undone in time keeps the seat', () => {
  const story = new Story()
  story.set.replicas = 2
  story.terminate(2).reconcile()
  story.set.replicas = 3
  expect(releases(story.remove(2).start(2).wait(10))).toEqual([])
  expect(story.notices.map(({ reason }) => reason)).toContain('SeatHeld')
})

test('a mesh proxy that outlives the app delays no release', () => {
  const story = new Story()
  story.pod(2).containers.push({ name: 'istio-proxy', state: 'running', runs: 1 })
  story.set.replicas = 2
  expect(releases(story.terminate(2).exit(2).reconcile())).toHaveLength(1)
})

test('a pod that opts out is released as it stops, and one that never opted in is not', () => {
  const leaving = new Story()
  leaving.set.labelled = false
  expect(leaving.wait(3)).toEqual([])
  expect(releases(leaving.remove(1).reconcile())).toEqual([[`${idOf(1)}: OptedOut`]])

  const never = new Story({ set: { labelled: false }, pod: { labelled: false, instanceId: undefined } })
  expect(never.remove(1).wait(60)).toEqual([])
})

test('ids that the new process does not take up are released one patience after it joined', () => {
  const story = new Story()
  story
    .join(0, `${idOf(0)}-1`)
    .rebalance()
    .wait(5)
  story.restart(0, 3)
  expect(releases(story.wait(29))).toEqual([])
  expect(releases(story.reconcile())).toEqual([[`${idOf(0)}-1: LeftBehind`]])
})

test('a changed template releases the old id', () => {
  const story = new Story()
  story.resource.spec.instanceIdTemplate = '{pod}'
  story.remove(0).start(0, { instanceId: 'app-0' }).join(0)
  expect(releases(story.wait(31))).toEqual([[`${idOf(0)}: LeftBehind`]])
})

test.each(['ImagePullBackOff', 'CreateContainerConfigError', 'CrashLoopBackOff'])(
  'a replacement in %s is released after the patience',
  (reason) => {
    const story = new Story()
    expect(releases(story.remove(0).stall(0, reason).wait(30))).toEqual([])
    expect(story.ready).toBe('False ReplacementBlocked')
    expect(releases(story.wait(60))).toEqual([[`${idOf(0)}: ReplacementCannotStart`]])
  },
)

test('a replacement that is merely slow is never released', () => {
  const story = new Story()
  expect(releases(story.remove(0).stall(0, 'ContainerCreating').wait(200))).toEqual([])
})

test('a pod that OrderedReady has not created yet is only as stuck as the one before it', () => {
  const story = new Story({ set: { ordered: true } })
  expect(releases(story.remove(1).remove(2).stall(1, 'ContainerCreating').wait(60))).toEqual([])
  story.pod(1).containers[0].reason = 'ErrImagePull'
  expect(releases(story.wait(31)).flat()).toHaveLength(2)
})

test('a crash loop that never joins costs one release, and no sample', () => {
  const story = new Story()
  const actions = Array.from({ length: 20 }, () => [...story.exit(0).wait(4), ...story.revive(0).wait(2)]).flat()
  expect(releases(actions)).toEqual([[`${idOf(0)}: ReplacementCannotStart`]])
  story.join(0).reconcile()
  expect(story.status.sizing.samplesMs).toEqual([])
})

test('a rebalance waits for a seat that is about to return, and no longer', () => {
  const story = new Story()
  story.remove(0).stall(0, 'ContainerCreating').reconcile()
  story.kafka.state = 'PreparingRebalance'
  expect(story.wait(5)).toEqual([])
  expect(releases(story.wait(6))).toEqual([[`${idOf(0)}: RebalanceWaiting`]])
})

test('a seat on an unreachable node is neither held nor released', () => {
  const story = new Story()
  story.world.unreachableNodes = ['node-2']
  story.set.replicas = 2
  story.kafka.state = 'PreparingRebalance'
  expect(story.terminate(2).wait(100)).toEqual([])
  expect([story.seat(2).state, story.ready]).toEqual(['Unknown', 'False NodeUnreachable'])
})

test('a member that comes back after its removal is reported and left alone', () => {
  const story = new Story()
  story.set.replicas = 2
  expect(releases(story.remove(2).reconcile())).toHaveLength(1)
  story.kafka.partitionCounts.orders = 2
  story.wait(3)
  expect([...story.join(2).wait(15), ...story.reconcile(700), ...story.reconcile()]).toEqual([])
  expect(story.diagnosed).toContain('MemberReturned')
})

test('a removal that a coordinator failover undid is made again', () => {
  const story = new Story()
  const { members } = story.kafka
  story.set.replicas = 2
  story.remove(2).reconcile()
  story.kafka.members = members
  expect(releases(story.reconcile())).toHaveLength(1)
})

test('only whole ids of our own seats are released', () => {
  const story = new Story({ replicas: 12 })
  for (const id of [`${idOf(1)}-0`, `${idOf(1)}_2_3`, `${idOf(1)}-x`, 'd.shop.app.1', 'c.other.app.1'])
    story.join(1, id)
  story.wait(2)
  Object.assign(story.set, { start: 2, replicas: 10 })
  expect(releases(story.remove(1).remove(0).reconcile())).toEqual([
    [idOf(0), idOf(1), `${idOf(1)}-0`, `${idOf(1)}_2_3`].map((id) => `${id}: ScaledDown`),
  ])
  expect(story.diagnosed).toContain('ForeignMembers')
})

test('with pod names as ids, neither a lookalike StatefulSet nor an unseen ordinal is touched', () => {
  const story = new Story({ replicas: 0, spec: { instanceIdTemplate: '{pod}' } })
  story.otherSets = [{ ...story.set, name: 'app-1', replicas: 1 }]
  story.set.replicas = 2
  story.start(0, { instanceId: 'app-0' }).join(0).start(1, { instanceId: 'app-1' }).join(1)
  story.join(1, 'app-1-0').join(7, 'app-7').wait(2)
  story.set.replicas = 1
  expect(releases(story.remove(1).wait(20))).toEqual([['app-1: ScaledDown']])
})

test('a seat scaled away while the operator had no status is released by its id', () => {
  const story = new Story()
  story.resource.status = undefined
  story.set.replicas = 2
  expect(releases(story.remove(2).reconcile())).toEqual([[`${idOf(2)}: ScaledDown`]])
})

test("a member that came back is not removed again when the pod's other member is released later", () => {
  const story = new Story()
  story.resource.status.released = [
    { pod: 'app-2', at: new Date(story.now).toISOString(), run: story.seat(2).run, members: ['gone'] },
  ]
  story.set.replicas = 2
  story.remove(2).join(2, `${idOf(2)}-1`)
  expect(releases(story.wait(30))).toEqual([[`${idOf(2)}: ScaledDown`]])
  expect(story.diagnosed).toContain('MemberReturned')
})

test('a suspended resource acts on nothing but gates', () => {
  const story = new Story({ spec: { suspend: true } })
  story.set.replicas = 2
  story.remove(2).remove(0).start(0)
  expect(story.wait(60).map(({ type }) => type)).toEqual(['openGate'])
})

test('a crashed KIP-848 member has its id freed once, and one that said it was leaving does not', () => {
  const story = new Story({ spec: { protocol: 'Consumer' } })
  story.kafka.members[1].epoch = -2
  const actions = story.exit(0).exit(1).wait(10)
  expect(only('vacate', actions).map(({ pod }) => pod)).toEqual(['app-0'])
  expect(story.holds).toBe(0)
})
