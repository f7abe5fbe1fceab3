// Each of these is a fault that the random histories found.
import { expect, test } from 'vitest'
import { diagnosed, groupAtRest, pinned, timed } from '../../simulation/fixed.ts'
import { comeToRest } from '../../simulation/rest.ts'

test.for(['Classic', 'Consumer'])(
  'a %s member that joins before its pod is reported is seated, although the operator clock is behind',
  async (protocol) => {
    const { history, set, operator, last } = await groupAtRest({ spec: { protocol } })
    const timing = { startMs: 500, joinMs: 0, threadMs: 0, closeMs: 0, exitMs: 0, goneMs: 0, reportMs: 2000 }
    set.spec.template.timing = () => timing
    operator.skewMs = -5000
    last.delete()
    await history.run(15_000)
    expect(history.status.seated).toBe('2/2')
    expect(set.pods.get(1).pod.ready).toBe(true)
  },
)

test.for([1, 2])(
  'a restart with %i threads that a deaf cache missed is no contested id, although the clock jumped back',
  async (threads) => {
    const { history, set, operator } = await groupAtRest({ spec: { protocol: 'Consumer' } })
    operator.deaf = true
    operator.skewMs = -60_000
    history.rollOut(set, { threads })
    await history.run(12_000)
    operator.relist()
    await comeToRest(history)
    expect(diagnosed(history)).toEqual([])
  },
)

test('a force-deleted pod that was scaled away is removed once, though its seat has left the status', async () => {
  const { history, set, last } = await groupAtRest()
  history.witness.zombies.add(last.app)
  set.edit({ replicas: 1 })
  last.forget()
  await history.run(30_000)
  expect(history.witness.releases).toHaveLength(1)
  expect(diagnosed(history)).toContain('MemberReturned')
})

test('a force-deleted pod is removed once, although the clock jumps back after the removal', async () => {
  const { history, set, operator, last } = await groupAtRest()
  history.witness.zombies.add(last.app)
  operator.skewMs = 60_000
  set.edit({ replicas: 1 })
  last.forget()
  await history.stage.clock.runUntil(() => history.witness.releases.length > 0, 5000)
  await history.run(20)
  operator.skewMs = 0
  await history.run(30_000)
  expect(history.witness.releases).toHaveLength(1)
})

test('a KIP-848 member that takes its freed id back is reported, and not removed when its replacement crash-loops', async () => {
  const { history, last } = await groupAtRest({ spec: { protocol: 'Consumer' } })
  history.witness.zombies.add(last.app)
  history.blocked.set('app-1', 'CrashLoopBackOff')
  last.forget()
  await history.run(30_000)
  expect(history.witness.releases).toEqual([])
  expect(diagnosed(history)).toContain('MemberReturned')
})

/** Force-deletes the last pod, whose process lives on. Its replacement runs, and is slow to join. */
async function zombieBesideReplacement(threads: number) {
  const group = await groupAtRest({ threads, set: { ordered: true } })
  group.set.spec.template.timing = timed({ joinMs: 60_000 })
  group.witness.zombies.add(group.last.app)
  group.last.forget()
  await group.history.run(1500)
  return group
}

/** Holds back the events of pods, and returns how to deliver them. */
function delayPodEvents(operator) {
  const [watch, late] = [operator.watch.bind(operator), []]
  operator.watch = (change) => (change.kind === 'pods' ? late.push(change) : watch(change))
  return () => {
    operator.watch = watch
    late.forEach(watch)
  }
}

const removalsOf = ({ releases }, pod) => releases.filter(({ pods }) => pods.includes(pod)).length

test.for([1, 2])(
  'a force-deleted process with %i threads is removed once, although a late watch still shows its replacement running',
  async (threads) => {
    const { history, set, operator, witness } = await zombieBesideReplacement(threads)
    set.edit({ deleted: true })
    await history.run(50)
    const deliver = delayPodEvents(operator)
    await history.run(16_000)
    deliver()
    await history.run(10_000)
    expect(removalsOf(witness, 'app-1')).toBe(1)
  },
)

test('a force-deleted process is removed once, although the watch lost the end of its replacement', async () => {
  const { history, set, operator, witness } = await zombieBesideReplacement(2)
  set.edit({ replicas: 1 })
  await history.run(50)
  operator.deaf = true
  await history.run(6000)
  operator.relist()
  await history.run(10_000)
  expect(removalsOf(witness, 'app-1')).toBe(1)
})

test('under OrderedReady a stopped seat does not wait for the next pod to stop', async () => {
  const { history, set, witness, stage } = await groupAtRest({ set: { replicas: 3, ordered: true } })
  Object.assign(set.pods.get(2).main.timing, { closeMs: 500, exitMs: 0, reportMs: 0, goneMs: 0 })
  Object.assign(set.pods.get(1).main.timing, { closeMs: 5000 })
  const stoppedAt = stage.clock.now + 500
  set.edit({ replicas: 1 })
  await comeToRest(history)
  expect(witness.releases.map(({ pods }) => pods)).toEqual([['app-2'], ['app-1']])
  expect(witness.releases[0].at - stoppedAt).toBeLessThan(200)
})

test('a force-deleted process that joins again beside a crash-looping replacement is not removed a second time', async () => {
  const { history, witness, last } = await groupAtRest()
  witness.zombies.add(last.app)
  history.blocked.set('app-1', 'CrashLoopBackOff')
  last.forget()
  await history.run(90_000)
  expect(removalsOf(witness, 'app-1')).toBe(1)
})

test('a force-deleted process is not removed again by a leader whose predecessor never recorded the removal', async () => {
  const { history, set, operator, witness, last } = await groupAtRest()
  witness.zombies.add(last.app)
  operator.term.store.status = () => new Promise(() => {})
  set.edit({ replicas: 1 })
  last.forget()
  await history.run(5000)
  operator.start()
  await history.run(30_000)
  expect(removalsOf(witness, 'app-1')).toBe(1)
})

test('a member that joined just after a force-deleted one was removed is released as usual once its run has lasted', async () => {
  const { history, set, witness, last } = await groupAtRest()
  set.edit({ replicas: 1 })
  last.powerOff()
  last.forget()
  await history.run(2000)
  set.edit({ replicas: 2 })
  await history.run(45_000)
  set.edit({ replicas: 1 })
  await history.run(3000)
  expect(removalsOf(witness, 'app-1')).toBe(2)
})

test('a replacement whose second container crash-loops is released after the patience, however short the backoff', async () => {
  const { history, witness, last } = await groupAtRest({ layout: 'helperFirst' })
  history.blocked.set('app-1', 'CrashLoopBackOff')
  last.delete()
  await history.run(14_000)
  expect([removalsOf(witness, 'app-1'), diagnosed(history)]).toEqual([1, ['ReplacementBlocked']])
})

const twoContainers = ['helper', 'helperFirst', 'twoApps'].flatMap((layout) => [5000, -5000].map((ms) => [layout, ms]))

test.for(twoContainers)(
  'in a pod like %s, with a clock off by %i ms, a crash costs the other container no member',
  async ([layout, skewMs]) => {
    for (const position of [0, 1]) {
      const { history, set, last, stage } = await groupAtRest({ layout, skewMs })
      const [crashing, healthy] = [last.containers[position], last.containers[1 - position]]
      const members = () =>
        stage.broker.observe().members.filter(({ memberId }) => stage.broker.holderOf(memberId).host === healthy.app)
      const before = members().map(({ memberId }) => memberId)
      // A rebalance in the middle makes the planner remove whatever it takes for stopped.
      for (const replicas of [2, 3, 3, 3]) {
        crashing.crash()
        set.edit({ replicas })
        await history.run(4000)
      }
      await comeToRest(history)
      expect(members().map(({ memberId }) => memberId)).toEqual(before)
    }
  },
)

test('with minReadySeconds and two pods down, the seat whose pod waits its turn is kept', async () => {
  const { history, set, stage, witness } = await groupAtRest({
    set: { replicas: 3, ordered: true, minReadyMs: 30_000 },
  })
  const { rebalances } = stage.broker
  for (const ordinal of [0, 1]) set.pods.get(ordinal).delete()
  await history.run(25_000)
  expect([set.pods.has(1), diagnosed(history)]).toEqual([false, []])
  await comeToRest(history)
  expect([witness.releases, stage.broker.rebalances]).toEqual([[], rebalances])
})

test.for(['the operator', 'Kafka'])(
  'a crash loop that began while %s was down is no contested id, and no sample',
  async (down) => {
    const { history, set, operator, last } = await groupAtRest({ spec: { mode: 'Proxy' }, channel: false })
    set.spec.template.timing = timed({ joinMs: 1000 })
    if (down === 'Kafka') operator.kafkaDown = true
    else operator.stop()
    last.crash()
    await history.run(2000)
    last.crash()
    await history.run(1600)
    if (down === 'Kafka') operator.kafkaDown = false
    else operator.start()
    for (let crashes = 0; crashes < 5; crashes++) {
      await history.run(crashes === 0 ? 1500 : 3100)
      last.crash()
    }
    await comeToRest(history)
    expect([diagnosed(history), history.status.sizing.samplesMs.filter((ms) => ms < 1000)]).toEqual([[], []])
  },
)

test('a consumer that was reopened just before a scale-down goes in the same request as the others', async () => {
  const setting = { spec: { mode: 'Proxy' }, identity: 'none', set: { replicas: 3 } }
  const { history, set, witness, last } = await groupAtRest(setting)
  await history.run(10_000)
  const consumer = last.app.consumers.pop()
  consumer.close()
  await history.run(50)
  last.app.consume(consumer.config)
  await history.run(1000)
  Object.assign(last.main.timing, { closeMs: 200, exitMs: 400, reportMs: 0, goneMs: 3000 })
  Object.assign(set.pods.get(1).main.timing, { closeMs: 1000 })
  set.edit({ replicas: 1 })
  await comeToRest(history)
  expect(witness.releases).toHaveLength(1)
})

test("under KIP-848 a consumer that joins before its neighbour's first heartbeat to a restarted sidecar gets a slot of its own", async () => {
  const { history, set, last, stage } = await groupAtRest({
    spec: { mode: 'Proxy', protocol: 'Consumer' },
    identity: 'none',
  })
  const [first] = last.app.consumers
  last.crashSidecar(0)
  await history.run(0)
  last.app.consume(first.config)
  await history.run(10_000)
  expect([stage.broker.observe().members.length, stage.broker.atRest]).toEqual([set.spec.replicas + 1, true])
})

test("a container that has rejoined twice in step does not make another consuming container's member its own", async () => {
  const { history, set, stage, witness } = await groupAtRest({ layout: 'twoApps', spec: pinned('8s') })
  history.rollOut(set, { timing: (crashes) => timed({ startMs: crashes === 2 ? 7500 : 500 })() })
  await comeToRest(history)
  const [crashing, healthy] = set.pods.get(1).containers
  // The second restart outlasts its session, so that only the other container's member is left from before.
  for (const ms of [5000, 30_000]) {
    crashing.crash()
    await history.run(ms)
  }
  expect([witness.releases, healthy.app.consumers[0].running, stage.broker.atRest]).toEqual([[], true, true])
})

test('a KIP-848 consumer that is closed and opened between two observations is no contested id', async () => {
  const { history, last } = await groupAtRest({ spec: { protocol: 'Consumer' } })
  await history.run(10_000)
  const consumer = last.app.consumers.pop()
  consumer.close()
  last.app.consume(consumer.config)
  await history.run(10_000)
  expect(diagnosed(history)).toEqual([])
})

test("a consumer that is reopened while another container backs off is not taken for that container's", async () => {
  const setting = { layout: 'twoApps', stockBackoff: true, spec: pinned('8s'), set: { replicas: 1 } }
  const { history, set, witness } = await groupAtRest(setting)
  history.rollOut(set, { timing: (crashes) => timed({ joinMs: crashes > 1 ? 5000 : 200 })() })
  await comeToRest(history)
  const [healthy, crashing] = set.pods.get(0).containers
  crashing.crash()
  await history.run(7000)
  crashing.crash()
  await history.run(3000)
  const consumer = healthy.app.consumers.pop()
  consumer.close()
  healthy.app.consume(consumer.config)
  await history.runUntil(() => crashing.app.alive, 15_000)
  await history.run(1000)
  crashing.crash()
  await history.run(18_000)
  expect(witness.releases).toEqual([])
})

test('a pod that misses injection twice, each time while the operator is down, is still healed', async () => {
  const { history, set, operator, last } = await groupAtRest()
  const untilReplaced = ({ pod }) =>
    history.runUntil(() => ![undefined, pod.uid].includes(set.pods.get(1)?.pod.uid), 60_000)
  operator.stop()
  last.delete()
  await untilReplaced(last)
  const missed = set.pods.get(1)
  operator.start()
  await history.runUntil(() => history.status.healing, 60_000, 10)
  operator.stop()
  await untilReplaced(missed)
  expect(set.pods.get(1).pod.instanceId).toBeUndefined()
  operator.start()
  await comeToRest(history)
  expect(history.witness.replacements).toBe(2)
})
