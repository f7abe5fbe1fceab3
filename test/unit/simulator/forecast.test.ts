import { expect, test } from 'vitest'
import { forecast } from '../../../simulator/forecast/forecast.ts'
import { scenarioNames } from '../../../simulator/forecast/question.ts'
import { play } from '../../../simulator/forecast/scenario.ts'
import { Timeline } from '../../../simulator/forecast/timeline.ts'
import { assign, assignorNames } from '../../../simulator/group/assignors.ts'
import { Operator } from '../../../simulator/operator.ts'
import { ask, objectsWith } from './example.ts'

const forecastOf = (changes = {}, choices = {}) => forecast(ask(objectsWith(changes), choices))
const reasons = ({ warnings }) => warnings.map(({ reason }) => reason)

test.for(assignorNames)(
  'with %s a kept seat moves nothing, and is unconsumed for its whole restart',
  async (assignor) => {
    const { scenarios, failure } = await forecastOf({}, { assignor, onClose: 'leaves', restartTimes: [8000, 20_000] })
    const kept = {
      rebalances: 0,
      partitionsMoved: 0,
      unconsumedPartitionSeconds: 6 * 8 + 6 * 20,
      longestGapSeconds: 20,
    }
    expect(scenarios.rollout).toMatchObject({ seatkeeper: kept, static: kept })
    expect(scenarios.rollout.dynamic.rebalances).toBeGreaterThanOrEqual(6)
    expect(failure).toBeUndefined()
  },
)

test('a scale-down idles partitions for a session timeout with hand-set ids, and for seconds with Seatkeeper', async () => {
  const played = (await forecastOf()).scenarios['scale-down']
  expect(played).toMatchObject({ pods: [6, 4], seatkeeper: { rebalances: 1 } })
  expect(played.static.longestGapSeconds).toBeGreaterThan(42)
  expect(played.seatkeeper.longestGapSeconds).toBeLessThan(6)
})

test('a restart slower than the timeout is held, and the timeout grows to cover it', async () => {
  const { scenarios, sessionTimeoutMs } = await forecastOf({}, { restartTimes: [90_000] })
  expect(scenarios.rollout.seatkeeper.rebalances).toBe(0)
  expect(scenarios.rollout.static.rebalances).toBeGreaterThanOrEqual(6)
  expect(scenarios.crash.seatkeeper.rebalances).toBe(2)
  expect(sessionTimeoutMs).toEqual({ current: 60_000, picked: 139_000 })
})

test('one restart that overruns costs two rebalances, and unseats no later pod', async () => {
  const restartTimes = [120_000, ...Array(5).fill(20_000)]
  const { scenarios } = await forecastOf({ spec: { hold: { enabled: false } } }, { restartTimes })
  expect(scenarios.rollout.seatkeeper.rebalances).toBe(2)
})

test.for([
  [{ hold: { enabled: false } }, 'Set spec.hold.enabled to true'],
  [{ hold: { max: '10s' } }, 'Raise spec.hold.max above 90s'],
  [{ suspend: true }, 'spec.suspend'],
  [{ protocol: 'Consumer' }, 'group.consumer.max.session.timeout.ms'],
])('a slow rollout with %j fails, and names the fix', async ([spec, fix]) => {
  const { failure } = await forecastOf({ spec, set: { replicas: 2 } }, { restartTimes: [90_000] })
  expect(failure).toContain(fix)
})

test('under KIP-848 a crash locks out a hand-set id, and not one that Seatkeeper frees', async () => {
  const { crash, rollout } = (await forecastOf({ spec: { protocol: 'Consumer' } })).scenarios
  expect(crash).toMatchObject({ static: { rebalances: 2 }, seatkeeper: { rebalances: 0, longestGapSeconds: 10 } })
  expect(rollout.seatkeeper.rebalances).toBe(0)
})

test('it says so where rebalancing is cheaper than keeping seats', async () => {
  const found = await forecastOf({}, { assignor: 'cooperative-sticky', restartTimes: [40_000] })
  const { dynamic, seatkeeper } = found.scenarios.rollout
  expect(dynamic.unconsumedPartitionSeconds).toBeLessThan(seatkeeper.unconsumedPartitionSeconds / 3)
  expect(reasons(found)).toContain('RebalancingIsCheaper')
})

test('scaling far costs a rebalance for each pod under OrderedReady, and one under Parallel', async () => {
  const [ordered, parallel] = await Promise.all(
    ['OrderedReady', 'Parallel'].map((podManagementPolicy) =>
      forecastOf({ set: { podManagementPolicy } }, { scaleDownTo: 2, stopTime: 5000 }),
    ),
  )
  expect([ordered, parallel].map(({ scenarios }) => scenarios['scale-down'].seatkeeper.rebalances)).toEqual([4, 1])
  expect([ordered, parallel].map((found) => reasons(found).includes('OrderedScaling'))).toEqual([true, false])
})

test('a staged rollout restarts only the pods from its partition on', async () => {
  const { scenarios } = await forecastOf({ set: { updateStrategy: { rollingUpdate: { partition: 4 } } } })
  expect(scenarios.rollout.seatkeeper.unconsumedSeconds).toEqual([0, 0, 0, 0, 0, 0, 0, 0, 10, 10, 10, 10])
})

test.for([
  [{}, 10_000],
  [{}, 100_000],
  [{ hold: { max: '10s' } }, 66_000],
  [{ hold: { max: '30s' } }, 80_000],
  [{ hold: { max: '30s' } }, 100_000],
  [{ protocol: 'Consumer' }, 20_000],
])('leaving out idle reconciles changes no count, with %j and restarts of %i ms', async ([spec, ms]) => {
  const question = ask(objectsWith({ spec, set: { replicas: 3 } }), { restartTimes: [ms] })
  const counts = (Loop?) =>
    Promise.all(scenarioNames.map(async (name) => (await play(question, 'seatkeeper', name, Loop)).rebalances))
  expect(await counts()).toEqual(await counts(Operator))
})

test('a timeline keeps every gap in its place as its buckets grow', () => {
  const timeline = new Timeline(2, 1000)
  timeline.gap(0, 1000, 2000)
  timeline.gap(1, 65_000, 129_000)
  expect([0, 1].map((partition) => timeline.draw(partition, 32_000, 4))).toEqual(['+...', '..##'])
})

test('a cooperative assignor withholds only the partitions that move', () => {
  const members = [[0, 1, 2], [3, 4, 5], []].map((had, index) => ({ memberId: `m${index}`, had }))
  const shares = (name) => assign(name, members, 6).map(({ share }) => share.join(''))
  expect(assignorNames.map(shares)).toEqual([
    ['01', '23', '45'],
    ['03', '14', '25'],
    ['01', '34', '25'],
    ['01', '34', ''],
    ['01', '34', ''],
  ])
})

test.for(['Classic', 'Consumer'])('with a spare, no partition of a %s group waits for a slow pod', async (protocol) => {
  const { scenarios, failure, ...found } = await forecastOf(
    { spec: { protocol, spares: 1 } },
    { restartTimes: [90_000] },
  )
  for (const { seatkeeper } of [scenarios.rollout, scenarios.crash]) {
    expect(seatkeeper.rebalances).toBe(0)
    expect(seatkeeper.longestGapSeconds).toBeLessThan(0.5)
  }
  expect([failure, reasons(found)]).toEqual([undefined, expect.not.arrayContaining(['RebalancingIsCheaper'])])
})
