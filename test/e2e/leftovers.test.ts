import { instanceIdOf, test } from './harness/index.ts'
import { pinned, releases, untilCleared, untilCounted, untilTold } from './harness/story.ts'

test.concurrent('ids that fewer threads, a new template, moved ordinals or a dynamic client leave behind are released', async ({
  scenario,
  expect,
}) => {
  const { group } = scenario
  const traffic = await scenario.produce()
  const spec = { ...pinned('5m'), patience: '8s' }
  const app = await scenario.deploy('kafkajs', { replicas: 1, spec, env: { CONCURRENCY: 2 }, members: 2 })
  const firstId = instanceIdOf(app.pod(0))
  const removed = () => releases(scenario).map(({ id }) => id)

  await app.setVariables({ CONCURRENCY: 1 })
  await untilTold(scenario, 'SeatReleased', /\.0-1 of app-0.*LeftBehind/)
  await scenario.settled()
  const joinedAt = group.log().findLast(({ text }) => text.includes('Replacing previously mapped member'))!.at
  expect(releases(scenario)[0]!.at - joinedAt).toBeGreaterThanOrEqual(8000)
  expect(await group.instanceIds()).toEqual([firstId])
  await traffic.audit()

  // A new id is a new member, and its rebalance waits for the old one.
  await app.configure({ instanceIdTemplate: '{pod}' })
  await app.replace([0])
  await scenario.settled()
  await untilTold(scenario, 'SeatReleased', /\.0 of app-0.*(LeftBehind|RebalanceWaiting)/)
  expect(await group.instanceIds()).toEqual(['app-0'])

  await app.patch({ ordinals: { start: 1 } })
  await untilTold(scenario, 'SeatReleased', /of app-0.*ScaledDown/)
  await scenario.settled()
  expect(await group.instanceIds()).toEqual(['app-1'])

  // The app does not read this variable, so it connects past the sidecar.
  await app.configure({ env: { bootstrapServers: 'UNREAD' }, readinessGate: { deadline: '12s' } })
  await app.replace([1])
  await untilTold(scenario, 'SeatReleased', /of app-1.*(LeftBehind|RebalanceWaiting)/)
  expect((await app.untilDiagnosed('NotStatic')).message).toContain('whose address is in UNREAD')
  await untilTold(scenario, 'GateOpened', /app-1.*readinessGate\.deadline/)
  await traffic.audit()
  expect(await group.instanceIds()).toEqual([])

  // The operator replaces a pod that has no member once a new one would be injected differently.
  await app.configure({ env: { bootstrapServers: null } })
  await untilCleared(app, 'NotStatic')
  await scenario.settled()
  await app.untilReady()
  expect(removed()).toEqual([`${firstId}-1`, firstId, 'app-0', 'app-1'])
  await untilCounted(scenario, app)
  expect(await traffic.audit()).toEqual({ twice: [] })
})
