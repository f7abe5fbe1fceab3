import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { forecast } from '../../../simulator/forecast/forecast.ts'
import { play } from '../../../simulator/forecast/scenario.ts'
import { simulate } from '../../../simulator/manifests/simulate.ts'
import { ask, defaults, example, groupsOf, objectsWith } from './example.ts'

const streams = readFileSync('examples/streams/manifests.yaml', 'utf8')
const withoutVolume = streams.replace(/ {2}volumeClaimTemplates:.*?(?=---)/s, '')
const reportOn = async (text, choices = {}) => (await simulate(groupsOf(text), { ...defaults, ...choices }))[0]!
const reasonsOf = ({ warnings }) => warnings.map(({ reason }) => reason)

test('dynamic Streams members wait out their sessions in a rollout, and rebalancing is not called cheaper', async () => {
  const report = await reportOn(streams, { restartTimes: [3000] })
  const { dynamic, seatkeeper } = report.scenarios.rollout
  expect(report.assumptions).toMatchObject({ assignor: 'stream', leavesOnClose: false, keepsState: true })
  expect(dynamic.longestGapSeconds).toBeGreaterThan(45)
  expect([dynamic.partitionsMoved, seatkeeper.longestGapSeconds]).toEqual([0, 3])
  expect(reasonsOf(report)).toEqual(['StateAssumed'])
})

test('a pod restores a partition only if it lacks its state', async () => {
  const choices = { restartTimes: [3000], restoreTime: 20_000 }
  const [kept, lost] = [await reportOn(streams, choices), await reportOn(withoutVolume, choices)]
  expect([kept, lost].map(({ scenarios }) => scenarios.rollout.seatkeeper.longestGapSeconds)).toEqual([3, 23])
  expect(kept.scenarios['scale-down']!.seatkeeper.longestGapSeconds).toBeGreaterThan(20)
  // Streams warms a task up before it takes it from a pod that stays.
  expect(kept.scenarios['scale-up']!.seatkeeper.longestGapSeconds).toBeLessThan(20)
  expect(reasonsOf(kept)).toEqual([])
})

test('state makes moving partitions dear for any consumer', async () => {
  const gapOf = async (restoreTime) =>
    (await reportOn(example, { restartTimes: [3000], restoreTime })).scenarios.rollout.dynamic.longestGapSeconds
  expect(await gapOf(0)).toBeLessThan(10)
  expect(await gapOf(30_000)).toBeGreaterThanOrEqual(30)
})

test.for([
  ['value: kafka.kafka.svc:9092', 'value: new.kafka.svc:9092', ['BrokerMismatch']],
  ['value: kafka.kafka.svc:9092', 'value: PLAINTEXT://kafka.kafka.svc.cluster.local:9092', []],
  ['value: kafkajs-consumer', 'value: refunds', ['GroupMismatch']],
])('with %j written as %j the warnings on drift are %j', ([right, wrong, reasons]) => {
  expect(reasonsOf(groupsOf(example.replace(right, wrong))[0]!)).toEqual(reasons)
})

test('a rollout that is played in part says so, and comes within 5 % of playing it all', async () => {
  const question = ask(objectsWith({ set: { replicas: 220 } }), { restartTimes: [4000, 8000] })
  const { scenarios, warnings } = await forecast(question)
  expect(reasonsOf({ warnings })).toContain('RolloutSampled')
  for (const setup of ['dynamic', 'seatkeeper'] as const) {
    const { rebalances, timeline } = await play(question, setup, 'rollout')
    const seconds = timeline.unconsumedMs.reduce((sum, ms) => sum + ms) / 1000
    expect(Math.abs(scenarios.rollout[setup].rebalances - rebalances)).toBeLessThanOrEqual(rebalances * 0.05)
    expect(Math.abs(scenarios.rollout[setup].unconsumedPartitionSeconds / seconds - 1)).toBeLessThan(0.05)
  }
})
