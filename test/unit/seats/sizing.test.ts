import fc from 'fast-check'
import { expect, test } from 'vitest'
import { heartbeatIntervalFor, sizeTimeout, timeoutForNewPod } from '../../../seats/model/session-timeout.ts'
import { only, releases, resourceWith, START, Story } from './story.ts'

const sessionTimeout = { initial: '60s', min: '6s', max: '5m' }

function sized(spec, samplesMs, bounds?) {
  const resource = resourceWith(spec)
  return samplesMs.map((sample) => {
    resource.status = sizeTimeout(
      resource.spec,
      resource.status,
      { samplesMs: [sample], joinedWithMs: [], crashingWithMs: [] },
      bounds,
      START,
    )
    return resource.status.sessionTimeoutMs
  })
}

test('the timeout grows at once, and shrinks by a fifth per restart from the third on', () => {
  expect(sized({ sessionTimeout }, [80_000])).toEqual([123_000])
  expect(sized({ sessionTimeout }, Array(5).fill(2000))).toEqual([60_000, 60_000, 48_000, 38_000, 30_000])
})

test('the timeout covers every recent restart that max allows, and stays within its bounds', () => {
  const samples = fc.array(fc.integer({ min: 0, max: 400_000 }), { minLength: 1, maxLength: 50 })
  const property = fc.property(samples, (samplesMs) => {
    const timeout = sized({ sessionTimeout }, samplesMs).at(-1)
    expect(timeout).toBeGreaterThanOrEqual(Math.min(300_000, Math.max(6000, Math.max(...samplesMs.slice(-4)) + 3000)))
    expect(timeout).toBeLessThanOrEqual(300_000)
  })
  fc.assert(property, { seed: 1 })
})

test("the broker's bounds win over the spec's", () => {
  expect(sized({}, [200_000], { minMs: 6000, maxMs: 90_000 })).toEqual([90_000])
  expect(sized({ protocol: 'Consumer' }, [200_000])).toEqual([60_000])
})

test('in Env mode the timeout grows no further than librdkafka accepts by default', () => {
  expect(sized({ sessionTimeout: { max: '20m' } }, [400_000])).toEqual([300_000])
  expect(sized({ sessionTimeout: { max: '20m' }, mode: 'Proxy' }, [400_000])).toEqual([603_000])
})

test('the heartbeat interval is half a second, or a third of a shorter timeout', () => {
  expect([60_000, 1200].map(heartbeatIntervalFor)).toEqual([500, 400])
})

test('a pod that is created before status has caught up follows the new spec', () => {
  const { resource } = new Story()
  Object.assign(resource, { generation: 2, spec: resourceWith({ sessionTimeout: { initial: '2m' } }).spec })
  expect(timeoutForNewPod(resource, START)).toBe(120_000)
})

test('a restart is measured, even one that overran, and status tells desired from effective', () => {
  const story = new Story({ spec: { hold: { enabled: false } } })
  story.remove(0).start(0).wait(60)
  story.leave('c.shop.app.0').rebalance().wait(19)
  story.join(0).rebalance().reconcile()
  expect(story.status).toMatchObject({ sessionTimeoutMs: 124_000, effectiveSessionTimeoutMs: 60_000, rebalances: 2 })
  expect(story.seat(0).lastRestart.outcome).toBe('Expired')
})

test('a restart during which nobody looked is no sample', () => {
  const story = new Story()
  story.remove(0).start(0).reconcile()
  story.join(0).reconcile(600)
  expect(story.status.sizing.samplesMs).toEqual([])
})

test('a pod that crashes on a grown timeout is replaced once, with the timeout that worked', () => {
  const story = new Story()
  story.restart(0, 80)
  story.remove(1).stall(1, 'CrashLoopBackOff')
  expect(only('replace', story.wait(10))).toMatchObject([{ pod: 'app-1', evict: false }])
  expect(story.status.sessionTimeoutMs).toBe(60_000)
  expect(only('replace', story.remove(1).stall(1, 'CrashLoopBackOff').wait(60))).toEqual([])
})

test("a KIP-848 group's timeout is raised whenever it is short, and lowered only once", () => {
  const story = new Story({ spec: { protocol: 'Consumer', sessionTimeout: { initial: '50s' } } })
  story.kafka.groupTimeoutMs = 60_000
  expect(only('setGroupTimeout', story.wait(3))).toEqual([{ type: 'setGroupTimeout', ms: 50_000 }])
  story.kafka.groupTimeoutMs = 45_000
  expect(only('setGroupTimeout', story.wait(3))).toHaveLength(3)
})

test('one real outlier has faded two rollouts later', () => {
  const story = new Story()
  story.restart(0, 190)
  const afterRollouts = [1, 2].map(() => {
    for (const ordinal of [2, 1, 0]) story.restart(ordinal, 5)
    return story.status.sessionTimeoutMs
  })
  expect(afterRollouts).toEqual([289_000, 48_000])
})

test('the time of a pod that never joined and was rolled back is no sample', () => {
  const story = new Story()
  story.remove(0).start(0).wait(200)
  story.restart(0, 5)
  expect([story.ready, story.status.sizing.samplesMs]).toEqual(['True Seated', []])
})

test('a release that is slower than the patience allows is learnt from its first pod', () => {
  const story = new Story()
  story.restart(0, 5)
  expect(releases(story.remove(2).start(2).wait(60))).toHaveLength(1)
  story.join(2).rebalance().reconcile()
  expect(releases(story.remove(1).start(1).wait(60))).toEqual([])
})
