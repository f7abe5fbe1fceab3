import { test, until } from './harness/index.ts'
import {
  pinned,
  releaseReasons,
  releases,
  seatOf,
  untilCleared,
  untilCounted,
  untilSeat,
  untilTold,
} from './harness/story.ts'
import { openTurnstile } from './harness/turnstile.ts'

const PATIENCE_MS = 6000

test.concurrent('a rollout whose pod cannot start stops there, and the partitions move after the patience', async ({
  scenario,
  expect,
}) => {
  const traffic = await scenario.produce()
  const app = await scenario.deploy('kafkajs', { spec: { ...pinned('5m'), patience: `${PATIENCE_MS / 1000}s` } })
  const { template } = app.manifests.statefulSet.spec
  const { containers } = template.spec
  const untouched = app.pod(0).metadata.uid
  const breakages = [
    ['ErrImageNeverPull', { containers: [{ ...containers[0], image: 'localhost/absent', imagePullPolicy: 'Never' }] }],
    ['Unschedulable', { nodeSelector: { disk: 'none' } }],
    ['NotCreated', { serviceAccountName: 'absent' }],
  ] as const

  for (const [index, [obstacle, spec]] of breakages.entries()) {
    const rebalances = scenario.group.rebalances()
    await app.patch({ template: { spec } })
    await untilTold(scenario, 'ReplacementBlocked', new RegExp(`app-1 \\(${obstacle}\\)`))
    const { at } = await until('the release', () => releases(scenario)[index])
    const { stoppedAt, blockedSince } = (await untilSeat(app, 1, 'Blocked')).restart!
    expect(at - Date.parse(stoppedAt!)).toBeGreaterThanOrEqual(PATIENCE_MS)
    // How soon a busy kubelet or scheduler shows the obstacle is not the operator's doing.
    expect(at - Date.parse(blockedSince!)).toBeLessThan(PATIENCE_MS + 5000)
    await traffic.audit()
    expect(scenario.group.rebalances()).toBe(rebalances + 1)
    expect(app.condition('Stalled')).toMatchObject({ status: 'True', reason: 'ReplacementBlocked' })

    const undone = { containers, nodeSelector: null, serviceAccountName: null, serviceAccount: null }
    await app.patch({ template: { spec: undone } })
    await scenario.settled()
    await untilCleared(app, 'ReplacementBlocked')
  }

  expect(app.pod(0).metadata.uid).toBe(untouched)
  expect(releaseReasons(scenario)).toEqual(breakages.map(() => 'ReplacementCannotStart'))
  await untilTold(scenario, 'SeatReleased', /app-1.*ReplacementCannotStart/)
  expect(app.status!.sizing.samplesMs).toEqual([])
  await untilCounted(scenario, app)
  expect(await traffic.audit()).toEqual({ twice: [] })
})

test.concurrent('a crash loop costs no rebalance while its processes join, and one once they do not', async ({
  scenario,
  expect,
}) => {
  const { group } = scenario
  const [traffic, turnstile] = await Promise.all([scenario.produce(), openTurnstile(scenario)])
  const app = await scenario.deploy('kafkajs', { spec: { ...pinned('5m'), patience: '2m' }, env: turnstile.env })
  const crashes = () => app.pod(1).status.containerStatuses[0].restartCount
  const rebalances = group.rebalances()

  for (const loop of [1, 2]) {
    await app.untilReady()
    const { lastRestart } = seatOf(app, 1)!
    await app.signal(1, 'SIGKILL')
    await until(`return number ${loop}`, () => seatOf(app, 1)!.lastRestart?.at !== lastRestart?.at)
  }
  await untilTold(scenario, 'SeatKept', /app-1/)
  expect(group.rebalances()).toBe(rebalances)

  const { samplesMs } = app.status!.sizing
  await app.configure({ patience: '6s' })
  turnstile.crash('app-1')
  await app.signal(1, 'SIGKILL')
  await untilTold(scenario, 'SeatReleased', /app-1.*ReplacementCannotStart/)
  await untilSeat(app, 1, 'Blocked')
  expect((await app.untilDiagnosed('ReplacementBlocked')).message).toContain('CrashLoopBackOff')
  const atRelease = crashes()
  await until('two more loops', () => crashes() >= atRelease + 2)
  await traffic.audit()
  expect(group.rebalances()).toBe(rebalances + 1)

  turnstile.open('app-1')
  await scenario.settled()
  await app.untilReady()
  expect(group.rebalances()).toBe(rebalances + 2)
  expect(app.status!.sizing.samplesMs).toEqual(samplesMs)
  await untilCounted(scenario, app)
})
