import { seatkeeper } from './harness/commands.ts'
import { instanceIdOf, test, until } from './harness/index.ts'

test.concurrent('verify passes on a static group, and status shows what the broker has', async ({
  scenario,
  expect,
}) => {
  scenario.partitions = 2
  const app = await scenario.deploy('kafkajs')
  const inScenario = (...args) => seatkeeper(...args, '-n', scenario.namespace, app.name)
  const uids = () => app.pods.map(({ metadata }) => metadata.uid)
  const [before, owners, firstPods] = [scenario.group.rebalances(), await scenario.group.owners(), uids()]

  await until('the leader to be known', () => app.status!.group!.leader)
  expect(instanceIdOf(scenario.pods.get(app.status!.group!.leader!))).toBe(scenario.group.leader())

  const verified = await inScenario('verify', '--yes', '--timeout=3m')

  expect(verified.exitCode, verified.all).toBe(0)
  expect(verified.stdout).toContain('2 restarts, 0 rebalances')
  expect(uids().filter((uid) => !firstPods.includes(uid))).toHaveLength(2)
  expect(scenario.group.rebalances()).toBe(before)
  expect(await scenario.group.owners()).toEqual(owners)

  const { exitCode, stdout } = await inScenario('status')
  expect(exitCode, stdout).toBe(0)
  const rows = stdout.split('\n').map((line) => line.split(/ {3,}/))
  for (const pod of app.pods) {
    const { name } = pod.metadata
    expect(rows).toContainEqual([
      name,
      instanceIdOf(pod),
      'Seated',
      'keeping up',
      expect.any(String),
      expect.stringContaining('kept'),
      ...owners[name]!,
    ])
  }
  expect((await seatkeeper('status', '-A')).stdout).toMatch(
    new RegExp(`^${scenario.namespace} +app .* Ready +2/2 `, 'm'),
  )
})

test.concurrent('verify fails on a group that is not static, and status names the fix', async ({
  scenario,
  expect,
}) => {
  // kafkajs has no static membership of its own.
  const app = await scenario.define('kafkajs', { replicas: 1, spec: { mode: 'Env' } })
  await app.createResource()
  await app.createStatefulSet()
  await scenario.stable(1)
  const { uid } = app.pod(0).metadata

  const verified = await seatkeeper('verify', '-n', scenario.namespace, app.name, '--yes', '--timeout=3m')
  expect(verified.exitCode, verified.all).toBe(2)
  expect(verified.stdout).toContain('NotStatic')
  expect(app.pod(0).metadata.uid).toBe(uid)

  const { exitCode, stdout } = await seatkeeper('status', '-n', scenario.namespace, app.name)
  expect(exitCode).toBe(2)
  expect(stdout).toMatch(/^NotStatic .*Proxy/m)
})
