import { type App, isReady } from '../e2e/harness/app.ts'
import type { Scenario } from '../e2e/harness/scenario.ts'
import type { Traffic } from '../e2e/harness/traffic.ts'

export const PODS = { before: 6, after: 3 }

export interface Figures {
  rebalances: number
  /** Partitions that another seat's pod consumed. */
  moved: number
  /** The longest that a partition went without a record being processed. Five arrive each second. */
  pauseMs: number
  twice: number
}

function partitionFigures(processed: ReturnType<Traffic['processed']>, since: number, spare?: string) {
  const last = new Map<number, { at: number; pod: string }>()
  const moved = new Set<number>()
  let pauseMs = 0
  for (const { at, pod, partition } of processed.sort((a, b) => a.at - b.at)) {
    const previous = last.get(partition)
    last.set(partition, { at, pod })
    if (!previous || at < since) continue
    if (previous.pod !== pod && pod !== spare && previous.pod !== spare) moved.add(partition)
    pauseMs = Math.max(pauseMs, at - previous.at)
  }
  return { moved: moved.size, pauseMs }
}

/** Runs the kafkajs example with a producer. Each step that it returns acts, waits for calm, and measures. */
export async function startTrial(
  scenario: Scenario,
  { seatkeeper = true, spares = 0 },
  report = (_progress: string) => {},
) {
  scenario.intervalMs = 200
  const traffic = await scenario.produce()
  const spec = { spares, kafka: { bootstrapServers: scenario.kafka.servers() } }
  const env = { KAFKA_BOOTSTRAP_SERVERS: scenario.kafka.servers().join() }
  const app: App = await scenario.deploy('kafkajs', { replicas: PODS.before, seatkeeper, spec, env })
  await traffic.audit()

  async function measure(act: () => Promise<void>, progress: () => string): Promise<Figures> {
    const [since, before] = [Date.now(), scenario.group.rebalances()]
    const rebalances = () => scenario.group.rebalances() - before
    const spare = spares > 0 ? `${app.name}-${app.pods.length - 1}` : undefined
    await act()
    const ticker = setInterval(() => report(`${progress()}, rebalances: ${rebalances()}`), 500)
    await scenario.settled().finally(() => clearInterval(ticker))
    const twice = (await traffic.audit()).twice.filter(({ at }) => at >= since).length
    return { rebalances: rebalances(), ...partitionFigures(traffic.processed(), since, spare), twice }
  }

  return {
    roll() {
      const old = app.pods.map((pod) => pod.metadata.uid)
      const replaced = () => app.pods.filter((pod) => isReady(pod) && !old.includes(pod.metadata.uid)).length
      return measure(
        () => app.restart(),
        () => `pods replaced: ${replaced()}/${PODS.before}`,
      )
    },
    scaleDown: () =>
      measure(
        () => app.scale(PODS.after),
        () => `pods: ${app.pods.length}`,
      ),
  }
}
