import type { Clock } from '../clock.ts'

interface Account {
  readers: number
  idleSince: number
  /** The pod that read it last. */
  pod?: string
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

  constructor(clock: Clock, partitions: number) {
    this.#clock = clock
    this.idle = partitions
    this.#accounts = Array.from({ length: partitions }, () => ({ readers: 0, idleSince: clock.now, pod: undefined }))
  }

  /** One consumer of the pod goes from reading these partitions to reading those. */
  change(pod: string, before: number[], after: number[]): void {
    for (const partition of after) if (!before.includes(partition)) this.#take(pod, partition)
    for (const partition of before) if (!after.includes(partition)) this.#drop(partition)
  }

  #take(pod: string, partition: number): void {
    const account = this.#accounts[partition]
    if (!account) return
    if (account.readers++ === 0) {
      this.idle--
      this.reader?.gap(partition, account.idleSince, this.#clock.now)
    } else this.overlaps++
    if (account.pod !== pod) this.reader?.move(partition)
    account.pod = pod
  }

  #drop(partition: number): void {
    const account = this.#accounts[partition]
    if (!account || --account.readers > 0) return
    this.idle++
    account.idleSince = this.#clock.now
  }
}
