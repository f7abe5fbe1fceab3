import type { Command } from '../../seats/model/report.ts'
import type { Clock } from '../clock.ts'
import type { Operator } from '../operator.ts'
import type { Channel, Sidecar } from './sidecar.ts'

const latencyMs = 5

/** A channel that loses nothing. */
export class SoundChannel implements Channel {
  readonly #clock: Clock
  readonly #operator: Operator
  readonly #sidecars = new Map<string, Sidecar>()
  readonly #due = new Set<Sidecar>()

  constructor(clock: Clock, operator: Operator) {
    this.#clock = clock
    this.#operator = operator
  }

  started(sidecar: Sidecar): void {
    this.#sidecars.set(sidecar.pod.uid, sidecar)
    this.changed(sidecar)
  }

  changed(sidecar: Sidecar): void {
    if (this.#due.has(sidecar)) return
    this.#due.add(sidecar)
    this.#clock.after(latencyMs, () => {
      this.#due.delete(sidecar)
      this.#operator.hear(sidecar.pod, sidecar.report())
    })
  }

  stopped(sidecar: Sidecar): void {
    this.#sidecars.delete(sidecar.pod.uid)
    this.changed(sidecar)
  }

  isConnected(): boolean {
    return true
  }

  send(podUid: string, command: Command): void {
    this.#clock.setTimer(latencyMs, () => this.#sidecars.get(podUid)?.obey(command))
  }
}
