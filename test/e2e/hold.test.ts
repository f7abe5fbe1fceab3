import { test, until } from './harness/index.ts'
import {
  expiries,
  pinned,
  releaseReasons,
  releases,
  seatOf,
  untilCleared,
  untilCounted,
  untilSeat,
  untilTime,
  untilTold,
} from './harness/story.ts'
import { openTurnstile } from './harness/turnstile.ts'

/** How late a busy broker may notice that a session has run out. */
const LATE_MS = 3000

test.concurrent('with the timeout pinned at 10 s, a 30 s restart causes no rebalance and a frozen app fails over in 10 s', async ({
  scenario,
  expect,
}) => {
  const { group } = scenario
  const [traffic, turnstile] = await Promise.all([scenario.produce(), openTurnstile(scenario)])
  const app = await scenario.deploy('kafkajs', { spec: pinned('10s'), env: turnstile.env })
  await traffic.audit()
  const [rebalances, owners] = [group.rebalances(), await group.owners()]

  turnstile.shut('app-1')
  await app.replace([1])
  await untilTime(Date.now() + 30_000)
  turnstile.open('app-1')
  await scenario.settled()
  expect(await traffic.audit()).toEqual({ twice: [] })
  expect(group.rebalances()).toBe(rebalances)
  expect(await group.owners()).toEqual(owners)
  expect((await until('the restart to be recorded', () => seatOf(app, 1)!.lastRestart)).durationMs).toBeGreaterThan(
    30_000,
  )
  await untilTold(scenario, 'SeatHeld', /app-1/)
  await untilTold(scenario, 'SeatKept', /app-1/)
  expect((await app.untilDiagnosed('RestartsSlowerThanMax')).message).toContain('raise spec.sessionTimeout.max')

  // The operator goes on probing the group with this member's id, which must not keep it alive.
  const probed = Number((await group.describe()).members[0]!.clientId.at(-1))
  await app.signal(probed, 'SIGSTOP')
  const frozenAt = Date.now()
  const expiredAt = await until('the session to run out', () => expiries(scenario)[0])
  expect(expiredAt - frozenAt).toBeLessThan(10_000 + LATE_MS)
  await scenario.stable(1)
  await traffic.audit()
  expect((await app.untilDiagnosed('NoMember')).message).toContain(`app-${probed}`)
  expect(app.condition()).toMatchObject({ status: 'False', reason: 'NoMember' })
  await untilCounted(scenario, app)
  expect(app.status!.recentRebalances.at(-1)!.cause).toBe('PollStalled')

  await app.signal(probed, 'SIGCONT')
  await app.configure({ sessionTimeout: { max: '5m' } })
  await untilCleared(app, 'NoMember')
  await untilCleared(app, 'RestartsSlowerThanMax')
  await app.untilReady()
  expect(releases(scenario)).toEqual([])
})

test.concurrent('a hold ends at hold.max and when the replacement is blocked, and never covers a crash', async ({
  scenario,
  expect,
}) => {
  const [traffic, turnstile] = await Promise.all([scenario.produce(), openTurnstile(scenario)])
  const spec = { ...pinned('10s'), hold: { max: '12s' }, patience: '5m' }
  const app = await scenario.deploy('kafkajs', { spec, env: turnstile.env })
  const untilExpiry = (count: number) => until('the session to run out', () => expiries(scenario)[count - 1])
  async function recover() {
    await scenario.stable(1)
    await untilCounted(scenario, app)
    expect(app.status!.recentRebalances.at(-1)!.cause).toBe('SessionExpired')
    turnstile.open('app-1')
    await scenario.settled()
  }

  turnstile.shut('app-1')
  // This hold may be over before a busy kubelet has removed the old pod.
  const [held] = await Promise.all([untilSeat(app, 1, 'Held'), app.replace([1])])
  const heldSince = Date.parse(held.restart!.since)
  const idleMs = (await untilExpiry(1)) - heldSince
  expect(idleMs).toBeGreaterThan(12_000)
  expect(idleMs).toBeLessThan(12_000 + 10_000 + LATE_MS)
  await untilTold(scenario, 'HoldEnded', /app-1 .* hold\.max/)
  await recover()

  // From here on, a hold that did not end would outlast the test's deadlines.
  await app.configure({ hold: { max: '1h' } })
  turnstile.shut('app-1')
  await app.signal(1, 'SIGKILL')
  const killedAt = Date.now()
  expect((await untilExpiry(2)) - killedAt).toBeLessThan(10_000 + LATE_MS)
  await recover()

  turnstile.crash('app-1')
  await app.replace([1])
  await untilSeat(app, 1, 'Blocked')
  await untilExpiry(3)
  await recover()

  await app.untilDiagnosed('TimeoutTooTight')
  expect(app.status!.sessionTimeoutMs).toBe(10_000)
  expect(releases(scenario)).toEqual([])
  await traffic.audit()
})

test.concurrent('a scale-up does not wait for a seat that is absent for long, and waits for one that is about to return', async ({
  scenario,
  expect,
}) => {
  const { group } = scenario
  const [traffic, turnstile] = await Promise.all([scenario.produce(), openTurnstile(scenario)])
  const spec = { ...pinned('5m'), patience: '5s' }
  const app = await scenario.deploy('kafkajs', { replicas: 1, spec, env: turnstile.env })
  /** Makes app-0 slow to return, and has a new pod stand by to join. */
  async function standBy(ordinal: number) {
    turnstile.shut('app-0')
    turnstile.shut(`app-${ordinal}`)
    await Promise.all([app.replace([0]), app.scale(ordinal + 1)])
    await Promise.all([turnstile.untilWaiting('app-0'), turnstile.untilWaiting(`app-${ordinal}`)])
    return Date.parse((await untilSeat(app, 0, 'Held')).restart!.since)
  }

  // Merely slow is not "cannot start", however far past the patience.
  await standBy(1)
  await untilTime(Date.now() + 10_000)
  expect(releases(scenario)).toEqual([])
  turnstile.open('app-1')
  await untilTold(scenario, 'SeatReleased', /app-0.*RebalanceWaiting/)
  await traffic.audit()
  expect(Object.keys(await group.owners())).toEqual(['app-1'])
  const joinedAt = group.log().findLast(({ text }) => text.includes('Adding new member'))!.at
  expect(releases(scenario)[0]!.at - joinedAt).toBeLessThan(10_000)
  turnstile.open('app-0')
  await scenario.settled()
  await app.untilReady()

  // A seat is about to return in the last 15 s of one and a half times the slowest restart.
  await app.configure({ patience: '5m' })
  const [rebalances, slowestMs] = [group.rebalances(), Math.max(...app.status!.sizing.samplesMs)]
  await untilTime((await standBy(2)) + slowestMs * 1.5 - 15_000)
  turnstile.open('app-2')
  await until('the operator to see the rebalance', () => app.status!.group!.state === 'PreparingRebalance')
  turnstile.open('app-0')
  await scenario.settled()
  expect(releaseReasons(scenario)).toEqual(['RebalanceWaiting'])
  expect(group.rebalances()).toBe(rebalances + 1)
  await untilCounted(scenario, app)
  await traffic.audit()
})
