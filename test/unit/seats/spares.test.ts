// The operator's part, through the real loop and the sidecar's real rules.
import { expect, test } from 'vitest'
import { diagnosed, groupAtRest, timed } from '../../simulation/fixed.ts'
import { comeToRest, consumersOf } from '../../simulation/rest.ts'
import { idOf, Story } from './story.ts'

async function withSpare({ spec = {}, replicas = 3, ...setting } = {}) {
  const group = await groupAtRest({
    spec: { mode: 'Proxy', spares: 1, ...spec },
    set: { replicas },
    identity: 'none',
    ...setting,
  })
  await group.history.run(5000)
  const reads = (ordinal) => consumersOf(group.set.pods.get(ordinal)).flatMap(({ reading }) => reading)
  return { ...group, reads, broker: group.stage.broker }
}

test('a command that cannot be stored is not sent', async () => {
  const { history, operator, set, reads } = await withSpare()
  const { store } = operator.term
  const { status } = store
  store.status = () => Promise.reject(operator.apiFailure)
  set.pods.get(0).crash()
  await history.run(400)
  expect(reads(2)).toEqual([])
  store.status = status
  expect(await history.runUntil(() => reads(2).length > 0, 2000, 50)).toBe(true)
})

test('a rollout takes the next pod down only when the spare is parked again', async () => {
  const { history, set, stage, reads } = await withSpare({ replicas: 4 })
  const spareAt = new Map()
  stage.api.watchers.push(({ kind, name, object }) => {
    if (kind !== 'pods' || !object?.deletedAt || name === 'app-3' || spareAt.has(name)) return
    spareAt.set(name, set.pods.get(3).sidecar.report().standby[0].parked)
  })
  history.rollOut(set, { timing: timed({ startMs: 20_000 }) })
  await comeToRest(history)
  expect([...spareAt.values()]).toMatchObject(Array(3).fill([{ armed: true }]))
  expect(reads(3)).toEqual([])
})

test('a cover is told once each way', async () => {
  const { history, set, witness } = await withSpare({ threads: 2 })
  witness.events.length = 0
  set.pods.get(0).delete()
  await history.run(1000)
  await comeToRest(history)
  const told = witness.events.filter(({ reason }) => ['SeatCovered', 'SeatHandedBack'].includes(reason))
  expect(told.map(({ reason, count }) => [reason, count])).toEqual([
    ['SeatCovered', 1],
    ['SeatHandedBack', 1],
  ])
})

test('a pod that crashes as it starts does not get its seat back each time', async () => {
  const { history, set, reads } = await withSpare()
  const partitions = reads(0)
  for (let crashes = 0; crashes < 5; crashes++) {
    set.pods.get(0).crash()
    await history.run(8000)
    expect([reads(0), reads(2)]).toEqual([[], partitions])
  }
})

test('a spare with fewer consumers than a seat is diagnosed, and the seat is held as without it', async () => {
  const { history, set, broker, reads } = await withSpare({ threads: 2 })
  const { template } = set.spec
  set.edit({ partition: 2, template: { ...template, threads: 1 } })
  await history.run(40_000)
  expect(diagnosed(history)).toEqual(['SpareUnfit'])
  const { rebalances } = broker
  template.timing = timed({ startMs: 8000 })
  set.pods.get(0).delete()
  await history.run(7000)
  expect([history.status.seats[0].state, reads(2)]).toEqual(['Held', []])
  await history.run(30_000)
  expect(broker.rebalances).toBe(rebalances)
})

test('with the channel blocked every pod is a seat, and restarts as fast as with no spares', async () => {
  const { history, set, broker, reads } = await withSpare({ channel: false })
  await history.run(31_000)
  expect([diagnosed(history), reads(2).length > 0]).toEqual([['SparesUnreachable'], true])
  const { rebalances } = broker
  history.rollOut(set, { timing: timed() })
  await comeToRest(history)
  expect(broker.rebalances).toBe(rebalances)
  expect(Math.max(...history.status.seats.map(({ lastRestart }) => lastRestart.durationMs))).toBeLessThan(4000)
})

test("with the operator down, a seat's own pod takes it back from the spare", async () => {
  const { history, operator, set, broker, reads } = await withSpare()
  const [partitions, { rebalances }] = [reads(0), broker]
  set.spec.template.timing = timed({ startMs: 10_000 })
  set.pods.get(0).delete()
  await history.run(8000)
  expect(reads(2)).toEqual(partitions)
  operator.stop()
  await history.run(20_000)
  expect([reads(0), reads(2), broker.rebalances]).toEqual([partitions, [], rebalances])
})

test('a pod whose app died while its sidecar was down gets its seat back, and is not diagnosed on the way', async () => {
  const { history, set, witness, broker, reads } = await withSpare()
  const [home, partitions, { rebalances }] = [set.pods.get(0), reads(0), broker]
  home.crashSidecar(200)
  home.crash()
  await history.run(25_000)
  expect([reads(0), broker.rebalances]).toEqual([partitions, rebalances])
  expect(witness.events.map(({ reason }) => reason)).not.toContain('NoMember')
})

const LATE = [30, 100, 300, 700, 2000].flatMap((ms) => ['Classic', 'Consumer'].map((protocol) => ({ ms, protocol })))

test.for(LATE)(
  'the spare goes to a $protocol seat once each time, though Kafka answers $ms ms late',
  async ({ ms, protocol }) => {
    const { history, operator, set, stage, broker, witness } = await withSpare({ spec: { protocol } })
    const [{ observe, perform }, { rebalances }] = [operator.term, broker]
    const [{ group }, { command }] = [observe, perform]
    const late = (view) => new Promise((resolve) => stage.clock.setTimer(ms, () => resolve(view)))
    observe.group = (...args) => group(...args).then(late)
    const covers = new Set()
    perform.command = (uid, given) => {
      if (given.role === 'Spare' && given.seat) covers.add(`${uid} ${given.epoch}`)
      command(uid, given)
    }
    history.rollOut(set, { timing: timed({ startMs: 10_000 }) })
    await history.run(120_000)
    expect([covers.size, history.status.seats.map(({ state }) => state)]).toEqual([2, ['Seated', 'Seated', 'Parked']])
    set.pods.get(0).crash()
    await history.run(60_000)
    expect([covers.size, history.status.seats[0].state, broker.rebalances]).toEqual([3, 'Seated', rebalances])
    expect(witness.events.filter(({ reason }) => reason === 'SeatHandedBack')).toHaveLength(3)
  },
)

test("a spare's slow init container is not taken for a blocked channel", () => {
  const sidecar = (state) => ({ initContainers: [{ name: 'seatkeeper', state, runs: 0 }] })
  const story = new Story({ spec: { mode: 'Proxy', spares: 1 }, pod: sidecar('running') })
  story.report(0, 'Connected').leave(idOf(2)).terminate(2).reconcile()
  story.start(2, { ...sidecar('waiting'), uid: 'another-pod' }).wait(60)
  expect(story.diagnosed).not.toContain('SparesUnreachable')
  story.start(2, sidecar('running')).wait(32)
  expect(story.diagnosed).toContain('SparesUnreachable')
})

test('with the channel blocked, a would-be spare that loses its member is not taken for parked', async () => {
  const { history, set } = await withSpare({ channel: false })
  await history.run(31_000)
  for (const consumer of consumersOf(set.pods.get(2))) consumer.kill()
  await history.run(90_000)
  expect([history.status.seats[2].state, history.status.conditions[0].reason]).toEqual(['NoMember', 'NoMember'])
})

test('a handback is told as one, though Kafka shows the join before the kubelet and the sidecar do', () => {
  const story = new Story({ spec: { mode: 'Proxy', spares: 1 } })
  function report(ordinal, role, seat, state, memberId?) {
    const report = story.report(ordinal, state, 0).reports.get(story.pod(ordinal).uid)
    report.standby = [{ groupId: 'orders', epoch: 9, role, seat, exited: false, parked: [] }]
    report.slots[0].memberId = memberId ?? report.slots[0].memberId
  }
  story.leave(idOf(2)).stall(0, 'PodInitializing').join(0)
  report(2, 'Spare', idOf(0), 'Connected')
  story.reconcile()
  expect(story.seat(0).coveredBy).toBe('app-2')
  report(2, 'Spare', null, 'Left')
  story.status.commands = undefined
  story.join(0)
  report(0, 'Home', idOf(0), 'Connected', '')
  story.reconcile()
  report(0, 'Home', idOf(0), 'Connected')
  story.revive(0).reconcile()
  expect(story.notices).toContainEqual(expect.objectContaining({ reason: 'SeatHandedBack', pod: 'app-0' }))
})
