import { execa } from 'execa'
import { type App, operatorPods, RELEASE, type Scenario, test, until } from '../e2e/harness/index.ts'
import { untilLeader } from '../e2e/harness/leader.ts'
import { releases, untilCounted, untilTime } from '../e2e/harness/story.ts'
import { installChart } from '../lab/lab.ts'
import { earlierRelease, FROM } from './earlier.ts'
import { lasting } from './stored.ts'

/** Longer than the default patience, after which a member that was misjudged would be removed. */
const WATCH_MS = 40_000

function factsOf({ group, resources }: Scenario, app: App) {
  return {
    spec: { spares: 0, ...resources.get(app.name).spec },
    status: lasting(app.status),
    processes: app.pods.flatMap(({ status }) => status.containerStatuses.map(({ containerID }) => containerID)).sort(),
    rebalances: group.rebalances(),
  }
}

test(`an upgrade from ${FROM} restarts no consumer and causes no rebalance, and nor does the next rollout`, async ({
  openScenario,
  expect,
  onTestFinished,
}) => {
  onTestFinished(() => installChart())
  const { context: cwd, name } = await earlierRelease()
  await execa({ cwd })`helm upgrade ${RELEASE} charts/seatkeeper --namespace ${RELEASE} --values test/lab/values.yaml
    --set image.repository=${name} --wait --timeout 3m`
  const runsImage = async (image: string) =>
    (await operatorPods()).every(({ spec }) => spec.containers[0].image === `localhost/${image}:lab`)
  await until('the earlier operator', () => runsImage(name))
  await untilLeader()

  const groups = await Promise.all(
    ['kafkajs', 'java'].map(async (example) => {
      const scenario = await openScenario()
      const traffic = await scenario.produce()
      const app = await scenario.deploy(example)
      await app.restart()
      await scenario.settled()
      await until('two samples', () => app.status!.sizing.samplesMs.length === 2 && app.condition()!.status === 'True')
      return { scenario, traffic, app, before: factsOf(scenario, app) }
    }),
  )

  await installChart()
  await until('the present operator', () => runsImage('seatkeeper'))
  await untilLeader()
  await untilTime(Date.now() + WATCH_MS)

  await Promise.all(
    groups.map(async ({ scenario, traffic, app, before }) => {
      expect(factsOf(scenario, app)).toMatchObject(before)
      expect([app.condition()!.status, app.status!.diagnoses]).toEqual(['True', []])

      await app.restart()
      await scenario.settled()
      await until('two more samples', () => app.status!.sizing.samplesMs.length === 4)
      await untilCounted(scenario, app)
      expect([scenario.group.rebalances(), releases(scenario)]).toEqual([before.rebalances, []])
      expect(await traffic.audit()).toEqual({ twice: [] })
    }),
  )
})
