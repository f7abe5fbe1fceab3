import { operatorLog, restartApiServer, restartBroker, test, until } from './harness/index.ts'
import { operatorProcesses, silenceApiConnections, untilLeader } from './harness/leader.ts'
import { pinned, releases, untilCleared, untilCounted, untilSeat } from './harness/story.ts'
import { openTurnstile } from './harness/turnstile.ts'

test('silent watches and restarts of the API server and the broker cause no wrong removal, and pass by themselves', async ({
  scenario,
  expect,
  onTestFinished,
}) => {
  const { group } = scenario
  const [traffic, turnstile] = await Promise.all([scenario.produce(), openTurnstile(scenario)])
  const spec = { ...pinned('5m'), patience: '20s', instanceIdTemplate: '{pod}' }
  const app = await scenario.deploy('kafkajs', { replicas: 3, spec, env: turnstile.env })
  await untilLeader()
  const [processes, rebalances] = [await operatorProcesses(), group.rebalances()]
  const released = () => releases(scenario).map(({ id }) => id)

  // The last that the watches tell is a crash loop. By their word alone, the pod that then joins would be removed.
  turnstile.crash('app-1')
  await app.signal(1, 'SIGKILL')
  await untilSeat(app, 1, 'Blocked')
  const silencedAt = Date.now()
  onTestFinished(await silenceApiConnections())
  turnstile.open('app-1')
  await untilSeat(app, 1, 'Seated')
  await app.untilReady()
  expect((await operatorLog('A watch broke')).filter(({ at }) => at > silencedAt)).not.toEqual([])
  expect(released()).toEqual([])
  expect(group.rebalances()).toBe(rebalances)

  await app.scale(2)
  await restartApiServer()
  await scenario.settled()
  expect(released()).toEqual(['app-2'])

  await restartBroker(async () => {
    await app.untilDiagnosed('BrokerUnreachable')
    // The broker may go just after it has described the group, and that one reconcile still knows the seats.
    await until('Ready to be Unknown', () => app.condition()!.status === 'Unknown')
    expect(app.status!.group!.partitions).toBe(scenario.partitions)
  })
  await untilCleared(app, 'BrokerUnreachable')
  await scenario.settled()
  await traffic.audit()
  await app.scale(1)
  await scenario.settled()
  await until('the group to be Ready', () => app.status!.seated === '1/1' && app.condition()!.status === 'True')

  expect(released()).toEqual(['app-2', 'app-1'])
  expect(await operatorProcesses()).toEqual(processes)
  await untilCounted(scenario, app)
  await traffic.audit()
})
