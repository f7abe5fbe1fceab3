import { seatkeeper } from './harness/commands.ts'
import { kube, test, until } from './harness/index.ts'
import { preload } from './harness/preload.ts'
import { pinned, releaseReasons, untilSeat, untilTold } from './harness/story.ts'
import { openTurnstile } from './harness/turnstile.ts'

test.concurrent('a held seat is released and the restarts are forgotten, and the resource stays as Git has it', async ({
  scenario,
  expect,
}) => {
  const [traffic, turnstile] = await Promise.all([scenario.produce(), openTurnstile(scenario)])
  const app = await scenario.deploy('kafkajs', { spec: { ...pinned('5m'), patience: '5m' }, env: turnstile.env })
  const command = (name: string, ...args: string[]) => seatkeeper(name, '-n', scenario.namespace, app.name, ...args)
  const owned = ({ metadata: { generation, labels, annotations }, spec }) => ({ generation, labels, annotations, spec })
  const before = owned(await kube.get(app.manifests.resource))

  turnstile.shut('app-1')
  await app.replace([1])
  await untilSeat(app, 1, 'Held')
  expect(await command('release', 'app-1')).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('--yes') })
  expect(releaseReasons(scenario)).toEqual([])
  expect(await command('release', 'app-1', '--yes')).toMatchObject({
    exitCode: 0,
    stdout: 'Released the seat of app-1.',
  })
  expect(releaseReasons(scenario)).toEqual(['Requested'])
  await untilTold(scenario, 'SeatReleased', /app-1.*seatkeeper release/)
  await traffic.audit()

  turnstile.open('app-1')
  await until('the restart to be measured', () => app.status!.sizing.samplesMs.length > 0)
  expect((await command('forget', '--yes')).exitCode).toBe(0)
  expect((await kube.get(app.manifests.resource)).status.sizing.samplesMs).toEqual([])
  await untilTold(scenario, 'RestartsForgotten', /Forgot 1 measured restart/)
  expect(owned(await kube.get(app.manifests.resource))).toEqual(before)
})

test.concurrent('an app that joins another group is told so', async ({ scenario, expect }) => {
  // The template names the right group, so only the sidecar can tell.
  const env = preload(`process.env.KAFKA_GROUP_ID += '-other'`)
  const app = await scenario.define('kafkajs', { replicas: 1, spec: { ...pinned('10s'), patience: '10s' }, env })
  await app.createResource()
  await app.createStatefulSet()
  expect((await app.untilDiagnosed('GroupMismatch')).message).toContain(`the group ${scenario.groupId}-other, and`)
})
