import { execa } from 'execa'
import { ENABLED, isReady, test, until } from './harness/index.ts'
import { preload } from './harness/preload.ts'
import { releaseReasons, releases, seatOf, untilCleared, untilSeat, untilTime, untilTold } from './harness/story.ts'
import { openTurnstile } from './harness/turnstile.ts'

const PATIENCE_MS = 5000
const DEADLINE_MS = 10_000
const OUTLIER_MS = 25_000
const NEVER_JOINS = preload(
  "process.once('SIGTERM', process.exit); await new Promise(() => setInterval(() => {}, 1e6))",
)

test.concurrent('a release that runs but never joins stops at one pod, gives up its partitions, and can be undone', async ({
  scenario,
  expect,
}) => {
  const traffic = await scenario.produce()
  const spec = { patience: `${PATIENCE_MS / 1000}s`, readinessGate: { deadline: `${DEADLINE_MS / 1000}s` } }
  const app = await scenario.deploy('kafkajs', { policy: 'OrderedReady', spec })
  await app.replace([1])
  await scenario.settled()
  const samplesMs = await until('a sample', () => app.status!.sizing.samplesMs[0] && app.status!.sizing.samplesMs)
  const healthy = app.pod(0).metadata.uid

  await app.setVariables(NEVER_JOINS)
  const { at } = await until('the release', () => releases(scenario)[0])
  const waitedMs = at - Date.parse(seatOf(app, 1)!.restart!.runSeenAt!) - samplesMs[0]!
  expect(waitedMs).toBeGreaterThanOrEqual(PATIENCE_MS)
  expect(waitedMs).toBeLessThan(PATIENCE_MS + 5000)
  expect((await app.untilDiagnosed('NoMember')).message).toContain('app-1')
  await traffic.audit()
  await untilTime(Date.parse(seatOf(app, 1)!.restart!.podSeenAt!) + DEADLINE_MS + 5000)
  expect([isReady(app.pod(1)), app.pod(0).metadata.uid]).toEqual([false, healthy])

  await execa`kubectl rollout undo statefulset/app --namespace ${scenario.namespace}`
  await untilTold(scenario, 'GateOpened', /app-1.*another revision/)
  await untilSeat(app, 1, 'Seated')
  await scenario.settled()
  await untilCleared(app, 'NoMember')
  expect(app.status).toMatchObject({ sessionTimeoutMs: 60_000, sizing: { samplesMs } })
  expect([releaseReasons(scenario), app.pod(0).metadata.uid]).toEqual([['ReplacementHangs'], healthy])
  expect(await traffic.audit()).toEqual({ twice: [] })
})

test.concurrent('a first restart is held however slow it is, and has faded from the timeout two rollouts later', async ({
  scenario,
  expect,
}) => {
  const [traffic, turnstile] = await Promise.all([scenario.produce(), openTurnstile(scenario)])
  const spec = { sessionTimeout: { initial: '20s', min: '20s' }, patience: '15s' }
  const app = await scenario.deploy('kafkajs', { spec, env: turnstile.env })
  const rebalances = scenario.group.rebalances()

  turnstile.shut('app-1')
  await app.replace([1])
  await app.untilDiagnosed('SlowStart')
  await untilTime(Date.parse((await untilSeat(app, 1, 'Held')).restart!.since) + OUTLIER_MS)
  turnstile.open('app-1')
  await until('the timeout to grow', () => app.status!.sessionTimeoutMs > OUTLIER_MS * 1.5)
  const grownMs = app.status!.sessionTimeoutMs

  for (const samples of [3, 5]) {
    await scenario.settled()
    await app.replace([0, 1])
    await until(`${samples} samples`, () => app.status!.sizing.samplesMs.length === samples)
  }
  const slowestSinceMs = Math.max(...app.status!.sizing.samplesMs.slice(1))
  expect(app.status!.sessionTimeoutMs).toBeLessThanOrEqual(Math.max(20_000, slowestSinceMs * 1.5 + 4000))
  expect(app.status!.sessionTimeoutMs).toBeLessThan(grownMs)
  expect(await traffic.audit()).toEqual({ twice: [] })
  expect(scenario.group.rebalances()).toBe(rebalances)
})

test.concurrent('a pod that the API server refuses during adoption is named, with the likely cause', async ({
  scenario,
  expect,
}) => {
  const traffic = await scenario.produce()
  const app = await scenario.deploy('kafkajs', { seatkeeper: false, spec: { patience: `${PATIENCE_MS / 1000}s` } })
  await app.createResource()

  await app.patch({ template: { metadata: { labels: { [ENABLED]: 'true' } }, spec: { serviceAccountName: 'absent' } } })

  const { message } = await app.untilDiagnosed('ReplacementBlocked')
  expect(message).toMatch(/app-1 \(NotCreated\).*API server.*service account.*kubectl describe statefulset/)
  expect(app.condition('Stalled')).toMatchObject({ status: 'True', reason: 'ReplacementBlocked' })
  await traffic.audit()
})
