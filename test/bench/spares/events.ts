// What happens to a group whose last pod is a spare. The end-to-end tests play some of these on a small one.
import { setTimeout as sleep } from 'node:timers/promises'
import type { App } from '../../e2e/harness/app.ts'
import type { Scenario } from '../../e2e/harness/scenario.ts'
import { untilSeat } from '../../e2e/harness/story.ts'
import type { Traffic } from '../../e2e/harness/traffic.ts'
import { until } from '../../e2e/harness/until.ts'
import { readingOf } from '../../support/reading.ts'
import { pause, SHELL } from '../apps.ts'

const SLOW_SECONDS = 60
const CRASH_LOOP_MS = 600_000

const containerOf = (app: App) => app.manifests.statefulSet.spec.template.spec.containers[0]

const startSlowly = (app: App) =>
  app.editTemplate(({ spec }) => {
    const { securityContext } = containerOf(app)
    spec.initContainers = [
      { name: 'slow', image: SHELL, command: ['bash', '-c', pause(SLOW_SECONDS)], securityContext },
    ]
  })

async function kill(app: App, ordinal: number) {
  const before = app.runs(ordinal).length
  await app.signal(ordinal, 'SIGKILL')
  await until('the container to start again', () => app.runs(ordinal).length > before)
}

/** Rolls out a release that never joins, and takes it back. Throws if it has got past the spare. */
const brokenRelease = (change: object) => async (app: App) => {
  const spare = app.pods.length - 1
  const seats = () => Array.from({ length: spare }, (_, ordinal) => app.pod(ordinal).metadata.uid).join()
  const before = seats()
  await app.editTemplate(({ spec }) => Object.assign(spec.containers[0], change))
  await until('the broken release to be diagnosed', () => app.condition('Stalled')?.status === 'True')
  await app.editTemplate(({ spec }) =>
    Object.assign(spec.containers[0], { image: containerOf(app).image, command: null }),
  )
  await app.replace([spare])
  await app.rolledOut()
  if (seats() !== before) throw new Error("A broken release replaced a seat's pod.")
}

export const EVENTS: Record<string, (app: App) => Promise<unknown>> = {
  // Its longest gap is what the machine and the producer's pace leave of any figure.
  'At rest': () => sleep(15_000),
  Rollout: (app) => app.restart(),
  Eviction: (app) => app.replace([1], 'evict'),
  Deletion: (app) => app.replace([0]),
  'Missing image': brokenRelease({ image: 'localhost/missing:lab' }),
  'Crashing image': brokenRelease({ image: SHELL, command: ['bash', '-c', 'exit 1'] }),
  'Hanging image': brokenRelease({ image: SHELL, command: ['bash', '-c', pause(3600)] }),
  // The kernel ends a process that is out of memory with this signal.
  'OOM kill': (app) => kill(app, 1).then(() => untilSeat(app, 1, 'Covered')),
  async 'Crash loop'(app) {
    for (const end = Date.now() + CRASH_LOOP_MS; Date.now() < end; await sleep(8000)) await kill(app, 0)
  },
  // The template stays slow for the next event.
  async 'Slow rollout'(app) {
    await startSlowly(app)
    await app.rolledOut(app.pods.length * 2 * SLOW_SECONDS * 1000)
  },
  'Scale-up': (app) => app.scale(app.pods.length + 1),
}

export async function comeToRest(scenario: Scenario, app: App) {
  await scenario.settled()
  await until('every pod to be in its place', () => {
    const states = app.status!.seats.map(({ state }) => state)
    return states.join() === app.pods.map((_, at) => (at < app.seats ? 'Seated' : 'Parked')).join()
  })
}

/** Plays an event, accounts for every record, and returns what the consumers' output and the broker's log show. */
export async function costOf(scenario: Scenario, app: App, traffic: Traffic, event: (app: App) => Promise<unknown>) {
  const [since, before, spare] = [Date.now(), scenario.group.rebalances(), `${app.name}-${app.pods.length - 1}`]
  await event(app)
  await comeToRest(scenario, app)
  const end = Date.now()
  await traffic.audit()
  const readings = traffic.processed().filter(({ at }) => at <= end + 1000)
  const firstBySpare = readings.find(({ pod, at }) => pod === spare && at >= since)
  return {
    rebalances: scenario.group.rebalances() - before,
    ...readingOf(readings, since),
    /** Until the spare's first record, if it read any. */
    spareReadsAfterMs: firstBySpare && firstBySpare.at - since,
  }
}
