import type { SlotHost } from '../groups/slot.ts'

export interface Alarm {
  rung: boolean
  cancel(): void
}

/** Wakes those who wait for something to change. */
export class Signal {
  #next?: Promise<void>
  #resolve?: () => void

  next(): Promise<void> {
    this.#next ??= new Promise((resolve) => {
      this.#resolve = resolve
    })
    return this.#next
  }

  readonly fire = (): void => {
    this.#resolve?.()
    this.#next = undefined
  }

  /** Fires after the given time. */
  alarm(ms: number, after: SlotHost['after']): Alarm {
    const alarm: Alarm = {
      rung: false,
      cancel: after(ms, () => {
        alarm.rung = true
        this.fire()
      }),
    }
    return alarm
  }
}
