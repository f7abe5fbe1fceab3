import { expect, test } from 'vitest'
import { only, Story } from './story.ts'

const missed = { instanceId: undefined, sessionTimeoutMs: undefined, injections: {}, shutGates: [] }

test("a gate opens on the pod's own join, and waits only so long for a rebalance", () => {
  const story = new Story()
  expect(only('openGate', story.remove(0).start(0).wait(5))).toEqual([])
  story.kafka.state = 'PreparingRebalance'
  expect(only('openGate', story.join(0).wait(15))).toEqual([])
  expect(story.reconcile()).toMatchObject([{ type: 'openGate', pod: 'app-0', reason: 'Joined' }])
})

test('a gate stays shut for as long as Kafka shows that the pod has no member', () => {
  const story = new Story()
  story.set.replicas = 4
  expect(story.start(3).wait(700)).toEqual([])
  expect(story.ready).toBe('False NoMember')
})

test('a gate opens at the deadline for a pod that seems to have joined without its id', () => {
  const story = new Story({ spec: { readinessGate: { deadline: '20s' } } })
  story.set.replicas = 4
  story.start(3).kafka.members.push({ memberId: 'dynamic', topics: ['orders'], assignment: {} })
  expect(story.wait(20)).toEqual([])
  expect(story.reconcile()).toMatchObject([{ type: 'openGate', reason: 'DeadlinePassed' }])
})

test('a pod that has no member keeps its gate through an outage of Kafka, up to the deadline', () => {
  const story = new Story()
  story.restart(0, 5)
  story.remove(2).start(2).wait(40)
  story.world.kafka = undefined
  expect(story.wait(300)).toEqual([])
  expect(story.reconcile()).toMatchObject([{ type: 'openGate', pod: 'app-2', reason: 'KafkaUnobserved' }])
})

test('a gate opens for a pod whose revision is no longer wanted, unless a staged rollout keeps it', () => {
  const story = new Story({ set: { ordered: true, revision: 'good' } })
  story.set.revision = 'broken'
  expect(story.remove(2).start(2).wait(5)).toEqual([])
  Object.assign(story.set, { revision: 'good', partition: 3 })
  expect(story.reconcile()).toEqual([])
  story.set.partition = 0
  expect(story.reconcile()).toMatchObject([{ type: 'openGate', pod: 'app-2', reason: 'Superseded' }])
  expect(story.plan.confirm).toEqual(['app-2'])
})

test('while Kafka cannot be observed gates open, seats read Unknown and nothing is forgotten', () => {
  const story = new Story()
  story.restart(0, 5)
  story.world = { kafka: undefined, problem: { reason: 'BrokerUnreachable', message: 'No broker answers.' } }
  story.set.replicas = 2
  expect(story.remove(2).remove(1).start(1).wait(5)).toMatchObject([{ type: 'openGate', reason: 'KafkaUnobserved' }])
  expect([story.ready, story.seat(0).state]).toEqual(['Unknown BrokerUnreachable', 'Unknown'])
  story.world = {}
  expect(only('release', story.reconcile())).toHaveLength(1)
  expect(story.status.sizing.samplesMs).toHaveLength(1)
})

test('pods that missed injection are evicted one at a time', () => {
  const story = new Story()
  story.start(0, missed).start(1, missed)
  expect(only('replace', story.wait(5))).toMatchObject([{ pod: 'app-0', evict: true }])
  expect(story.ready).toBe('False InjectionMissed')
  expect(only('replace', story.remove(0).start(0, { ready: false }).wait(5))).toEqual([])
  story.pod(0).ready = true
  expect(only('replace', story.join(0).wait(5))).toMatchObject([{ pod: 'app-1' }])
})

test('one that is not Ready is deleted first', () => {
  const story = new Story()
  story.start(0, missed).start(2, { ...missed, ready: false })
  expect(only('replace', story.wait(5))).toMatchObject([{ pod: 'app-2', uid: story.pod(2).uid, evict: false }])
})

test('healing stops when a replacement misses too, and goes on once a pod is injected', () => {
  const story = new Story()
  story.start(0, missed).start(1, missed).reconcile()
  expect(only('replace', story.start(0, missed).wait(100))).toEqual([])
  expect(story.ready).toBe('False WebhookUnreachable')
  expect(only('replace', story.start(0).join(0).wait(3))).toMatchObject([{ pod: 'app-1' }])
})

test('nothing is replaced before the webhook can be reached', () => {
  const story = new Story()
  story.world.webhookReady = false
  expect(only('replace', story.start(0, missed).wait(5))).toEqual([])
})

test('a changed spec replaces a pod that has no member, and leaves working ones alone', () => {
  const story = new Story()
  story.leave('c.shop.app.1').rebalance().reconcile()
  story.resource.spec.mode = 'Proxy'
  expect(only('replace', story.wait(5))).toMatchObject([{ pod: 'app-1' }])
})

test('pods that a staged rollout holds back do not keep the resource from being Ready', () => {
  const story = new Story({ set: { partition: 3 }, pod: { ...missed, labelled: false } })
  expect([story.ready, story.seat(0).state]).toEqual(['True Seated', 'Unmanaged'])
  story.set.partition = 2
  story.reconcile()
  expect(story.ready).toBe('False Adopting')
})
