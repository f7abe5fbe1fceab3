// Rolls the kafkajs example on the lab, with and without Seatkeeper, and sets the forecast beside what was measured.
// .lab/exec node --import tsx test/bench/simulate/accuracy.ts
import { forecast } from '../../../simulator/forecast/forecast.ts'
import { Scenario } from '../../e2e/harness/scenario.ts'
import { ask } from '../../unit/simulator/example.ts'
import { save } from '../results.ts'

const PODS = 3
/** Each partition gets a record a second, so a longer silence is time in which it was not consumed. */
const INTERVAL_MS = 1000

function unconsumedSeconds(processed, since: number) {
  const lastAt = new Map<number, number>()
  let totalMs = 0
  for (const { partition, at } of processed.toSorted((a, b) => a.at - b.at)) {
    const silenceMs = at - (lastAt.get(partition) ?? at)
    if (at >= since && silenceMs > 1.5 * INTERVAL_MS) totalMs += silenceMs - INTERVAL_MS
    lastAt.set(partition, at)
  }
  return Math.round(totalMs / 1000)
}

async function roll(seatkeeper: boolean) {
  const scenario = await Scenario.open('accuracy')
  try {
    const app = await scenario.deploy('kafkajs', { replicas: PODS, seatkeeper })
    const traffic = await scenario.produce()
    await traffic.audit()
    const [since, before] = [Date.now(), scenario.group.rebalances()]
    await app.restart()
    await scenario.settled()
    await traffic.audit()
    await scenario.stable(PODS)
    const rebalances = scenario.group.rebalances() - before
    const { resource, statefulSet } = app.manifests
    const objects = [{ ...resource, status: app.status }, statefulSet]
    return { rebalances, unconsumed: unconsumedSeconds(traffic.processed(), since), objects }
  } finally {
    await scenario.close()
  }
}

const [seatkeeper, dynamic] = await Promise.all([roll(true), roll(false)])
const question = ask(seatkeeper.objects)
const { rollout } = (await forecast(question)).scenarios
const rows = Object.entries({ seatkeeper, dynamic }).map(([setup, measured]) => ({
  setup,
  rebalancesMeasured: measured.rebalances,
  rebalancesForecast: rollout[setup].rebalances,
  unconsumedMeasured: measured.unconsumed,
  unconsumedForecast: rollout[setup].unconsumedPartitionSeconds,
}))
console.log(`${PODS} pods, ${question.partitions} partitions, restarts of ${question.restartTimesMs} ms`)
console.table(rows)
save('simulateAccuracy', { restartTimesMs: question.restartTimesMs, rows })
