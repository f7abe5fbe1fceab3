import { setImmediate } from 'node:timers/promises'
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client'
import { GroupMetrics } from './group-metrics.ts'

/** Labels are bounded: none names a pod, a member or a topic. Only the leader has series for ConsumerGroups. */
export class Metrics {
  readonly registry = new Registry()
  readonly #registers = [this.registry]
  readonly groups = new GroupMetrics()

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
  readonly admissions = this.#byResult('admissions', 'Pods seen by the webhook.', ['injected', 'skipped', 'error'])
  readonly #reconciles = this.#byResult('reconciles', 'Reconciles of a ConsumerGroup.', ['success', 'error'])
  readonly #reconcileSeconds = new Histogram({
    name: 'seatkeeper_reconcile_duration_seconds',
    help: 'How long a reconcile takes.',
    buckets: [0.01, 0.05, 0.25, 1, 5, 15],
    registers: this.#registers,
  })

  constructor() {
    collectDefaultMetrics({ register: this.registry })
  }

  #byResult(name: string, help: string, results: string[]): Counter {
    const counter = new Counter({
      name: `seatkeeper_${name}_total`,
      help,
      labelNames: ['result'],
      registers: this.#registers,
    })
    for (const result of results) counter.inc({ result }, 0)
    return counter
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

  /** In chunks, so that a large scrape is never whole in memory and other work runs in between. */
  async *exposition(): AsyncGenerator<string> {
    yield `${await this.registry.metrics()}\n`
    for (const chunk of this.groups.exposition()) yield await setImmediate(chunk)
  }
}
