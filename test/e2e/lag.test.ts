import { seatkeeper } from './harness/commands.ts'
import { test, until } from './harness/index.ts'
import { metricOf, untilLeader } from './harness/leader.ts'
import { pinned, seatOf, untilCleared, untilTime } from './harness/story.ts'

/** Three readings of the offsets. */
const RESTING_MS = 30_000

test.concurrent('a group that keeps up causes no write, and a seat that stops committing is named', async ({
  scenario,
  expect,
}) => {
  scenario.partitions = 4
  const traffic = await scenario.produce()
  const app = await scenario.deploy('kafkajs', { spec: pinned('5m') })
  const command = (name: string, ...args: string[]) => seatkeeper(name, '-n', scenario.namespace, app.name, ...args)
  const series = `seatkeeper_lag_records{namespace="${scenario.namespace}",consumergroup="app"}`
  const lag = async () => metricOf(await untilLeader(), series)
  await app.untilReady()
  await traffic.audit()
  await until('the lag to be read', async () => (await lag()) !== undefined, { intervalMs: 2000 })

  const writes = scenario.resources.history.length
  await untilTime(Date.now() + RESTING_MS)
  expect(scenario.resources.history).toHaveLength(writes)
  expect((await command('status')).stdout).toMatch(/^app-1 .* Seated +keeping up /m)

  await app.signal(1, 'SIGSTOP')
  expect((await app.untilDiagnosed('NotConsuming')).message).toMatch(/^The offsets of app-1 stand/)
  expect(app.condition()!.status).toBe('False')
  // Its two partitions have each had a record a second, for over a minute.
  expect(seatOf(app, 1)!.lag).toBeGreaterThan(100)
  expect(seatOf(app, 0)!.lag).toBeUndefined()
  expect(await lag()).toBeGreaterThan(100)
  const { exitCode, stdout } = await command('status')
  expect([exitCode, stdout]).toEqual([2, expect.stringMatching(/^app-1 .* Seated +\d+, stalled /m)])

  const refused = await command('release', 'app-1', '--yes', '--force')
  expect([refused.exitCode, refused.stdout]).toEqual([2, expect.stringContaining('its consumer is running')])

  await app.signal(1, 'SIGCONT')
  await untilCleared(app, 'NotConsuming')
  await until('the lag to leave status', () => app.status!.lag === undefined)
})
