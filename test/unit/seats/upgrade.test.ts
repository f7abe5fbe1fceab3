import { expect, test } from 'vitest'
import { injectionDigest } from '../../../seats/admission/injection.ts'
import { specSchema } from '../../../seats/model/resource.ts'
import { statusSchema } from '../../../seats/model/status.ts'
import { lasting, stored } from '../../upgrade/stored.ts'
import { idOf, releases, Story } from './story.ts'

function upgraded(moment: Parameters<typeof stored>[0]) {
  const { now, spec, status, members, pods } = stored(moment)
  const story = new Story({ replicas: 2, spec })
  story.now = Date.parse(now)
  story.resource.status = status
  story.world.lastObservedAt = undefined
  Object.assign(story.kafka, { members, generation: status.group.generation, partitionCounts: { orders: 3 } })
  for (const pod of pods) Object.assign(story.pods.get(pod.name), pod)
  if (moment === 'restarting') story.pod(1).ready = false
  expect(story.reconcile()).toEqual([])
  story.world = {}
  return story
}

test.each(['atRest', 'restarting'] as const)('a stored resource opens whole, %s, and no pod is outdated', (moment) => {
  const { spec, status, pods } = stored(moment)
  expect([specSchema.parse(spec), statusSchema.parse(status)]).toEqual([{ ...spec, spares: 0 }, status])
  expect(injectionDigest(spec)).toBe(pods[0].injections.orders)
})

test('a stored group at rest keeps all that it has learnt, and nothing happens to it', () => {
  const story = upgraded('atRest')
  expect([story.wait(60), story.notices, story.ready]).toEqual([[], [], 'True Seated'])
  expect(lasting(story.status)).toEqual(lasting(stored('atRest').status))
})

test('its members are known by their runs from then on', () => {
  const story = upgraded('atRest')
  expect(releases(story.backOff(0).wait(6))).toEqual([[`${idOf(0)}: ReplacementCannotStart`]])
})

test('a restart that was under way goes on being held, and keeps its seat', () => {
  const story = upgraded('restarting')
  expect([story.wait(3), story.seat(1).state]).toEqual([[], 'Held'])
  story.join(1, idOf(1), { assignment: { orders: [1, 2] } }).reconcile()
  expect([story.ready, story.diagnosed, story.seat(1).lastRestart.outcome]).toEqual(['True Seated', [], 'Kept'])
})
