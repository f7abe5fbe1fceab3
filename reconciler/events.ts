import type { Notice } from '../seats/model/notice.ts'
import type { Resource } from '../seats/model/resource.ts'
import type { Ports } from './ports.ts'

/** Each reason may have this many Events at once, and earns another each minute. */
const burst = 25
const refillMs = 60_000

interface Budget {
  tokens: number
  refilledAt: number
  /** The latest of the notices that wait for a token, and how many they are. */
  waiting?: { notice: Notice; count: number }
}

/**
 * Turns one resource's notices into a bounded number of Events. Those beyond their reason's budget go out together in
 * its next Event, so a flood of one reason never hides another. The log has every notice.
 */
export class EventRecorder {
  readonly #ports: Pick<Ports, 'store' | 'clock'>
  readonly #budgets = new Map<string, Budget>()
  readonly #overdrawn = new Set<Budget>()

  constructor(ports: Pick<Ports, 'store' | 'clock'>) {
    this.#ports = ports
  }

  /** Call it on every reconcile, so that what waits is sent. */
  record(resource: Resource, notices: Notice[]): void {
    for (const notice of notices) {
      const budget = this.#budgets.get(notice.reason) ?? { tokens: burst, refilledAt: this.#ports.clock.elapsed() }
      this.#budgets.set(notice.reason, budget)
      // A warning is not hidden behind a later notice that is none.
      const shown = budget.waiting?.notice.warning && !notice.warning ? budget.waiting.notice : notice
      budget.waiting = { notice: shown, count: (budget.waiting?.count ?? 0) + 1 }
      this.#send(resource, budget)
    }
    for (const budget of this.#overdrawn) this.#send(resource, budget)
  }

  #send(resource: Resource, budget: Budget): void {
    const now = this.#ports.clock.elapsed()
    budget.tokens = Math.min(burst, budget.tokens + (now - budget.refilledAt) / refillMs)
    budget.refilledAt = now
    if (!budget.waiting || budget.tokens < 1) {
      this.#overdrawn.add(budget)
      return
    }
    const { notice, count } = budget.waiting
    const message =
      count > 1 ? `${notice.message} (And ${count - 1} more like it, in the operator's log.)` : notice.message
    budget.tokens--
    budget.waiting = undefined
    this.#overdrawn.delete(budget)
    this.#ports.store.event(resource, { ...notice, message, count })
  }
}
