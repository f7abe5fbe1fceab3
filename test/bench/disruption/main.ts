// What each set-up costs in each event, on the lab. APP, SET_UP and EVENT narrow the run, each to the names that match it.
// AT_ONCE is how many set-ups run side by side.
import { setTimeout as sleep } from 'node:timers/promises'
import { ENABLED } from '../../e2e/harness/manifests.ts'
import { Scenario } from '../../e2e/harness/scenario.ts'
import type { Traffic } from '../../e2e/harness/traffic.ts'
import { until } from '../../e2e/harness/until.ts'
import { readingOf } from '../../support/reading.ts'
import { APPS, type BenchApp, chosen, fewAtOnce, loadImages, startStockKafka } from '../apps.ts'
import { load, save } from '../results.ts'
import { EVENTS, type Event, PARTITIONS, PODS } from './events.ts'
import { SET_UPS } from './set-ups.ts'
import { fillChangelog } from './state.ts'

const LONGEST = 'Hand-set, 5 min'

/** Groups take turns at starting pods, so that no restart is slow because of another's. Their waiting overlaps. */
let lastTurn: Promise<unknown> = Promise.resolve()
function inTurn<T>(work: () => Promise<T>) {
  const turn = lastTurn.then(work)
  lastTurn = turn.catch(() => {})
  return turn
}

/** A part of the benchmark replaces only its own rows. */
function record(row: { app: string; setUp: string; event: string }) {
  const others = (load('disruption')?.rows ?? []).filter((each) =>
    Object.keys(row)
      .slice(0, 3)
      .some((key) => each[key] !== row[key]),
  )
  save('disruption', { rows: [...others, row] })
  console.error(new Date().toISOString(), JSON.stringify(row))
}

/** Waits for a Stable group with every pod in its place that has caught up, and is still that group afterwards. */
async function calm(scenario: Scenario, traffic: Traffic) {
  const [app] = scenario.apps
  const atRest = async () => {
    await scenario.settled()
    const before = scenario.group.rebalances()
    await traffic.audit(scenario.output)
    const inPlace = app!.status?.seats.every(({ state }) => state === 'Seated' || state === 'Parked') ?? true
    await scenario.settled()
    return inPlace && scenario.group.rebalances() === before
  }
  await until('the group to come to rest', atRest, { deadlineMs: 600_000 })
}

/** A short event has the machine to itself. Once one has gone on for this long, it is only waiting for a timeout. */
const LONGEST_TURN_MS = 15_000

async function costOf(event: Event, scenario: Scenario, traffic: Traffic) {
  const { cost } = await inTurn(async () => {
    const [since, before] = [Date.now(), scenario.group.rebalances()]
    await event.play(scenario.apps[0]!)
    const cost = costSince(since, before, event, scenario, traffic)
    cost.catch(() => {})
    if (!event.long) await Promise.race([cost, sleep(LONGEST_TURN_MS, undefined, { ref: false })])
    return { cost }
  })
  return cost
}

async function costSince(since: number, before: number, event: Event, scenario: Scenario, traffic: Traffic) {
  const app = scenario.apps[0]!
  await event.finish?.(app, since)
  await app.rolledOut()
  const tookMs = Date.now() - since
  await calm(scenario, traffic)
  const { unconsumedMs, longestGapMs, duplicates } = readingOf(traffic.processed(scenario.output), since)
  const rebalances = scenario.group.rebalances() - before
  return {
    rebalances,
    unconsumedMs,
    longestGapMs,
    duplicates,
    tookMs,
    restartsMs: app.status?.sizing.samplesMs.slice(-PODS),
  }
}

/** To compare with the same app's rollout as dynamic members. */
const ADOPTION: Event = {
  async play(app) {
    await app.createResource()
    await app.patch({ template: { metadata: { labels: { [ENABLED]: 'true' } } } })
    await app.rolledOut()
  },
}

async function measure(name: string, setUp: string, topic: string, traffic: Traffic) {
  const { example, image, env }: BenchApp = APPS[name]
  const variation = SET_UPS[setUp]!(APPS[name])
  if (!variation) return
  const scenario = await Scenario.open('bench', { kafka, topic })
  const adopts = setUp === 'Seatkeeper'
  try {
    await inTurn(async () => {
      if (example === 'streams') await fillChangelog(kafka, scenario.groupId, PARTITIONS)
      const app = await scenario.define(example, {
        ...variation,
        ...(adopts && { seatkeeper: false }),
        replicas: PODS,
        image,
        spec: { ...variation.spec, kafka: { bootstrapServers: kafka.servers() } },
        env: { ...env, ...variation.env, KAFKA_BOOTSTRAP_SERVERS: kafka.bootstrap },
      })
      if (variation.seatkeeper !== false && !adopts) await app.createResource()
      await app.createStatefulSet()
      await scenario.settled()
    })
    await calm(scenario, traffic)
    const events = chosen(EVENTS, process.env.EVENT).map((event) => [event, EVENTS[event]!] as const)
    for (const [event, played] of [...(adopts ? [['Adoption', ADOPTION] as const] : []), ...events])
      record({ app: name, setUp, event, ...(await costOf(played, scenario, traffic)) })
  } catch (error) {
    console.error(name, setUp, error)
    process.exitCode = 1
  } finally {
    await scenario.close()
  }
}

const apps = chosen(APPS, process.env.APP)
await loadImages(apps.map((name) => APPS[name]))
const kafka = await startStockKafka(1)
try {
  const running: Promise<unknown>[] = []
  for (const name of apps) {
    // Every set-up of an app reads the same records.
    const source = await Scenario.open('source', { kafka })
    Object.assign(source, { partitions: PARTITIONS, intervalMs: 100 })
    const traffic = await source.produce()
    const setUps = chosen(SET_UPS, process.env.SET_UP)
    const run = (setUp: string) => measure(name, setUp, source.topic, traffic)
    // The longest one ends in a wait of five minutes, so it runs beside the others and beside the next app's.
    const longest = setUps.includes(LONGEST) && run(LONGEST)
    const others = setUps.filter((setUp) => setUp !== LONGEST)
    await fewAtOnce(others, 2, run)
    running.push(Promise.resolve(longest).then(() => source.close()))
  }
  await Promise.all(running)
} finally {
  await kafka.stop()
}
await import('./report.ts')
