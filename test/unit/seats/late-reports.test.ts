import { expect, test } from 'vitest'
import { idOf, releases, Story } from './story.ts'

test.each([
  ['a replacement', (story) => story.remove(0).stall(0, 'PodInitializing')],
  ['a restarted container', (story) => story.exit(0)],
])('the member of %s that the kubelet has not reported yet is never removed', (_, restart) => {
  const story = new Story()
  restart(story).wait(2)
  story.join(0).kafka.state = 'PreparingRebalance'
  expect(releases(story.wait(90))).toEqual([])
})

test('a first start that is reported late is no restart', () => {
  const story = new Story()
  story.set.replicas = 4
  story.stall(3, 'ContainerCreating')
  story.join(3).rebalance().wait(20)
  expect(story.seat(3).state).toBe('Starting')
  story.revive(3).reconcile()
  expect([story.seat(3).state, story.seat(3).lastRestart]).toEqual(['Seated', undefined])
  expect(story.status.sizing.samplesMs).toEqual([])
})

test('a restart is measured to the join, not to the report', () => {
  const story = new Story()
  story.remove(0).stall(0, 'ContainerCreating')
  story.wait(4)
  story.join(0).wait(20)
  story.revive(0).reconcile()
  expect(story.status.sizing.samplesMs).toEqual([5001])
})

test('a crash that is reported after the rejoin is not two processes with one id', () => {
  const story = new Story()
  story.join(0).wait(5)
  story.revive(0).reconcile()
  expect(story.diagnosed).toEqual([])
})

test('a member first seen beside a pod that cannot start is released in the end', () => {
  const story = new Story()
  story.resource.status = undefined
  expect(releases(story.remove(0).stall(0, 'ImagePullBackOff').wait(70))).toEqual([
    [`${idOf(0)}: ReplacementCannotStart`],
  ])
})

test('a thread first seen just before its pod is replaced by a blocked one goes with the other', () => {
  const story = new Story({ spec: { patience: '8s' } })
  story.remove(0).start(0).join(0).reconcile(0.1)
  story.join(0, `${idOf(0)}-1`).reconcile(0.1)
  story.remove(0).stall(0, 'ImagePullBackOff')
  expect(releases(story.wait(12))).toEqual([[idOf(0), `${idOf(0)}-1`].map((id) => `${id}: ReplacementCannotStart`)])
})

test('a process that joined and crashed while no operator looked is no intruder', () => {
  const story = new Story()
  story.remove(0).start(0).join(0)
  story.now += 2000
  story.exit(0).reconcile(20)
  story.wait(5)
  story.revive(0).reconcile()
  story.join(0).wait(2)
  expect(story.diagnosed).toEqual([])
})

test('an exit reported with the deletion is not final, because a cut-off kubelet may start the app again', () => {
  const story = new Story()
  story.set.replicas = 2
  story.world.unreachableNodes = ['node-2']
  story.exit(2).terminate(2).wait(5)
  story.join(2).wait(2)
  story.world.unreachableNodes = []
  expect(releases(story.wait(5))).toEqual([])
  expect(releases(story.remove(2).reconcile())).toEqual([[`${idOf(2)}: ScaledDown`]])
})

test('a process that joins on a lost node with no seat listed is not removed', () => {
  const story = new Story()
  story.world.unreachableNodes = ['node-3']
  story.stall(3, 'ContainerCreating').terminate(3).reconcile()
  story.join(3).reconcile()
  story.world.unreachableNodes = []
  story.revive(3)
  expect(releases(story.wait(20))).toEqual([])
})

test('threads that take their ids one after another are one takeover, and three rounds of it a contest', () => {
  const story = new Story()
  const ids = ['', '-1', '-2'].map((suffix) => idOf(0) + suffix)
  for (const id of ids.slice(1)) story.join(0, id)
  story.wait(40)
  const rounds = [1, 2, 3].map(() => {
    for (const id of ids) story.join(0, id).reconcile()
    return story.ready
  })
  expect(rounds).toEqual(['True Seated', 'True Seated', 'False IdContested'])
})

test('a process that joins on a lost node is not removed when the node returns with old news', () => {
  const story = new Story()
  story.set.replicas = 2
  story.world.unreachableNodes = ['node-2']
  story.terminate(2).reconcile()
  story.join(2).reconcile()
  story.world.unreachableNodes = []
  story.reconcile()
  story.revive(2)
  expect(releases(story.wait(20))).toEqual([])
})

test.each([
  ['a replacement', (story) => story.terminate(0).reconcile() && story.remove(0).stall(0, 'PodInitializing')],
  ['a restarted container', (story) => story.exit(0)],
])('%s whose sidecar reports the join before the kubelet reports the run is measured once', (_, restart) => {
  const story = new Story({ spec: { mode: 'Proxy' } })
  restart(story).wait(4)
  story.join(0).report(0, 'Connected').reconcile()
  expect(story.ready).toBe('True Seated')
  story
    .revive(0)
    .join(0, `${idOf(0)}-1`)
    .rebalance()
    .wait(2)
  expect(story.status.sizing.samplesMs).toEqual([story.seat(0).lastRestart.durationMs])
  expect(story.seat(0).lastRestart.durationMs).toBeGreaterThanOrEqual(4000)
})

test('a member that an earlier run of a crash loop left while no operator looked is no intruder', () => {
  const story = new Story()
  story.exit(0).revive(0).join(0).exit(0).revive(0).reconcile(60)
  story.join(0).wait(2)
  expect(story.diagnosed).toEqual([])
})

test('a member first seen as its node returns is not removed when the kubelet reports a later run', () => {
  const story = new Story()
  story.world.unreachableNodes = ['node-0']
  story.leave(idOf(0)).rebalance().wait(5)
  story.world.unreachableNodes = []
  story.join(0).terminate(0).kafka.state = 'PreparingRebalance'
  story.reconcile()
  expect(releases(story.revive(0).wait(3))).toEqual([])
})

test('in Proxy mode with no reports, a consumer that was reopened before a crash loop contests no id', () => {
  const story = new Story({ spec: { mode: 'Proxy' } })
  story.join(0).wait(2)
  for (let crashes = 0; crashes < 3; crashes++) {
    story.exit(0).reconcile()
    story.revive(0).reconcile()
    story.join(0).wait(2)
  }
  expect([story.ready, story.seat(0).displacedAt.length]).toEqual([expect.stringMatching(/^True/), 1])
})

test('a KIP-848 member of no known run that was away and is back is left alone', () => {
  const story = new Story({ spec: { protocol: 'Consumer' } })
  story.resource.status = undefined
  story.remove(0).stall(0, 'ContainerCreating')
  const member = story.kafka.members.find(({ instanceId }) => instanceId === idOf(0))
  member.epoch = -2
  story.reconcile()
  member.epoch = 1
  story.set = undefined
  expect(releases(story.terminate(0).reconcile()).flat()).not.toContainEqual(expect.stringContaining(idOf(0)))
})

test("a member that joins a stopping pod after its seat's release is not put down to another container", () => {
  const story = new Story({ spec: { protocol: 'Consumer' }, containers: ['shipper', 'app'] })
  story.terminate(2).remove(2).start(2).join(2).reconcile()
  story.set.replicas = 2
  story.terminate(2).kafka.members.find(({ instanceId }) => instanceId === idOf(2)).epoch = -2
  expect(releases(story.wait(2))).toHaveLength(1)
  story.revive(2, 'app').join(2).reconcile()
  expect(releases(story.exit(2, 'shipper').exit(2, 'app').wait(2))).toEqual([])
})
