// Each of these is a fault that the random histories found.
import { expect, test } from 'vitest'
import { diagnosed, groupAtRest } from '../../simulation/fixed.ts'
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
