import { expect, test } from 'vitest'
import { idOf, Story } from './story.ts'

/** For how many of the next seconds a seat is held. */
function holds(story, seconds) {
  const before = story.holds
  story.wait(seconds)
  return story.holds - before
}

test('a planned restart is held from its first moment until the new process joins', () => {
  const story = new Story()
  story.terminate(1).reconcile()
  expect(story.plan.hold).toMatchObject({ generation: 1, members: [{ instanceId: idOf(1), forMs: 300_000 }] })
  expect(holds(story.remove(1), 2)).toBe(2)
  expect(holds(story.start(1), 100)).toBe(100)
  expect(story.ready).toBe('False Restarting')
  expect(story.join(1).reconcile()).toMatchObject([{ type: 'openGate', pod: 'app-1', reason: 'Joined' }])
  expect([story.ready, story.seat(1).lastRestart.outcome]).toEqual(['True Seated', 'Kept'])
})

test('a hold ends at hold.max', () => {
  const story = new Story({ spec: { hold: { max: '20s' } } })
  expect(holds(story.remove(1).start(1), 60)).toBe(19)
  expect(story.notices.map(({ reason }) => reason)).toContain('HoldEnded')
})

test('a hold ends when the replacement is blocked', () => {
  expect(holds(new Story().remove(1).stall(1, 'ErrImagePull'), 25)).toBe(5)
})

test.each([
  ['a crash', (story) => story.exit(1)],
  ['a rebalance', (story) => Object.assign(story.terminate(1).kafka, { state: 'CompletingRebalance' })],
  ['a scale-down', (story) => Object.assign(story.terminate(2).set, { replicas: 2 })],
  ['holding turned off', (story) => Object.assign(story.terminate(1).resource.spec.hold, { enabled: false })],
  [
    'a generation that is out of reach',
    (story) => Object.assign(story.terminate(1).kafka, { generation: 'exhausted' }),
  ],
])('%s is not held', (_, cause) => {
  const story = new Story()
  cause(story)
  expect(holds(story, 5)).toBe(0)
})

test('a pod that is forced off a lost node is neither held nor measured', () => {
  const story = new Story()
  story.world.unreachableNodes = ['node-1']
  story.terminate(1).wait(3)
  expect(holds(story.remove(1).start(1, { node: 'spare' }), 5)).toBe(0)
  story.join(1).reconcile()
  expect(story.status.sizing.samplesMs).toEqual([])
})

test('a seat reads Held only while its heartbeats are accepted', () => {
  const story = new Story()
  const stateWith = (held) => {
    story.world = held ? {} : { held: new Set() }
    story.reconcile()
    return story.seat(1).state
  }
  story.terminate(1)
  expect([false, true, false].map(stateWith)).toEqual(['Restarting', 'Held', 'Restarting'])
})

test('nothing is held until the generation is known', () => {
  const story = new Story()
  story.kafka.generation = 'unknown'
  story.status.group.generation = undefined
  expect([holds(story.terminate(1), 5), story.seat(1).state]).toEqual([0, 'Restarting'])
})

test('a group that cannot be observed leaves the hold as it is', () => {
  const story = new Story()
  story.terminate(1).reconcile()
  story.world.kafka = undefined
  story.reconcile()
  expect(story.plan.hold).toBeUndefined()
})
