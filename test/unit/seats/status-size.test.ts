import { expect, test } from 'vitest'
import { idOf, releases, Story } from './story.ts'

const ETCD_LIMIT = 1.5 * 1024 * 1024
const ordinals = Array.from({ length: 2000 }, (_, ordinal) => ordinal)
const topics = Array.from({ length: 8 }, (_, index) => `shop.orders.region-${index}.v1`)
const bytesOf = (story: Story) => JSON.stringify(story.status).length

/** Each thread of every pod joins, and is seen apart from the others. */
function joinAll(story: Story, round: number) {
  for (const [thread, topic] of topics.entries()) {
    const joined = ordinals.map((ordinal) => ({
      memberId: `${round}${thread}${ordinal}`.padStart(36, 'f'),
      instanceId: `${idOf(ordinal)}-${thread}`,
      topics: [topic],
      assignment: { [topic]: [ordinal] },
    }))
    story.kafka.members.splice(thread * ordinals.length, ordinals.length, ...joined)
    story.look()
  }
}

test('the status of 2,000 pods with 8 threads fits with room to spare, also while all restart', {
  timeout: 120_000,
}, () => {
  const story = new Story({ replicas: 0 })
  story.set.replicas = ordinals.length
  for (const ordinal of ordinals) story.start(ordinal, { shutGates: [] })
  joinAll(story, 1)
  expect(story.status.seated).toBe('2000/2000')
  expect(bytesOf(story)).toBeLessThan(ETCD_LIMIT / 2)

  for (const ordinal of ordinals) story.remove(ordinal).start(ordinal, { shutGates: [] })
  story.look()
  expect(story.plan.hold.members).toHaveLength(16_000)
  expect(bytesOf(story)).toBeLessThan(ETCD_LIMIT * 0.75)
  joinAll(story, 2)
  expect([story.status.seated, story.status.sizing.samplesMs.length]).toEqual(['2000/2000', 50])
  expect(bytesOf(story)).toBeLessThan(ETCD_LIMIT / 2)

  story.set.replicas = 1999
  expect(releases(story.remove(1999).look())[0]).toHaveLength(8)
})

test('a thousand pods of one thread keep their ids and partitions in it', () => {
  expect(new Story({ replicas: 1000 }).seat(999)).toMatchObject({ instanceId: idOf(999), partitions: 'orders:999' })
})
