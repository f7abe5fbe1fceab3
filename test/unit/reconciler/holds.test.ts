import { expect, test } from 'vitest'
import { KafkaFailure } from '../../../kafka/cluster-api.ts'
import { Link } from '../../../operator/kafka-link.ts'
import { holdExpiryMs } from '../../../reconciler/holds.ts'
import { plan } from '../../../seats/plan.ts'
import { groupAtRest, pinned, timed } from '../../simulation/fixed.ts'
import { comeToRest } from '../../simulation/rest.ts'

const never = () => new Promise(() => {})
const unreachable = new KafkaFailure('BrokerUnreachable', 'No answer.')

/** A group with a 10 s timeout, whose next restart takes longer. `planned` is the last world given to the planner. */
async function slowRestart(startMs = 25_000, spec = {}) {
  const planned: any = {}
  const planner = (world) => plan(Object.assign(planned, world))
  const group = await groupAtRest({ spec: { ...pinned('10s'), patience: '5m', ...spec }, options: { planner } })
  group.set.spec.template.timing = timed({ startMs })
  const before = group.stage.broker.rebalances
  return { ...group, planned, rebalances: () => group.stage.broker.rebalances - before }
}

const troubles = {
  'every call to the API server takes 12 s or more': ({ operator }) => {
    operator.apiDelayMs = 24_000
  },
  'the pods cannot be read': ({ operator }) => {
    operator.term.observe.workload = never
  },
  'reading the pods fails': ({ operator }) => {
    operator.term.observe.workload = () => Promise.reject(operator.apiFailure)
  },
  'a dead broker never describes the group': ({ operator }) => {
    operator.term.observe.group = never
  },
  'a dead broker refuses to describe the group': ({ operator }) => {
    operator.term.observe.group = async () => ({ problem: { reason: 'BrokerUnreachable', message: 'No answer.' } })
  },
}

test.for(Object.keys(troubles))('a hold goes on with a 10 s timeout while %s', async (trouble) => {
  const group = await slowRestart()
  group.last.delete()
  await group.history.run(2000)
  troubles[trouble](group)
  await group.history.run(28_000)
  expect([group.rebalances(), group.stage.broker.atRest]).toEqual([0, true])
})

test.for(Object.keys(troubles))('a hold begins with a 10 s timeout while %s', async (trouble) => {
  const group = await slowRestart(20_000)
  troubles[trouble](group)
  group.history.configure({ patience: '4m' })
  await group.history.run(500)
  group.last.delete()
  await group.history.run(25_000)
  expect([group.rebalances(), group.stage.broker.atRest]).toEqual([0, true])
})

test('a heartbeat that is never answered does not delay the next', async () => {
  const { history, operator, last, rebalances } = await slowRestart()
  last.delete()
  await history.run(2000)
  const { heartbeat } = operator.client
  let calls = 0
  operator.client.heartbeat = (...request) => (calls++ < 3 ? never() : heartbeat(...request))
  await comeToRest(history)
  expect(rebalances()).toBe(0)
})

test('a hold expires when the group has not been observed for a while', async () => {
  const { history, operator, last, rebalances } = await slowRestart(200_000)
  last.delete()
  await history.run(2000)
  operator.term.observe.group = never
  await history.run(holdExpiryMs + 8000)
  expect(rebalances()).toBe(0)
  await history.run(3000)
  expect(rebalances()).toBe(1)
})

test('a hold ends at hold.max although no pass gets through', async () => {
  const { history, operator, last, rebalances } = await slowRestart(200_000, { hold: { max: '10s' } })
  operator.term.observe.group = never
  last.delete()
  await history.run(17_000)
  expect(rebalances()).toBe(0)
  await history.run(5000)
  expect(rebalances()).toBe(1)
})

test('a hold stops at a rebalance that no pass has seen, so that the group does not wait for it', async () => {
  const { history, operator, last, stage } = await slowRestart(200_000)
  last.delete()
  await history.run(2000)
  operator.term.observe.group = never
  stage.broker.engine.leave('group', [
    stage.broker.observe().members.find(({ instanceId }) => instanceId.endsWith('.0')),
  ])
  await history.run(12_000)
  expect(stage.broker.observe()).toMatchObject({ state: 'Stable', members: { length: 1 } })
})

test('a leader whose term is over sends no more heartbeats', async () => {
  const { history, operator, witness, last } = await slowRestart()
  last.delete()
  await history.run(2500)
  operator.term.leads = () => false
  await history.run(100)
  const { actions } = witness
  await history.run(5000)
  expect(witness.actions).toBe(actions)
})

test('the planner is told of a hold only while Kafka accepts its heartbeats', async () => {
  const { history, operator, last, planned } = await slowRestart()
  const { heartbeat } = operator.client
  const heldAfter = async (ms, answer) => {
    operator.client.heartbeat = answer
    await history.run(ms)
    return planned.held.size
  }
  last.delete()
  expect(await heldAfter(1500, heartbeat)).toBe(1)
  expect(await heldAfter(1600, () => Promise.reject(unreachable))).toBe(0)
  expect(planned.problem).toMatchObject({ reason: 'BrokerUnreachable' })
  expect(await heldAfter(1600, heartbeat)).toBe(1)
  expect(await heldAfter(3600, never)).toBe(0)
  expect(await heldAfter(1600, heartbeat)).toBe(1)
  expect(await heldAfter(1600, async () => 'stale')).toBe(0)
})

test("seats are held and released while every request for the broker's bounds fails", async () => {
  const { history, operator, stage, witness, set, last, rebalances } = await slowRestart()
  const observed = () => operator.toKafka(() => stage.broker.observe())
  const link = new Link({
    ...operator.client,
    describe: observed,
    generation: async () => stage.broker.observe().generation,
    clusterId: async () => 'simulated',
    partitionCounts: async () => stage.broker.observe().partitionCounts,
    staticMembers: async () => new Map(),
    newTimeouts: async () => 'Applied',
    timeoutBounds: () => Promise.reject(unreachable),
  })
  operator.term.observe.group = (resource) => link.observe(resource)
  last.delete()
  await history.run(30_000)
  expect([rebalances(), history.status.seated]).toEqual([0, '2/2'])
  set.edit({ replicas: 1 })
  await history.run(2000)
  expect(witness.releases).toMatchObject([{ pods: ['app-1'] }])
})

test('while its reconcile is stuck, a group at rest is planned only once a pod has changed', async () => {
  const { history, operator, last, planned } = await slowRestart()
  troubles['the pods cannot be read']({ operator })
  const plannedAt = planned.now
  await history.run(15_000)
  expect(planned.now).toBe(plannedAt)
  last.delete()
  await history.run(2000)
  expect(planned.now).toBeGreaterThan(plannedAt)
})
