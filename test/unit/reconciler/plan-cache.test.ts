import { expect, test, vi } from 'vitest'
import { PlanCache } from '../../../reconciler/plan-cache.ts'
import { followOffsets } from '../../../seats/model/progress.ts'
import { plan } from '../../../seats/plan.ts'
import { Story } from '../seats/story.ts'

/** A group that has been at rest for a minute, and has just been planned. */
function quietGroup() {
  const story = new Story()
  story.wait(60)
  const planner = vi.fn(plan)
  const cache = new PlanCache({ plan: planner })
  const worldAfter = (seconds: number, changes = {}): any => {
    const now = story.now + seconds * 1000
    const { resource, kafka, set, pods } = story
    return {
      ...structuredClone({ resource, kafka, statefulSets: [set], pods: [...pods.values()] }),
      ...{ now, lastObservedAt: now - 10_000, unchangedForMs: 60_000, clusterName: 'c', webhookReady: true },
      ...{ overlapping: [], deployments: [], unreachableNodes: [], held: new Set(), reports: new Map() },
      ...changes,
    }
  }
  cache.plan(worldAfter(0))
  const isPlannedAnew = (world) => {
    planner.mockClear()
    cache.plan(world)
    return planner.mock.calls.length > 0
  }
  return { story, cache, worldAfter, isPlannedAnew }
}

/** The offsets of a partition that gets 100 records every 10 s, for a minute. */
const offsetsUntil = (now: number, committedOf: (end: number) => number) =>
  [0, 1, 2, 3, 4, 5, 6].reduce((before: any, step) => {
    const end = 100 * (step + 1)
    const reading = { topic: 'orders', partition: 0, committed: committedOf(end), end }
    return followOffsets(before, [reading], now - (6 - step) * 10_000)
  }, undefined)

test('a quiet group that keeps up is planned once a minute, and its reused plan is the one that it would get', () => {
  const { story, cache, worldAfter, isPlannedAnew } = quietGroup()
  const world = worldAfter(50, { progress: offsetsUntil(story.now + 50_000, (end) => end - 20) })
  expect(isPlannedAnew(world)).toBe(false)
  expect(cache.plan(world).planned).toEqual(plan(world))
  expect(isPlannedAnew(worldAfter(60))).toBe(true)
})

test.for(
  Object.entries<(world) => unknown>({
    'a pod': ({ pods }) => Object.assign(pods[0], { ready: false }),
    'a StatefulSet': ({ statefulSets }) => statefulSets[0].replicas++,
    'a member': ({ kafka }) => kafka.members.pop(),
    'the generation': ({ kafka }) => kafka.generation++,
    'the other groups': ({ kafka }) => Object.assign(kafka, { groupsByBaseId: new Map() }),
    'the spec': ({ resource }) => Object.assign(resource.spec, { suspend: true }),
    'a report': ({ reports, pods }) => reports.set(pods[0].uid, { terminating: true, slots: [] }),
    'a node': ({ unreachableNodes }) => unreachableNodes.push('node'),
    'a template': (world) => Object.assign(world, { templates: [] }),
    'a problem': (world) => Object.assign(world, { problem: { reason: 'AclMissing', message: 'Denied.' } }),
    'a stalled seat': (world) => Object.assign(world, { progress: offsetsUntil(world.now, () => 0) }),
    'unreadable offsets': (world) => Object.assign(world, { progress: 'Unreadable' }),
    'a status that has just changed': (world) => Object.assign(world, { unchangedForMs: 0 }),
  }),
)('news of %s gets a plan at once', ([, change]) => {
  const { worldAfter, isPlannedAnew } = quietGroup()
  const world = worldAfter(10)
  expect(isPlannedAnew(worldAfter(5))).toBe(false)
  change(world)
  expect(isPlannedAnew(world)).toBe(true)
})

test('a group that waits for a deadline is planned every time, however long nothing has changed', () => {
  const { story, worldAfter, isPlannedAnew } = quietGroup()
  story.terminate(1).reconcile()
  story.remove(1).start(1).wait(5)
  expect([0, 1, 2].map(() => isPlannedAnew(worldAfter(0)))).toEqual([true, true, true])
})
