import { Gauge, Histogram, type Registry } from 'prom-client'
import { keyOf } from '../kubernetes/paths.ts'
import type { Action } from '../seats/model/action.ts'
import type { Resource } from '../seats/model/resource.ts'
import { causes, outcomes, type Status, seatStates } from '../seats/model/status.ts'

type Labels = Record<string, string>
type Sample = [labels: Labels, value: number | undefined]

interface Group {
  labels: Labels
  status: Status
  lag?: number
  /** The counters that are above zero. */
  counts: Map<string, number>
}

const counters = {
  rebalances: {
    help: 'Rebalances.',
    series: causes.flatMap((cause) => ['true', 'false'].map((during_rollout) => ({ cause, during_rollout }))),
  },
  restarts: {
    help: 'Finished restarts, by what became of the seat.',
    series: outcomes.map((outcome) => ({ outcome })),
  },
  handovers: { help: 'Seats that a spare took, and that it handed back.', series: [{ to: 'spare' }, { to: 'home' }] },
  seats_released: { help: 'Seats whose members were removed.', series: [{}] },
} satisfies Record<string, { help: string; series: Labels[] }>

const gauges: Record<string, { help: string; samplesOf: (group: Group) => Sample[] }> = {
  lag_records: {
    help: "Records between the group's committed offsets and the ends of its partitions.",
    samplesOf: ({ lag }) => [[{}, lag]],
  },
  group_condition: {
    help: '1 while the condition is True.',
    samplesOf: ({ status }) =>
      status.conditions.map(({ type, status }) => [{ condition: type }, Number(status === 'True')]),
  },
  group_diagnosis: {
    help: '1 while the diagnosis holds.',
    samplesOf: ({ status }) => status.diagnoses.map(({ reason, severity }) => [{ reason, severity }, 1]),
  },
  seats: {
    help: 'Seats by state.',
    samplesOf: ({ status }) =>
      seatStates.map((state) => [{ state }, status.seats.filter((seat) => seat.state === state).length]),
  },
  session_timeout_seconds: {
    help: 'The timeout for new pods, and the shortest in force.',
    samplesOf: ({ status: { sessionTimeoutMs, effectiveSessionTimeoutMs } }) => [
      [{ kind: 'desired' }, sessionTimeoutMs / 1000],
      [{ kind: 'effective' }, effectiveSessionTimeoutMs && effectiveSessionTimeoutMs / 1000],
    ],
  },
}

const seriesKey = (name: string, labels: Labels): string => [name, ...Object.values(labels)].join()

function handoversBetween(before: Status | undefined, { seats }: Status): ('spare' | 'home')[] {
  const covers = new Map(before?.seats.flatMap(({ pod, coveredBy }) => (coveredBy ? [[pod, coveredBy]] : [])))
  return seats.flatMap(({ pod, coveredBy, state }) => {
    if (coveredBy === covers.get(pod)) return []
    return coveredBy ? 'spare' : state === 'Seated' ? 'home' : []
  })
}

/**
 * The series of each ConsumerGroup. Most stay at zero, and are shown because increase() cannot see a series that is
 * born at 1. So they are made at each scrape, and not kept.
 */
export class GroupMetrics {
  readonly #groups = new Map<string, Group>()
  readonly #restartSeconds: Histogram

  constructor(registry: Registry) {
    this.#restartSeconds = new Histogram({
      name: 'seatkeeper_restart_duration_seconds',
      help: 'How long a seat had no process.',
      labelNames: ['namespace', 'consumergroup'],
      buckets: [2, 5, 10, 20, 45, 90, 180, 300],
      registers: [registry],
    })
    for (const [name, { help, series }] of Object.entries(counters)) {
      const keyed = series.map((labels: Labels) => ({ labels, key: seriesKey(name, labels) }))
      this.#derive(registry, { name: `seatkeeper_${name}_total`, help, type: 'counter' }, ({ counts }) =>
        keyed.map(({ labels, key }) => [labels, counts.get(key) ?? 0]),
      )
    }
    for (const [name, { help, samplesOf }] of Object.entries(gauges))
      this.#derive(registry, { name: `seatkeeper_${name}`, help, type: 'gauge' }, samplesOf)
  }

  #derive(
    registry: Registry,
    family: { name: string; help: string; type: 'counter' | 'gauge' },
    samplesOf: (group: Group) => Sample[],
  ): void {
    const groups = this.#groups
    function* values() {
      for (const group of groups.values())
        for (const [own, value] of samplesOf(group))
          if (value !== undefined) yield { labels: Object.assign({}, group.labels, own), value }
    }
    const metric = new Gauge({ ...family, registers: [registry] })
    Object.assign(metric, { get: async () => ({ ...family, values: values() }) })
  }

  /** Counts what happened between the resource's status and the new one. */
  count({ namespace, name, status: before }: Resource, status: Status, done: Action[], lag?: number): void {
    const group = this.#groups.get(keyOf(namespace, name)) ?? this.#add(namespace, name, status)
    const add = (counter: keyof typeof counters, labels: Labels, count = 1): void => {
      const key = seriesKey(counter, labels)
      group.counts.set(key, (group.counts.get(key) ?? 0) + count)
    }
    group.status = status
    group.lag = lag
    for (const action of done) if (action.type === 'release') add('seats_released', {}, action.seats.length)
    if (status === before) return

    const rebalance = status.rebalances > (before?.rebalances ?? 0) && status.recentRebalances.at(-1)
    if (rebalance) {
      const { cause, duringRollout = false, count } = rebalance
      add('rebalances', { cause, during_rollout: `${duringRollout}` }, count)
    }
    const counted = new Map(before?.seats.map(({ pod, lastRestart }) => [pod, lastRestart?.at]))
    for (const { pod, lastRestart } of status.seats) {
      if (!lastRestart || lastRestart.at === counted.get(pod)) continue
      add('restarts', { outcome: lastRestart.outcome })
      this.#restartSeconds.observe(group.labels, lastRestart.durationMs / 1000)
    }
    for (const to of handoversBetween(before, status)) add('handovers', { to })
  }

  #add(namespace: string, name: string, status: Status): Group {
    const group = { labels: { namespace, consumergroup: name }, status, counts: new Map() }
    this.#groups.set(keyOf(namespace, name), group)
    this.#restartSeconds.zero(group.labels)
    return group
  }

  forget(key: string): void {
    const group = this.#groups.get(key)
    if (group) this.#restartSeconds.remove(group.labels)
    this.#groups.delete(key)
  }
}
