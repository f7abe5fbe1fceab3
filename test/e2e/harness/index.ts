import { basename } from 'node:path'
import { test as base } from 'vitest'
import { admission } from './admission.ts'
import { keepEvidence } from './evidence.ts'
import { Scenario, type Setting } from './scenario.ts'

export { type App, instanceIdOf, isReady, timeoutOf } from './app.ts'
export { cutOffSpareNode, restartApiServer, restartBroker } from './disturbances.ts'
export { call, kube, pathOf, Refusal, ref } from './kube.ts'
export { ENABLED, eitherExample } from './manifests.ts'
export { operatorLog, operatorPods, RELEASE } from './operator.ts'
export { startOutsider } from './outsider.ts'
export type { Scenario } from './scenario.ts'
export { until } from './until.ts'

interface Fixtures {
  /** Opens one more scenario, which ends with the test. */
  openScenario(setting?: Setting): Promise<Scenario>
  scenario: Scenario
}

export const test = base.extend<Fixtures>({
  async openScenario({ task }, use) {
    if (!process.env.LAB_ADDRESS) throw new Error('These tests run in the lab: `make lab-up`, then `make test-e2e`.')
    const place = await admission()
    const opened: Scenario[] = []
    await use(async (setting) => {
      const scenario = await Scenario.open(basename(task.file.name).split('.')[0]!, setting)
      opened.push(scenario)
      return scenario
    })
    try {
      for (const scenario of opened) {
        const story = await keepEvidence(scenario).catch((error) => error)
        await scenario.close()
        if (task.result?.state === 'fail') console.error(story)
      }
    } finally {
      place.close()
    }
  },
  scenario: async ({ openScenario }, use) => use(await openScenario()),
})
