import type { Clock } from '../clock.ts'

interface Account {
  readers: number
  idleSince: number
  /** Until then its reader is restoring its state. */
  readyAt: number
  /** The pod that read it last, and whether that gave it up while it ran on. */
  pod?: string
  revoked: boolean
}

/** What the app keeps for each partition. */
export interface State {
  restoreMs: number
  /** It outlasts the pod. */
  onVolume: boolean
  /** A partition's reader keeps it until the next one has its state, as in Kafka Streams. */
  warmsUp: boolean
}

export interface Reader {
  /** A partition is read again after a time in which nobody read it. */
  gap(partition: number, from: number, to: number): void
  move(partition: number): void
}

/** Who really reads each partition, whatever the coordinator has assigned. */
export class Ledger {
  /** How many partitions nobody reads now. */
  idle: number
  /** How often a consumer began to read a partition that another was still reading. */
  overlaps = 0
  reader?: Reader
  readonly #accounts: Account[]
  readonly #clock: Clock
  readonly #state?: State
  /** By pod, the partitions whose state its last process left on its volume. */
  readonly #volumes = new Map<string, number[]>()

  constructor(clock: Clock, partitions: number, state?: State) {
    this.#clock = clock
    this.#state = state
    this.idle = partitions
    this.#accounts = Array.from({ length: partitions }, () => ({
      readers: 0,
      idleSince: clock.now,
      readyAt: clock.now,
      pod: undefined,
      revoked: false,
    }))
  }

  stateOf(pod: string): number[] {
    return this.#volumes.get(pod) ?? []
  }

  /** One consumer of the pod goes from reading these partitions to reading those. */
  change(pod: string, before: number[], after: number[]): void {
    for (const partition of after) if (!before.includes(partition)) this.#take(pod, partition)
    for (const partition of before) if (!after.includes(partition)) this.#drop(partition, true)
  }

  /** A consumer that read these partitions has ended. */
  stop(pod: string, partitions: number[]): void {
    for (const partition of partitions) this.#drop(partition, false)
    if (this.#state?.onVolume && partitions.length > 0) this.#volumes.set(pod, partitions)
  }

  /** The group's first readers are taken to have restored long ago. */
  #restoreMs(pod: string, partition: number, { pod: last, revoked }: Account): number {
    const state = this.#state
    if (!state || !this.reader || (revoked && (last === pod || state.warmsUp))) return 0
    return this.stateOf(pod).includes(partition) ? 0 : state.restoreMs
  }

  #take(pod: string, partition: number): void {
    const account = this.#accounts[partition]
    if (!account) return
    if (account.readers++ === 0) {
      this.idle--
      account.readyAt = Math.max(account.idleSince, this.#clock.now + this.#restoreMs(pod, partition, account))
      this.reader?.gap(partition, account.idleSince, account.readyAt)
    } else this.overlaps++
    if (account.pod !== pod) this.reader?.move(partition)
    account.pod = pod
  }

  #drop(partition: number, revoked: boolean): void {
    const account = this.#accounts[partition]
    if (!account || --account.readers > 0) return
    this.idle++
    account.revoked = revoked
    // A restore that is cut short has been counted in full.
    account.idleSince = Math.max(this.#clock.now, account.readyAt)
  }
}
