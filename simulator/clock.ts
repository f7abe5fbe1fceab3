import { idleTimer, type Timer, Timers } from '../coordinator/timers.ts'

/** Something that keeps its own timers, as the engine does. */
interface Deadlines {
  nextDeadline(): number | undefined
  tick(): void
}

/** Called from a promise's callback, it resolves once no other such callback is left to run. */
const promisesSettled = (): Promise<void> => new Promise((resolve) => process.nextTick(resolve))

/** Virtual time. It jumps from one event to the next, and events of one instant keep their order. */
export class Clock {
  now = Date.UTC(2030, 0, 1)
  readonly #timers = new Timers()
  #follows?: Deadlines
  #promised = false

  follow(deadlines: Deadlines): void {
    this.#follows = deadlines
  }

  /** Passing a timer moves it, so that what it was set for never happens. */
  after(ms: number, ring: () => void, timer: Timer = idleTimer()): void {
    this.#timers.set(timer, this.now + ms, ring)
  }

  cancel(timer: Timer): void {
    this.#timers.cancel(timer)
  }

  /** Whoever settles a promise or calls an async function says so. Time then stands still until all that follows has run. */
  awaitPromises(): void {
    this.#promised = true
  }

  /** For code that knows nothing of virtual time: as `after`, but `ring` may be async, and it returns how to cancel. */
  readonly setTimer = (ms: number, ring: () => void): (() => void) => {
    const timer = idleTimer()
    this.after(
      ms,
      () => {
        this.awaitPromises()
        ring()
      },
      timer,
    )
    return () => this.cancel(timer)
  }

  /** Ends the run with an error that a promise has caught. */
  fail(error: unknown): void {
    this.after(0, () => {
      throw error
    })
  }

  async run(ms: number): Promise<void> {
    await this.runUntil(() => false, ms, ms)
  }

  /** Checks the condition after each step, and returns whether it came to hold in time. */
  async runUntil(holds: () => boolean, limitMs: number, stepMs = 1000): Promise<boolean> {
    await undefined
    const limit = this.now + limitMs
    do {
      const end = this.now + stepMs
      while (this.#runEvents(end)) await promisesSettled()
      if (holds()) return true
    } while (this.now < limit)
    return false
  }

  /** Returns true if it stopped early, for promises to settle. */
  #runEvents(end: number): boolean {
    while (!this.#promised) {
      const timer = this.#timers.first
      const deadline = this.#follows?.nextDeadline() ?? Number.POSITIVE_INFINITY
      const due = Math.min(deadline, timer?.due ?? deadline)
      this.now = Math.min(due, end)
      if (due > end) return false
      if (timer && timer.due < deadline) {
        this.#timers.cancel(timer)
        timer.ring()
      } else this.#follows?.tick()
    }
    this.#promised = false
    return true
  }
}
