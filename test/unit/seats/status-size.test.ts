import { expect, test } from 'vitest'
import { Reconciler } from '../../../reconciler/reconciler.ts'
import { plan } from '../../../seats/plan.ts'
import { idOf, Story } from './story.ts'

const ETCD_LIMIT = 1.5 * 1024 * 1024
const ordinals = Array.from({ length: 2000 }, (_, ordinal) => ordinal)
const topics = Array.from({ length: 8 }, (_, index) => `shop.orders.region-${index}.v1`)

/** The real loop over a story's pods and group. Its timers never ring. */
function loopOver(story: Story) {
  const stored = { ...story.resource, version: '1' }
  const seen = { bytes: [] as number[], status: story.status, beats: new Set(), removed: [] as unknown[] }
  const watched = () => ({ statefulSets: [story.set], pods: [...story.pods.values()] })
  const client = {
    heartbeat: async (_, { memberId }) => seen.beats.add(memberId) && 'done',
    remove: async (_, members) => members.map((member) => seen.removed.push(member) && 'done'),
  }
  const reconciler = new Reconciler('shop/orders', stored, {
    observe: {
      group: async () => ({ kafka: story.kafka, client }),
      workload: async () => ({ ...watched(), deployments: [], unreachableNodes: [], reports: story.reports }),
      ...{ watched, overlapping: () => [], webhookReady: () => true },
    },
    confirm: { pods: async (_, workload) => workload },
    store: {
      async status(_, status) {
        seen.status = status
        return String(seen.bytes.push(JSON.stringify(status).length) + 1)
      },
      ...{ event() {}, record() {} },
    },
    clock: { now: () => story.now, elapsed: () => story.now, after: () => () => {} },
    ...{ plan, clusterName: 'c', leads: () => true, requeue() {} },
  } as any)
  async function reconcile(seconds: number) {
    story.now += seconds * 1000
    await reconciler.reconcile(stored)
  }
  return { seen, reconcile }
}

test('the stored status of 2,000 pods with 8 threads fits with room to spare, also while all restart', async () => {
  const story = new Story({ replicas: 0 })
  const { seen, reconcile } = loopOver(story)
  /** Each thread is seen to join apart from the others. */
  async function joinAll(round: number) {
    for (const [thread, topic] of topics.entries()) {
      const joined = ordinals.map((ordinal) => ({
        memberId: `${round}${thread}${ordinal}`.padStart(36, 'f'),
        instanceId: `${idOf(ordinal)}-${thread}`,
        topics: [topic],
        assignment: { [topic]: [ordinal] },
      }))
      story.kafka.members.splice(thread * ordinals.length, ordinals.length, ...joined)
      await reconcile(1)
    }
    await reconcile(60)
    expect(seen.status.seated).toBe('2000/2000')
    expect(seen.bytes.at(-1)).toBeLessThan(ETCD_LIMIT / 2)
  }

  story.set.replicas = ordinals.length
  for (const ordinal of ordinals) story.start(ordinal, { shutGates: [] })
  await joinAll(1)
  for (const ordinal of ordinals) story.remove(ordinal).start(ordinal, { shutGates: [] })
  await reconcile(12)
  await reconcile(12)
  expect([seen.status.seated, seen.beats.size]).toEqual(['0/2000', 16_000])
  await joinAll(2)
  expect(seen.status.sizing.samplesMs).toHaveLength(50)
  expect(Math.max(...seen.bytes)).toBeLessThan(ETCD_LIMIT * 0.75)

  story.remove(1999).set.replicas = 1999
  await reconcile(1)
  expect(seen.removed).toHaveLength(8)
})

test('a thousand pods of one thread keep their ids and partitions in it', () => {
  expect(new Story({ replicas: 1000 }).seat(999)).toMatchObject({ instanceId: idOf(999), partitions: 'orders:999' })
})
