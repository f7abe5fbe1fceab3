import { expect, test } from 'vitest'
import { idOf, releases, Story } from './story.ts'

function askToRelease(story: Story, ordinal: number, more = {}) {
  const members = story.seat(ordinal).joins.flatMap(({ members }) => members)
  story.resource.request = { id: 'first', action: 'Release', pod: `app-${ordinal}`, members, force: false, ...more }
}

function whileAway(spec = {}) {
  const story = new Story({ spec })
  story.terminate(1).reconcile()
  story.remove(1).start(1).reconcile()
  return story
}

test('a held seat is released once, however long the request stays', () => {
  const story = whileAway()
  askToRelease(story, 1)
  expect(releases(story.wait(3))).toEqual([[`${idOf(1)}: Requested`]])
  expect(story.status.request).toEqual({ id: 'first', outcome: 'Done', message: 'Released the seat of app-1.' })
  expect(story.status.recentRebalances.map(({ cause, duringRollout }) => [cause, duringRollout])).toEqual([
    ['SeatReleased', undefined],
  ])
  story.join(1).rebalance().reconcile()
  story.terminate(1).reconcile()
  expect(releases(story.remove(1).wait(3))).toEqual([])
})

test('a request that arrives late does not hit the next member', () => {
  const story = whileAway()
  askToRelease(story, 1)
  story.join(1).terminate(1).exit(1)
  expect(releases(story.wait(2))).toEqual([])
  expect(story.status.request.message).toContain('replaced meanwhile')
})

test('a running consumer is not released, even by force, and that is told once', () => {
  const story = new Story()
  askToRelease(story, 1, { force: true })
  expect(releases(story.wait(3))).toEqual([])
  expect(story.notices.map(({ reason }) => reason)).toEqual(['RequestRefused'])
})

test('a seat on a lost node takes force', () => {
  const story = new Story()
  story.world.unreachableNodes = ['node-1']
  askToRelease(story, 1)
  expect(releases(story.wait(2))).toEqual([])
  expect(story.status.request.message).toContain('--force')
  askToRelease(story, 1, { id: 'second', force: true })
  expect(releases(story.wait(2))).toEqual([[`${idOf(1)}: Requested`]])
})

test('a release is refused while the resource is suspended, or Kafka cannot be observed', () => {
  const [suspended, blind] = [whileAway({ suspend: true }), whileAway()]
  blind.world = { kafka: undefined, problem: { reason: 'BrokerUnreachable', message: '' } }
  for (const story of [suspended, blind]) {
    askToRelease(story, 1)
    expect([releases(story.wait(2)), story.status.request.outcome]).toEqual([[], 'Refused'])
  }
})

test('forgetting the restarts brings the initial timeout back, and keeps later samples', () => {
  const story = new Story()
  story.restart(1, 100)
  expect(story.status.sessionTimeoutMs).toBeGreaterThan(150_000)
  story.resource.request = { id: 'first', action: 'ForgetRestarts' }
  story.reconcile()
  expect(story.status).toMatchObject({ sessionTimeout: '1m', sizing: { samplesMs: [] }, request: { outcome: 'Done' } })
  story.restart(2, 5)
  expect(story.status.sizing.samplesMs).toHaveLength(1)
  expect(story.notices.filter(({ reason }) => reason === 'RestartsForgotten')).toHaveLength(1)
})
