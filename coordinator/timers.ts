/** One alarm that can be set, moved and cancelled any number of times. */
export interface Timer {
  due: number
  /** Breaks ties, so that alarms set for one instant ring in the order they were set. */
  order: number
  /** Place in the heap; -1 while not set. */
  index: number
  ring: () => void
}

export function idleTimer(): Timer {
  return { due: 0, order: 0, index: -1, ring: () => {} }
}

const earlier = (a: Timer, b: Timer): boolean => a.due < b.due || (a.due === b.due && a.order < b.order)

/** An indexed binary heap: every heartbeat moves a timer, which must leave no dead entry behind. */
export class Timers {
  readonly #heap: Timer[] = []
  #order = 0

  get first(): Timer | undefined {
    return this.#heap[0]
  }

  set(timer: Timer, due: number, ring: () => void): void {
    timer.due = due
    timer.order = this.#order++
    timer.ring = ring
    this.#place(timer, timer.index < 0 ? this.#heap.length : timer.index)
  }

  cancel(timer: Timer): void {
    if (timer.index < 0) return
    const last = this.#heap.pop() ?? timer
    if (last !== timer) this.#place(last, timer.index)
    timer.index = -1
  }

  /** Moves the gap at `index` up or down to where the timer belongs, and puts it there. */
  #place(timer: Timer, index: number): void {
    const heap = this.#heap
    let gap = index
    while (gap > 0) {
      const parent = heap[(gap - 1) >> 1] as Timer
      if (!earlier(timer, parent)) break
      gap = this.#put(parent, gap)
    }
    for (let left = 2 * gap + 1; left < heap.length; left = 2 * gap + 1) {
      let child = heap[left] as Timer
      if (left + 1 < heap.length && earlier(heap[left + 1] as Timer, child)) child = heap[left + 1] as Timer
      if (!earlier(child, timer)) break
      gap = this.#put(child, gap)
    }
    this.#put(timer, gap)
  }

  /** Returns the place that the timer has left. */
  #put(timer: Timer, index: number): number {
    const left = timer.index
    this.#heap[index] = timer
    timer.index = index
    return left
  }
}
