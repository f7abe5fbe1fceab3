import type { Clock } from './ports.ts'

/** Does the work for a key, and says in how many milliseconds to do it again, if at all. */
export type Work = (key: string) => Promise<number | undefined>

/** How long to wait after a failure, given the backoff. */
type Pause = (error: unknown, backoffMs: number) => number

interface Item {
  running: boolean
  /** Asked for again while it ran. */
  again: boolean
  failures: number
  dueAt: number
  cancel?: () => void
}

const backoff = { firstMs: 250, longestMs: 5000 }
/** A burst of changes to one key makes one reconcile. */
const settleMs = 20

/** Runs each key on its own, one reconcile at a time. Keys never wait for each other, so a dead broker delays only its own. */
export class Queue {
  readonly #items = new Map<string, Item>()
  readonly #clock: Clock
  readonly #work: Work
  readonly #onError: (key: string, error: unknown) => void
  readonly #pause: Pause
  #stopped = false

  constructor(clock: Clock, work: Work, onError: (key: string, error: unknown) => void, pause: Pause = (_, ms) => ms) {
    this.#pause = pause
    this.#clock = clock
    this.#work = work
    this.#onError = onError
  }

  add(key: string, delayMs = settleMs): void {
    if (this.#stopped) return
    const item = this.#items.get(key) ?? { running: false, again: false, failures: 0, dueAt: Number.POSITIVE_INFINITY }
    this.#items.set(key, item)
    const dueAt = this.#clock.elapsed() + delayMs
    if (item.running) item.again = true
    else if (dueAt < item.dueAt) {
      item.cancel?.()
      item.dueAt = dueAt
      item.cancel = this.#clock.after(delayMs, () => this.#run(key, item))
    }
  }

  stop(): void {
    this.#stopped = true
    for (const { cancel } of this.#items.values()) cancel?.()
  }

  async #run(key: string, item: Item): Promise<void> {
    item.running = true
    item.again = false
    item.dueAt = Number.POSITIVE_INFINITY
    let nextMs: number | undefined
    try {
      nextMs = await this.#work(key)
      item.failures = 0
    } catch (error) {
      this.#onError(key, error)
      nextMs = this.#pause(error, Math.min(backoff.longestMs, backoff.firstMs * 2 ** item.failures++))
    }
    item.running = false
    if (item.again) this.add(key)
    else if (nextMs === undefined) this.#items.delete(key)
    else this.add(key, nextMs)
  }
}
