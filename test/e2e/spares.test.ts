import { comeToRest, costOf, EVENTS } from '../bench/spares/events.ts'
import { seatkeeper } from './harness/commands.ts'
import { isReady, test } from './harness/index.ts'
import { told, untilCounted } from './harness/story.ts'

async function deploy(scenario) {
  scenario.partitions = 4
  scenario.intervalMs = 250
  const app = await scenario.deploy('kafkajs', { replicas: 3, spec: { spares: 1 } })
  const traffic = await scenario.produce()
  await comeToRest(scenario, app)
  await traffic.audit()
  return { app, cost: (event) => costOf(scenario, app, traffic, event) }
}

test.concurrent('a spare reads through a rollout and an OOM kill, and a broken release stops at it', async ({
  scenario,
  expect,
}) => {
  const { app, cost } = await deploy(scenario)
  const read = { rebalances: 0, overlapMs: 0, spareReadsAfterMs: expect.any(Number) }
  expect(isReady(app.pod(2))).toBe(true)

  const rollout = await cost(EVENTS.Rollout)
  expect(rollout).toMatchObject({ ...read, duplicates: 0 })
  expect(rollout.gapsMs).toHaveLength(scenario.partitions)
  expect(await told(scenario, 'SeatCovered')).toContainEqual(
    expect.stringContaining('app-2 has taken the seat of app-0'),
  )
  expect(await told(scenario, 'SeatHandedBack')).toContainEqual(expect.stringContaining('back to app-1'))

  expect(await cost(EVENTS['OOM kill'])).toMatchObject(read)
  expect(await cost(EVENTS['Missing image'])).toMatchObject({ rebalances: 0, duplicates: 0, gapsMs: [] })
})

test.concurrent('verify and status know a spare, and it is the one that gains and loses a seat in scaling', async ({
  scenario,
  expect,
}) => {
  const { app, cost } = await deploy(scenario)
  const inScenario = (...args) => seatkeeper(...args, '-n', scenario.namespace, app.name)

  const eviction = await cost(async () => {
    const { exitCode, all } = await inScenario('verify', '--yes', '--timeout=3m')
    expect(exitCode, all).toBe(0)
  })
  expect(eviction).toMatchObject({ rebalances: 0, duplicates: 0, spareReadsAfterMs: expect.any(Number) })
  const { stdout } = await inScenario('status')
  expect(stdout).toMatch(/^Spares: +1\/1 parked$/m)
  expect(stdout).toMatch(/^app-2 +\(spare\) +Parked /m)

  const { uid } = app.pod(2).metadata
  expect(await cost(EVENTS['Scale-up'])).toMatchObject({ rebalances: 1, spareReadsAfterMs: expect.any(Number) })
  expect(await cost(() => app.scale(3))).toMatchObject({ rebalances: 1, duplicates: 0 })
  expect([app.pod(2).metadata.uid, app.runs(2).length]).toEqual([uid, 1])
  await untilCounted(scenario, app)
})
