import fc from 'fast-check'
import { expect, test } from 'vitest'
import { followOffsets } from '../../../seats/model/progress.ts'
import { Story } from './story.ts'

/** Three seats of one partition each, whose offsets are read every ten seconds. */
class Reading extends Story {
  offsets = [0, 1, 2].map((partition) => ({ topic: 'orders', partition, committed: 0 as number | undefined, end: 0 }))

  /** `step` moves one partition's offsets on by ten seconds. Returns how often status changed. */
  pass(seconds, step: (offsets: Reading['offsets'][number], second: number) => void) {
    let writes = 0
    for (let second = 10; second <= seconds; second += 10) {
      const before = JSON.stringify(this.status)
      for (const each of this.offsets) step(each, second)
      this.world.progress = followOffsets(this.world.progress, structuredClone(this.offsets), this.now + 10_000)
      this.reconcile(10)
      writes += Number(JSON.stringify(this.status) !== before)
    }
    return writes
  }
}

const grow = (each, records = 100) => {
  each.end += records
}
/** Commits all but the records of the last second. */
const keepUp = (each) => {
  grow(each)
  each.committed = each.end - 10
}
const onlySecond = (step) => (each, second) => (each.partition === 1 ? step(each, second) : keepUp(each))

function keepingUp() {
  const story = new Reading()
  expect(story.pass(60, keepUp)).toBe(0)
  return story
}

test('a seat whose offsets stand still behind a growing log is diagnosed after a minute, until it commits', () => {
  const story = keepingUp()
  story.pass(
    50,
    onlySecond((each) => grow(each)),
  )
  expect(story.diagnosed).toEqual([])
  story.pass(
    10,
    onlySecond((each) => grow(each)),
  )
  expect([story.ready, story.status.lag]).toEqual(['False NotConsuming', 630])
  expect(story.status.seats.map(({ lag }) => lag)).toEqual([undefined, 610, undefined])
  story.pass(20, keepUp)
  expect([story.ready, story.status.lag, story.seat(1).lag]).toEqual(['True Seated', undefined, undefined])
})

test('one large burst behind paused consumers is enough', () => {
  const story = keepingUp()
  story.pass(60, (each, second) => grow(each, second === 10 ? 20_000 : 0))
  expect([story.diagnosed, story.status.lag]).toEqual([['NotConsuming'], 60_000])
})

test("a new leader keeps a stall that it did not see begin, and ends it at the seat's next commit", () => {
  const story = keepingUp()
  story.pass(
    60,
    onlySecond((each) => grow(each)),
  )
  story.world.progress = undefined
  story.reconcile()
  story.pass(
    20,
    onlySecond((each) => grow(each)),
  )
  expect(story.diagnosed).toEqual(['NotConsuming'])
  story.pass(10, keepUp)
  expect(story.diagnosed).toEqual([])
})

test.for<[string, (each, second) => unknown]>([
  ['an idle topic', (each) => Object.assign(each, { committed: each.end })],
  [
    'a transaction marker',
    (each, second) => Object.assign(each, second === 10 && { committed: each.end, end: each.end + 1 }),
  ],
  ['a commit every 30 s', (each, second) => (second % 30 === 0 ? keepUp(each) : grow(each))],
])('%s raises nothing and causes no write', ([, step]) => {
  expect(keepingUp().pass(1200, step)).toBe(0)
})

test('an aborted transaction on a quiet topic is no stall', () => {
  const story = keepingUp()
  story.pass(1200, (each, second) => grow(each, second === 10 ? 200 : 0))
  expect(story.ready).toBe('True Seated')
})

test('an app that never commits raises nothing, and its lag is unknown', () => {
  const story = new Reading()
  expect(story.pass(1200, (each) => Object.assign(each, { committed: undefined, end: each.end + 5000 }))).toBe(1)
  expect([story.ready, story.status.lagUnknown, story.world.progress.records]).toEqual([
    'True Seated',
    'NoCommits',
    undefined,
  ])
})

test('old offsets that never move are lag, and no stall', () => {
  const story = new Reading()
  story.pass(600, (each) => grow(each, 5000))
  expect([story.ready, story.seat(0).lag]).toEqual(['True Seated', 300_000])
})

test('a consumer that moves but stays minutes behind shows its lag all the time', () => {
  const story = new Reading()
  for (const each of story.offsets) grow(each, 1800)
  const slow = (each) => Object.assign(each, { end: each.end + 100, committed: each.committed + 100 })
  story.pass(60, slow)
  expect([story.ready, story.seat(0).lag]).toEqual(['True Seated', 1800])
  expect(story.pass(1200, slow)).toBe(0)
})

test('a seat that is held shows what waits for it, and its new process gets a minute of its own', () => {
  const story = keepingUp()
  const away = onlySecond((each) => grow(each))
  story.terminate(1).reconcile(0)
  story.remove(1).start(1).pass(10, away)
  expect(story.seat(1).lag).toBe(110)
  story.pass(100, away)
  story.join(1).pass(50, away)
  expect(story.ready).toBe('True Seated')
  story.pass(20, away)
  expect(story.diagnosed).toEqual(['NotConsuming'])
})

test('an app that commits at any steady interval is never diagnosed, and soon causes no write', () => {
  const habit = fc.record({ every: fc.integer({ min: 1, max: 60 }), records: fc.integer({ min: 1, max: 100_000 }) })
  const neverDiagnosed = ({ every, records }) => {
    const story = new Reading()
    const step = (each, second) => {
      grow(each, records)
      if (second % (every * 10) === 0) each.committed = each.end
    }
    story.pass(every * 30, step)
    expect(story.pass(every * 30, step)).toBe(0)
    expect(story.notices.map(({ reason }) => reason)).not.toContain('NotConsuming')
  }
  fc.assert(fc.property(habit, neverDiagnosed), { seed: 1, numRuns: 30 })
})
