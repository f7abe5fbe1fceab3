import { expect, test } from 'vitest'
import { plan } from '../../../seats/plan.ts'
import { play } from '../../../simulator/forecast/scenario.ts'
import { ThriftyOperator } from '../../../simulator/forecast/thrifty-operator.ts'
import { groupAtRest } from '../../simulation/fixed.ts'
import { comeToRest } from '../../simulation/rest.ts'
import { ask, objectsWith } from '../simulator/example.ts'

test.for([
  ['wiped', () => undefined],
  ['edited', (status) => ({ ...status, seated: '0/9' })],
])('a status that somebody has %s is written again', async ([, change]: any) => {
  const { history, stage, last } = await groupAtRest()
  last.delete()
  await comeToRest(history)
  await history.run(60_000)
  const { status } = history
  stage.api.apply({ ...history.resource, status: change(status) })
  await history.run(10_100)
  expect(history.status).toEqual(status)
  expect(status.sizing.samplesMs).toHaveLength(1)
})

test.for([
  ['Classic', 10_000],
  ['Consumer', 5000],
])('a %s group that has not changed for a minute is polled every %i ms', async ([protocol, periodMs]) => {
  const periods: number[] = []
  const options = {
    planner(world) {
      const planned = plan(world)
      periods.push(planned.wakeInMs)
      return planned
    },
  }
  const { history, last } = await groupAtRest({ spec: { protocol }, options })
  await history.run(120_000)
  expect(periods.at(-1)).toBe(periodMs)
  last.delete()
  await comeToRest(history)
  await history.run(20_000)
  expect(periods.at(-1)).toBe(5000)
})

test("a deposed leader's write that arrives after the next leader's is refused", async () => {
  const { history, operator, last } = await groupAtRest()
  const { store } = operator.term
  const write = store.status
  let deliver
  store.status = (...request) => {
    deliver = () => write(...request)
    return new Promise(() => {})
  }
  last.delete()
  await history.run(300)
  operator.start()
  await comeToRest(history)
  const { version } = history.resource
  const answer = deliver()
  await history.run(50)
  expect([await answer, history.resource.version]).toEqual([undefined, version])
})

test('a deposed leader whose write is refused does not try again', async () => {
  const { history, operator, stage, last } = await groupAtRest()
  const { term } = operator
  const write = term.store.status
  term.store.status = (...request) => {
    stage.api.apply({ ...history.resource, status: { ...history.status, seated: 'next' } })
    term.leads = () => false
    return write(...request)
  }
  last.delete()
  await history.run(5000)
  expect(history.status.seated).toBe('next')
})

test('status is written over a change of the spec that a deaf cache has missed', async () => {
  const { history, operator, set } = await groupAtRest()
  set.edit({ replicas: 3 })
  await history.run(50)
  operator.deaf = true
  history.configure({ patience: '7s' })
  await history.run(5000)
  expect([history.spec.patience, history.status.group.members]).toEqual(['7s', 3])
})

test('a stale cache of its own writes makes the operator write nothing more', async () => {
  const { history, operator, witness, last } = await groupAtRest()
  operator.watchLagMs = 6000
  last.delete()
  await comeToRest(history)
  await history.run(60_000)
  expect(witness.refusedWrites).toBe(0)
})

test('a rollout of 1,000 pods writes a status every 10 s and an Event a minute, and no notice goes uncounted', async () => {
  const written = { statuses: 0, events: [] as any[], notices: 0 }
  let stage
  class Counting extends ThriftyOperator {
    ports(...term) {
      const ports = super.ports(...term)
      stage = this.stage
      const store = {
        ...ports.store,
        status(...request) {
          written.statuses++
          return ports.store.status(...request)
        },
        event: (_, event) => written.events.push(event),
        record(resource, outcome, done) {
          written.notices += outcome.notices.filter(({ reason }) => reason === 'SeatKept').length
          ports.store.record(resource, outcome, done)
        },
      }
      return { ...ports, store }
    }
  }
  const set = { replicas: 1000, updateStrategy: { rollingUpdate: { maxUnavailable: 25 } } }
  const question = ask(objectsWith({ set }), { partitions: 1000, restartTimes: [4000] })
  const { rebalances } = await play(question, 'seatkeeper', 'rollout', Counting)
  await stage.clock.run(75_000)

  const minutes = (stage.clock.now - Date.UTC(2030, 0, 1)) / 60_000
  const kept = written.events.filter(({ reason }) => reason === 'SeatKept')
  expect([rebalances, written.notices, kept.reduce((sum, { count }) => sum + count, 0)]).toEqual([0, 1000, 1000])
  expect(kept.length).toBeLessThanOrEqual(25 + minutes)
  expect(written.events.length).toBeLessThanOrEqual(4 * (25 + minutes))
  expect(written.statuses).toBeLessThanOrEqual(1 + minutes * 6)
  expect([...stage.api.objects.resources.values()][0].status.seated).toBe('1000/1000')
})
