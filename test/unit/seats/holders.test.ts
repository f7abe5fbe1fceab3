import fc from 'fast-check'
import { expect, test } from 'vitest'
import { idOf, only, releases, Story } from './story.ts'

const proxy = { mode: 'Proxy' }
const orders = [[['app', 'shipper']], [['shipper', 'app']]]

/** One turn of a crash loop whose runs join. */
function crashAndRejoin(story: Story) {
  const actions = [...story.backOff(0).wait(4), ...story.revive(0).reconcile()]
  return [...actions, ...story.join(0).reconcile()]
}

test.each(orders)('among %j, an app with a missing image is released after the patience', (containers) => {
  const story = new Story({ containers })
  expect(releases(story.remove(0).stall(0, 'ImagePullBackOff').wait(30))).toEqual([])
  expect(story.ready).toBe('False ReplacementBlocked')
  expect(releases(story.reconcile())).toEqual([[`${idOf(0)}: ReplacementCannotStart`]])
})

test.each(orders)('among %j, an app that crash-loops is found out, and released as if it were alone', (containers) => {
  const story = new Story({ containers })
  expect([...crashAndRejoin(story), ...crashAndRejoin(story)]).toEqual([])
  expect(releases(story.backOff(0).wait(30))).toEqual([])
  expect(story.ready).toBe('False ReplacementBlocked')
  expect(releases(story.reconcile())).toEqual([[`${idOf(0)}: ReplacementCannotStart`]])
  expect(story.diagnosed).toEqual(['ReplacementBlocked'])
})

test('an app that never joins again beside a helper is not Ready, and with no report is left to its session', () => {
  const story = new Story({ containers: ['app', 'shipper'] })
  expect(story.backOff(0).wait(55)).toEqual([])
  expect(story.ready).toBe('False ReplacementBlocked')
})

test.each(orders)(
  "among %j, the sidecar's word that it is disconnected has it released after the patience",
  (containers) => {
    const story = new Story({ containers, spec: proxy })
    expect(story.report(0, 'Disconnected').backOff(0).wait(30)).toEqual([])
    expect(story.ready).toBe('False ReplacementBlocked')
    expect(releases(story.reconcile())).toHaveLength(1)
  },
)

test.each(orders)('among %j, a connection that closes beside a helper known to crash removes nobody', (containers) => {
  const story = new Story({ containers, spec: proxy })
  story.report(0, 'Connected').backOff(0, 'shipper').wait(2)
  story.report(0, 'Disconnected').kafka.state = 'PreparingRebalance'
  for (const seconds of [10, 40])
    expect([...story.revive(0, 'shipper').reconcile(), ...story.backOff(0, 'shipper').wait(seconds)]).toEqual([])
})

test.each(orders)('among %j, a helper that crash-loops removes nobody, and the seat ends up Seated', (containers) => {
  const story = new Story({ containers })
  story.kafka.state = 'PreparingRebalance'
  for (const seconds of [10, 20, 40, 80])
    expect([...story.backOff(0, 'shipper').wait(seconds), ...story.revive(0, 'shipper').wait(2)]).toEqual([])
  story.rebalance().reconcile()
  expect([story.ready, story.status.sizing.samplesMs]).toEqual(['True Seated', []])
})

test("with a report, a helper's crash does not even show", () => {
  const story = new Story({ containers: ['shipper', 'app'], spec: proxy })
  story.report(0, 'Connected').backOff(0, 'shipper').wait(60)
  expect([story.ready, story.notices]).toEqual(['True Seated', []])
})

test('of two app containers, the one that runs on never loses its member, whatever the other and the clocks do', () => {
  const step = fc.record({
    act: fc.constantFrom('exit', 'backOff', 'revive', 'join', 'rebalance'),
    seconds: fc.nat(40),
  })
  const property = fc.property(
    fc.array(step, { maxLength: 15 }),
    fc.constantFrom(...orders),
    fc.integer(),
    (steps, [containers], skewMs) => {
      const story = new Story({ containers, replicas: 1, spec: { patience: '5s' } })
      story.join(0, `${idOf(0)}-1`).reconcile()
      story.pod(0).createdAt += skewMs
      for (const { act, seconds } of steps) {
        if (act === 'rebalance') story.kafka.state = 'PreparingRebalance'
        else story[act](0)
        const removed = releases([...story.reconcile(0), ...story.wait(seconds)]).flat()
        expect(removed.filter((each) => each.startsWith(`${idOf(0)}-1`))).toEqual([])
      }
    },
  )
  fc.assert(property, { seed: 1, numRuns: 50 })
})

test('a consumer that is closed in a running app is released after 5 s, and the seat is not healthy', () => {
  const story = new Story({ spec: proxy })
  expect(story.report(0, 'Left').wait(5)).toEqual([])
  expect(story.ready).toBe('False Restarting')
  expect(releases(story.reconcile())).toEqual([[`${idOf(0)}: ConsumerClosed`]])
  story.reconcile()
  expect(story.ready).toBe('False NoMember')
  story.join(0).report(0, 'Connected').rebalance().reconcile()
  expect([story.ready, story.diagnosed]).toEqual(['True Seated', []])
})

test('a KIP-848 consumer that is closed needs no report', () => {
  const story = new Story({ spec: { protocol: 'Consumer' } })
  story.kafka.members[0].epoch = -2
  expect(releases(story.wait(6))).toEqual([[`${idOf(0)}: ConsumerClosed`]])
})

test('a consumer that reopens at once keeps its seat, and contests nothing', () => {
  const story = new Story({ spec: proxy })
  for (let round = 0; round < 4; round++)
    expect([...story.report(0, 'Left').reconcile(), ...story.join(0).report(0, 'Connected').wait(9)]).toEqual([])
  expect([story.ready, story.diagnosed]).toEqual(['True Seated', []])
})

test('a new member that a report lists only later is cleared of suspicion', () => {
  const story = new Story({ spec: proxy })
  story.join(0).reconcile()
  expect(story.diagnosed).toEqual(['IdContested'])
  story.report(0, 'Connected').reconcile()
  expect(story.diagnosed).toEqual([])
})

test('a leave is part of the restart of a pod that terminates, and ends a scale-down before the exit', () => {
  const story = new Story({ spec: proxy })
  expect(story.terminate(0).report(0, 'Left').wait(20)).toEqual([])
  expect(story.seat(0).state).toBe('Held')
  story.set.replicas = 2
  expect(story.terminate(2).report(2, 'Connected').wait(5)).toEqual([])
  expect(releases(story.report(2, 'Left').reconcile())).toEqual([[`${idOf(2)}: ScaledDown`]])
})

test('a closed connection alone removes nobody', () => {
  const story = new Story({ spec: proxy })
  story.kafka.state = 'PreparingRebalance'
  expect(story.report(0, 'Disconnected').wait(100)).toEqual([])
})

test.each(['Fenced', 'Connected'])('an intruder beside a %s consumer is named, and outlasts the pod', (state) => {
  const story = new Story({ spec: proxy })
  story.report(2, state).join(2).wait(3)
  expect(story.ready).toBe('False IdContested')
  story.set.replicas = 2
  expect(story.remove(2).wait(60)).toEqual([])
})

test('a member that another pod holds is neither held nor removed, even once that pod stops reporting', () => {
  const story = new Story({ spec: proxy })
  story.remove(0).stall(0, 'ImagePullBackOff').join(0).report(2, 'Connected', 0)
  const standby = { groupId: 'orders', epoch: 1, role: 'Spare', seat: idOf(0), exited: false, parked: [] }
  story.reports.get(story.pod(2).uid).standby = [standby]
  story.reconcile()
  story.reports.clear()
  story.kafka.state = 'PreparingRebalance'
  expect(story.wait(100)).toEqual([])
  expect([story.holds, story.seat(0).reason]).toEqual([0, 'Covered'])
  expect(releases(story.remove(2).wait(6)).flat()).toContain(`${idOf(0)}: ReplacementCannotStart`)
})

test("a pod that reports another's member under its own instance id changes nothing", () => {
  const story = new Story({ spec: proxy })
  story.report(2, 'Left', 0).reports.get(story.pod(2).uid).slots[0].instanceId = idOf(2)
  expect([story.wait(10), story.seat(0).reason]).toEqual([[], undefined])
})

test("a pod that is no spare and says that another seat's member has left changes nothing", () => {
  const story = new Story({ spec: proxy })
  story.report(2, 'Left', 0)
  expect([story.wait(10), story.seat(0).state]).toEqual([[], 'Seated'])
})

test('a leave that the sidecar sends on, as after a stalled poll loop, is put down to that', () => {
  const story = new Story({ spec: proxy })
  story.report(0, 'Left').wait(4)
  story.leave(idOf(0)).rebalance().reconcile()
  expect(story.status.recentRebalances).toMatchObject([{ cause: 'PollStalled' }])
})

test('a pod is read afresh when it has a new member or loses one, and not otherwise', () => {
  const story = new Story()
  const confirmed = () => story.reconcile() && story.plan.confirm
  expect(confirmed()).toEqual([])
  story.remove(0).start(0).join(0)
  expect(confirmed()).toEqual(['app-0'])
  story.remove(2).set.replicas = 2
  expect(confirmed()).toEqual(['app-2'])
})

test('a release that runs but never joins is named and released, a patience past the measured restarts', () => {
  const story = new Story()
  story.restart(0, 5)
  expect(story.remove(2).start(2).wait(36)).toEqual([])
  expect(releases(story.reconcile())).toEqual([[`${idOf(2)}: ReplacementHangs`]])
  expect(only('openGate', story.wait(600))).toEqual([])
  expect(story.ready).toBe('False NoMember')
})

test('a run that could not join during an outage of Kafka gets its time afresh', () => {
  const story = new Story()
  story.restart(0, 5)
  story.remove(2).start(2).reconcile()
  story.reconcile(120)
  expect(releases(story.wait(30))).toEqual([])
  expect(releases(story.wait(10))).toEqual([[`${idOf(2)}: ReplacementHangs`]])
  story.reconcile(120)
  expect(story.ready).toBe('False NoMember')
})

test('with no measured restart it is held, with a warning', () => {
  const story = new Story()
  expect(story.remove(2).start(2).wait(200)).toEqual([])
  expect([story.seat(2).state, story.diagnosed]).toEqual(['Held', ['SlowStart']])
})

test('the patience runs from when the seat was left, however late the obstacle shows', () => {
  const story = new Story()
  story.remove(0).stall(0, 'ContainerCreating').wait(14)
  story.container(0).reason = 'ErrImagePull'
  expect(releases(story.wait(16))).toEqual([])
  expect(releases(story.reconcile())).toHaveLength(1)
})

test('a pod that waits out the minReadySeconds of the one before it keeps its seat', () => {
  const story = new Story({ set: { ordered: true, minReadyMs: 60_000 } })
  story.remove(1).remove(2).start(1).join(1)
  expect(releases(story.wait(61))).toEqual([])
  expect(story.seat(2).state).toBe('Held')
  expect(releases(story.wait(10))).toEqual([[`${idOf(2)}: ReplacementCannotStart`]])
})

test('under OrderedReady a stopped seat does not wait for the next pod, even once that terminates', () => {
  const story = new Story({ set: { ordered: true } })
  story.set.replicas = 1
  expect(releases(story.remove(2).terminate(1).reconcile())).toEqual([[`${idOf(2)}: ScaledDown`]])
})
