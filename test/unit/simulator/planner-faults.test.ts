// Each of these is a fault that the random histories found.
import { expect, test } from 'vitest'
import { diagnosed, groupAtRest } from '../../simulation/fixed.ts'
import { comeToRest } from '../../simulation/rest.ts'
import { idOf, releases, Story } from '../seats/story.ts'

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

test('a thread first seen in the second in which its blocked replacement was made goes with the other', () => {
  const story = new Story({ spec: { patience: '8s' } })
  const second = story.now
  story.remove(0).start(0).join(0).look(0.1)
  story.join(0, `${idOf(0)}-1`).look(0.1)
  story.remove(0).stall(0, 'ImagePullBackOff').pod(0).createdAt = second
  expect(releases(story.wait(12))).toEqual([[idOf(0), `${idOf(0)}-1`].map((id) => `${id}: ReplacementCannotStart`)])
})

test('a process that joined and crashed while no operator looked is no intruder', () => {
  const story = new Story()
  story.remove(0).start(0).join(0)
  story.now += 2000
  story.exit(0).look(20)
  story.wait(5)
  story.revive(0).look()
  story.join(0).wait(2)
  expect(story.diagnosed).toEqual([])
})

test('a crash in the second of the deletion is not final, because a cut-off kubelet may start the app again', () => {
  const story = new Story()
  story.set.replicas = 2
  story.world.unreachableNodes = ['node-2']
  story.exit(2).terminate(2).wait(5)
  story.join(2).wait(2)
  story.world.unreachableNodes = []
  expect(releases(story.wait(5))).toEqual([])
  expect(releases(story.remove(2).look())).toEqual([[`${idOf(2)}: ScaledDown`]])
})

test('a process that joins on a lost node with no seat listed is not removed, although the clock is behind', () => {
  const story = new Story()
  story.world.unreachableNodes = ['node-3']
  story.stall(3, 'ContainerCreating').terminate(3).look()
  const startedAt = story.now + 5000
  story.join(3).look()
  story.world.unreachableNodes = []
  story.pod(3).containers = [{ name: 'app', state: 'running', startedAt }]
  expect(releases(story.wait(20))).toEqual([])
})

test('threads that take their ids one after another are one takeover, and three rounds of it a contest', () => {
  const story = new Story()
  const ids = ['', '-1', '-2'].map((suffix) => idOf(0) + suffix)
  for (const id of ids.slice(1)) story.join(0, id)
  story.wait(40)
  const rounds = [1, 2, 3].map(() => {
    for (const id of ids) story.join(0, id).look()
    return story.ready
  })
  expect(rounds).toEqual(['True Seated', 'True Seated', 'False IdContested'])
})

test('a process that joins on a lost node is not removed when the node returns with old news and the clock is behind', () => {
  const story = new Story()
  story.set.replicas = 2
  story.world.unreachableNodes = ['node-2']
  story.terminate(2).look()
  const startedAt = story.now + 5000
  story.join(2).look()
  story.world.unreachableNodes = []
  story.look()
  story.pod(2).containers = [{ name: 'app', state: 'running', startedAt }]
  expect(releases(story.wait(20))).toEqual([])
})
