import { expect, test } from 'vitest'
import { idOf, Story } from './story.ts'

const explained = (story: Story) =>
  story.status.recentRebalances.map(({ cause, duringRollout }) => (duringRollout ? `${cause} in a rollout` : cause))

function scaleUp(story: Story) {
  story.set.replicas++
  story.reconcile()
  story.start(3).reconcile()
  story.join(3).rebalance().reconcile()
}

test('scaling is no rollout, even if the StatefulSet still shows one', () => {
  const story = new Story({ set: { rolling: true } })
  scaleUp(story)
  story.set.replicas--
  story.terminate(3).reconcile()
  story.exit(3).wait(2)
  expect(explained(story)).toEqual(['NewMember', 'SeatReleased'])
})

test("a rollout's last pod is part of it, though its rebalance ends after it is back", () => {
  const story = new Story({ spec: { hold: { enabled: false } } })
  story.terminate(0).reconcile()
  story.remove(0).start(0).wait(55)
  story.leave(idOf(0)).rebalance().reconcile()
  story.join(0).kafka.state = 'PreparingRebalance'
  story.wait(3)
  story.rebalance().reconcile()
  expect(explained(story)).toEqual(['SessionExpired in a rollout', 'NewMember in a rollout'])
})

test.for(['stream', 'cooperative-sticky'])('the second round of %s is a follow-up, but not for ever', (assignor) => {
  const story = new Story()
  story.kafka.assignor = assignor
  story.reconcile()
  scaleUp(story)
  story.rebalance().reconcile(5)
  story.rebalance().reconcile(60)
  expect(explained(story).slice(-2)).toEqual(['FollowUp', 'Unknown'])
})

test("Kafka Streams' probing rebalances are follow-ups", () => {
  const story = new Story()
  story.kafka.assignor = 'stream'
  story.reconcile()
  scaleUp(story)
  story.rebalance().reconcile(600)
  story.rebalance().reconcile(600)
  expect(explained(story).slice(-2)).toEqual(['FollowUp', 'FollowUp'])
})

const template = (variable, kind, value) => [{ statefulSet: 'app', settings: [{ variable, kind, value }] }]

function crashLooping(templates?) {
  const story = new Story({ set: { rolling: true } })
  story.world.templates = templates
  story.terminate(2).reconcile()
  story.remove(2).start(2).revive(2).backOff(2).container(2).exit = { code: 137, reason: 'OOMKilled' }
  story.wait(7)
  return story.status.diagnoses[0].message
}

test('a crash loop shows its exit code, and assignors only if the template has dropped the one in use', () => {
  expect(crashLooping()).toMatch(
    /^app-2 \(CrashLoopBackOff: app exited with code 137, OOMKilled\) cannot start. See kubectl logs/,
  )
  expect(crashLooping(template('STRATEGY', 'assignor', 'CooperativeStickyAssignor,RangeAssignor'))).not.toContain(
    'assignor',
  )
  expect(crashLooping(template('STRATEGY', 'assignor', 'CooperativeStickyAssignor'))).toContain(
    'STRATEGY does not list range',
  )
})

test.for([
  ['Proxy', 'new:9092', ['BrokerMismatch']],
  ['Proxy', 'kafka.shop.svc.cluster.local:9092,other:9092', []],
  // The pods have joined, so both addresses lead to one cluster.
  ['Env', 'new:9092', []],
] as const)('in %s mode a template with the brokers %s gives %j', ([mode, value, reasons]) => {
  const story = new Story({ spec: { mode } })
  story.world.templates = template('KAFKA_BOOTSTRAP_SERVERS', 'brokers', value)
  story.reconcile()
  expect(story.diagnosed).toEqual(reasons)
})

test('a pod whose template names another group is told that, and one of an older spec to restart', () => {
  const story = new Story()
  story.world.templates = template('KAFKA_GROUP_ID', 'group', 'refunds')
  story.resource.spec.env.instanceId = 'ID'
  story.leave(idOf(2)).rebalance().reconcile()
  expect(story.status.diagnoses.map(({ message }) => message)).toEqual([
    expect.stringMatching(/app-2. The app is set to the group refunds, and spec.groupId is orders/),
    expect.stringContaining('No subscriber owns'),
    expect.stringMatching(/app-0, app-1, app-2 started.*kubectl rollout restart statefulset\/app$/),
  ])
})
