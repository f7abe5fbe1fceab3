import { startTrial } from '../demo/measure.ts'
import { BundledCoordinator } from '../lab/bundled-coordinator.ts'
import { inLab } from '../lab/places.ts'
import { type Scenario, test } from './harness/index.ts'

async function counts(scenario: Scenario) {
  const trial = await startTrial(scenario, {})
  const { rebalances, moved, twice } = await trial.roll()
  return { rollout: { rebalances, moved, twice }, scaleDown: (await trial.scaleDown()).rebalances }
}

test.concurrent("the demo's rollout and scale-down count the same on the bundled coordinator as on Kafka", async ({
  openScenario,
  onTestFinished,
  expect,
}) => {
  const coordinator = new BundledCoordinator(inLab('logs', `coordinator-${process.pid}`))
  onTestFinished(() => coordinator.stop())
  await coordinator.start(process.env.LAB_ADDRESS!, 0)
  const scenarios = [await openScenario(), await openScenario({ kafka: coordinator })]

  const [onKafka, onCoordinator] = await Promise.all(scenarios.map(counts))

  expect(onCoordinator).toEqual(onKafka)
  expect(onKafka).toEqual({ rollout: { rebalances: 0, moved: 0, twice: 0 }, scaleDown: 1 })
})
