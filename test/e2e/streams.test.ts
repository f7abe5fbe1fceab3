import { parse } from 'yaml'
import { seatkeeper } from './harness/commands.ts'
import { ENABLED, kube, test, until } from './harness/index.ts'
import { expiries, untilTold } from './harness/story.ts'

test.concurrent('a Streams app with a store is adopted as init says, waits for no old member, and then keeps its tasks', async ({
  scenario,
  expect,
}) => {
  const { group, namespace } = scenario
  scenario.partitions = 4
  const traffic = await scenario.produce()
  // Longer than any wait in this test, so an old member that is not removed fails it.
  const app = await scenario.deploy('streams', { seatkeeper: false, env: { KAFKA_SESSION_TIMEOUT_MS: 280_000 } })
  await traffic.audit()

  const proposal = await seatkeeper('init', '-n', namespace, 'statefulset/app', '--mode', 'Env')
  expect(proposal.exitCode, proposal.all).toBe(0)
  expect(proposal.stderr).toContain(`add the label ${ENABLED}`)
  await kube.apply(parse(proposal.stdout))
  await until('the old members to be known', () => app.status!.seats.every(({ dynamic }) => dynamic))
  const uncounted = group.rebalances() - app.status!.rebalances
  await app.patch({ template: { metadata: { labels: { [ENABLED]: 'true' } } } })
  await scenario.settled()
  await traffic.audit()
  await untilTold(scenario, 'DynamicMembersRemoved', /app-0/)
  expect(await group.instanceIds()).toHaveLength(2)
  await until('status to count as the broker does', () => group.rebalances() - app.status!.rebalances === uncounted)
  const adoption = app.status!.recentRebalances
  expect(adoption.map(({ cause }) => cause)).toContain('Adoption')
  expect(adoption.filter(({ cause, duringRollout }) => cause === 'Unknown' || duringRollout)).toEqual([])

  const rebalances = group.rebalances()
  const verified = await seatkeeper('verify', '-n', namespace, app.name, '--yes', '--timeout=3m')
  expect(verified.stdout, verified.all).toContain('2 restarts, 0 rebalances')
  expect([group.rebalances(), expiries(scenario)]).toEqual([rebalances, []])

  // Every record has the same value, so a store that has lost nothing has counted up to the offset.
  expect(await traffic.audit()).toEqual({ twice: [] })
  const counts = scenario.output.runs.flatMap(({ lines }) => lines).filter(({ fields }) => fields.event === 'processed')
  expect(counts.filter(({ fields }) => fields.count !== fields.offset + 1)).toEqual([])
})
