import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client'
import { keyOf } from '../kubernetes/paths.ts'
import type { Action } from '../seats/model/action.ts'
import type { Resource } from '../seats/model/resource.ts'
import { causes, outcomes, type Status, seatStates } from '../seats/model/status.ts'

type Labels = Record<string, string>
type Sample = [labels: Labels, value: number]

const perGroup = ['namespace', 'consumergroup']
const rebalanceLabels = causes.flatMap((cause) =>
  ['true', 'false'].map((during_rollout) => ({ cause, during_rollout })),
)
const handoverLabels = [{ to: 'spare' }, { to: 'home' }]
const outcomeLabels = outcomes.map((outcome) => ({ outcome }))

function handoversBetween(before: Status | undefined, { seats }: Status): ('spare' | 'home')[] {
  const covers = new Map(before?.seats.flatMap(({ pod, coveredBy }) => (coveredBy ? [[pod, coveredBy]] : [])))
  return seats.flatMap(({ pod, coveredBy, state }) => {
    if (coveredBy === covers.get(pod)) return []
    return coveredBy ? 'spare' : state === 'Seated' ? 'home' : []
  })
}

/** Labels are bounded: none names a pod, a member or a topic. Only the leader has series for ConsumerGroups. */
export class Metrics {
  readonly registry = new Registry()
  readonly #registers = [this.registry]
  readonly #groups = new Map<string, { labels: Labels; status: Status }>()

  readonly leader = new Gauge({
    name: 'seatkeeper_leader',
    help: '1 on the replica that acts.',
    registers: this.#registers,
  })
  readonly certificateExpiry = new Gauge({
    name: 'seatkeeper_certificate_expiry_timestamp_seconds',
    help: 'When the certificate that the webhook serves expires.',
    registers: this.#registers,
  })
  readonly admissions = this.#counter('admissions', 'Pods seen by the webhook.', ['result'])
  readonly #reconciles = this.#counter('reconciles', 'Passes over a ConsumerGroup.', ['result'])
  readonly #reconcileSeconds = this.#histogram('reconcile', 'How long a pass takes.', [], [0.01, 0.05, 0.25, 1, 5, 15])
  readonly #rebalances = this.#counter('rebalances', 'Rebalances.', [...perGroup, 'cause', 'during_rollout'])
  readonly #restarts = this.#counter('restarts', 'Finished restarts, by what became of the seat.', [
    ...perGroup,
    'outcome',
  ])
  readonly #restartSeconds = this.#histogram(
    'restart',
    'How long a seat had no process.',
    perGroup,
    [2, 5, 10, 20, 45, 90, 180, 300],
  )
  readonly #handovers = this.#counter('handovers', 'Seats that a spare took, and that it handed back.', [
    ...perGroup,
    'to',
  ])
  readonly #released = this.#counter('seats_released', 'Seats whose members were removed.', perGroup)

  readonly #lag = new Gauge({
    name: 'seatkeeper_lag_records',
    help: "Records between the group's committed offsets and the ends of its partitions.",
    labelNames: perGroup,
    registers: this.#registers,
  })

  constructor() {
    collectDefaultMetrics({ register: this.registry })
    for (const result of ['success', 'error']) this.#reconciles.inc({ result }, 0)
    for (const result of ['injected', 'skipped', 'error']) this.admissions.inc({ result }, 0)
    this.#fromStatus('group_condition', '1 while the condition is True.', ['condition'], ({ conditions }) =>
      conditions.map(({ type, status }) => [{ condition: type }, Number(status === 'True')]),
    )
    this.#fromStatus('group_diagnosis', '1 while the diagnosis holds.', ['reason', 'severity'], ({ diagnoses }) =>
      diagnoses.map(({ reason, severity }) => [{ reason, severity }, 1]),
    )
    this.#fromStatus('seats', 'Seats by state.', ['state'], ({ seats }) =>
      seatStates.map((state) => [{ state }, seats.filter((seat) => seat.state === state).length]),
    )
    this.#fromStatus(
      'session_timeout_seconds',
      'The timeout for new pods, and the shortest in force.',
      ['kind'],
      (status) =>
        Object.entries({ desired: status.sessionTimeoutMs, effective: status.effectiveSessionTimeoutMs }).flatMap(
          ([kind, ms]): Sample[] => (ms === undefined ? [] : [[{ kind }, ms / 1000]]),
        ),
    )
  }

  #counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({ name: `seatkeeper_${name}_total`, help, labelNames, registers: this.#registers })
  }

  #histogram(name: string, help: string, labelNames: string[], buckets: number[]): Histogram {
    return new Histogram({
      name: `seatkeeper_${name}_duration_seconds`,
      help,
      labelNames,
      buckets,
      registers: this.#registers,
    })
  }

  #fromStatus(name: string, help: string, own: string[], samplesOf: (status: Status) => Sample[]): void {
    const collect = (): void => {
      gauge.reset()
      for (const { labels, status } of this.#groups.values())
        for (const [more, value] of samplesOf(status)) gauge.set({ ...labels, ...more }, value)
    }
    const gauge = new Gauge({
      name: `seatkeeper_${name}`,
      help,
      labelNames: [...perGroup, ...own],
      registers: this.#registers,
      collect,
    })
  }

  async timeReconcile<T>(reconcile: () => Promise<T>): Promise<T> {
    const stop = this.#reconcileSeconds.startTimer()
    let result = 'error'
    try {
      const value = await reconcile()
      result = 'success'
      return value
    } finally {
      stop()
      this.#reconciles.inc({ result })
    }
  }

  /** Counts what happened between the resource's status and the new one. */
  count({ namespace, name, status: before }: Resource, status: Status, done: Action[]): void {
    const labels = { namespace, consumergroup: name }
    // increase() cannot see a series that is born at 1.
    if (!this.#groups.has(keyOf(namespace, name))) {
      for (const [counter, more] of this.#series()) counter.inc({ ...labels, ...more }, 0)
      this.#restartSeconds.zero(labels)
    }
    this.#groups.set(keyOf(namespace, name), { labels, status })

    const rebalance = status.rebalances > (before?.rebalances ?? 0) && status.recentRebalances.at(-1)
    if (rebalance)
      this.#rebalances.inc(
        { ...labels, cause: rebalance.cause, during_rollout: `${rebalance.duringRollout ?? false}` },
        rebalance.count,
      )
    const counted = new Map(before?.seats.map(({ pod, lastRestart }) => [pod, lastRestart?.at]))
    for (const { pod, lastRestart } of status.seats) {
      if (!lastRestart || lastRestart.at === counted.get(pod)) continue
      this.#restarts.inc({ ...labels, outcome: lastRestart.outcome })
      this.#restartSeconds.observe(labels, lastRestart.durationMs / 1000)
    }
    for (const to of handoversBetween(before, status)) this.#handovers.inc({ ...labels, to })
    for (const action of done) if (action.type === 'release') this.#released.inc(labels, action.seats.length)
  }

  setLag({ namespace, name }: Resource, records: number | undefined): void {
    const labels = { namespace, consumergroup: name }
    if (records === undefined) this.#lag.remove(labels)
    else this.#lag.set(labels, records)
  }

  forget(key: string): void {
    const labels = this.#groups.get(key)?.labels
    if (!labels) return
    this.#groups.delete(key)
    for (const [counter, more] of this.#series()) counter.remove({ ...labels, ...more })
    this.#restartSeconds.remove(labels)
    this.#lag.remove(labels)
  }

  /** Every counter series that one ConsumerGroup has. */
  #series(): [Counter, Labels][] {
    return [
      ...rebalanceLabels.map((more): [Counter, Labels] => [this.#rebalances, more]),
      ...outcomeLabels.map((more): [Counter, Labels] => [this.#restarts, more]),
      ...handoverLabels.map((more): [Counter, Labels] => [this.#handovers, more]),
      [this.#released, {}],
    ]
  }
}
