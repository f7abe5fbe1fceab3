import { signalContainer } from './harness/app.ts'
import { untilReporting } from './harness/channel.ts'
import { instanceIdOf, kube, operatorPods, RELEASE, ref, test, until } from './harness/index.ts'
import { leaseHolder, metricOf, scaleOperator, untilLeader } from './harness/leader.ts'
import { pinned, releases, told, untilCounted, untilSeat } from './harness/story.ts'
import { openTurnstile } from './harness/turnstile.ts'

test('a leader that is killed or frozen, or no operator at all, delays a release and loses nothing', async ({
  scenario,
  openScenario,
  expect,
  onTestFinished,
}) => {
  const { group } = scenario
  onTestFinished(async () => {
    await scaleOperator(2)
    await untilLeader()
  })
  const [traffic, turnstile] = await Promise.all([scenario.produce(), openTurnstile(scenario)])
  const spec = { ...pinned('5m'), instanceIdTemplate: '{pod}' }
  const app = await scenario.deploy('kafkajs', { replicas: 4, spec, env: turnstile.env })
  const other = await (await openScenario()).define('kafkajs', { replicas: 1 })
  await other.createResource()
  const released = () => releases(scenario).map(({ id }) => id)
  const rebalances = group.rebalances()

  // Killed in a rollout, and gone for good: the other replica finishes it.
  const first = await untilLeader()
  turnstile.shut('app-2')
  await app.restart()
  const samplesMs = await until('a sample', () => app.status!.sizing.samplesMs[0] && app.status!.sizing.samplesMs)
  // A pod that is created while the Service still leads to the dead replica may miss its injection.
  await turnstile.untilWaiting('app-2')
  await signalContainer(first, 'SIGKILL')
  await kube.delete(ref('Pod', RELEASE, first.metadata.name), { gracePeriodSeconds: '0' })
  turnstile.open('app-2')
  await scenario.settled()
  expect(group.rebalances()).toBe(rebalances)
  await untilReporting(scenario, 4)

  // Killed in a scale-down, which the frozen app keeps from ending before that.
  const second = await untilLeader()
  await app.signal(3, 'SIGSTOP')
  await app.scale(3)
  await untilSeat(app, 3, 'Leaving')
  await signalContainer(second, 'SIGKILL')
  await app.signal(3, 'SIGCONT')
  await scenario.settled()
  expect(released()).toEqual(['app-3'])

  // Frozen: it wakes to a scale-down that the other replica has carried out.
  const frozen = await untilLeader()
  await signalContainer(frozen, 'SIGSTOP')
  await app.scale(2)
  await scenario.settled().finally(() => signalContainer(frozen, 'SIGCONT'))
  const thawedAt = new Date().toISOString()
  await until('the old leader to stand back', async () => (await metricOf(frozen, 'seatkeeper_leader')) === 0)
  await traffic.audit()
  expect(await leaseHolder()).not.toBe(frozen.metadata.name)
  const sinceThaw = await kube.logs(RELEASE, frozen.metadata.name, { sinceTime: thawedAt })
  expect(sinceThaw).not.toContain(scenario.namespace)
  expect((await told(scenario, 'SeatReleased')).filter((message) => message.includes('app-2'))).toHaveLength(1)
  await untilCounted(scenario, app)

  // Both down: a pod still starts, and the seat waits.
  await scaleOperator(0)
  await until('the operator to be gone', async () => (await operatorPods()).length === 0)
  await app.scale(1)
  await other.createStatefulSet()
  await Promise.all([app.rolledOut(), other.rolledOut()])
  expect(instanceIdOf(other.pod(0))).toBeUndefined()
  expect(await group.instanceIds()).toEqual(['app-0', 'app-1'])
  await scaleOperator(2)
  await scenario.stable(1)
  await app.untilReady()
  await untilReporting(scenario, 1)

  expect(released()).toEqual(['app-3', 'app-2', 'app-1'])
  expect(app.status!.sizing.samplesMs.slice(0, samplesMs.length)).toEqual(samplesMs)
  await untilCounted(scenario, app)
  await traffic.audit()
})
