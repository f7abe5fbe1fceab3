import type { Memory } from './memory.ts'

/** TLS yields a record at a time, which is no larger. */
const smallBytes = 16 << 10

/** What a broker's socket reads into. The bytes go to the app uncopied, so a pending write still points into it. */
export interface ReadBuffers {
  /** Whether the write of what was just read may wait for the next read. */
  readonly gathers: boolean
  next(): Buffer
  /** `length` bytes were read, `toCome` more belong to their frame, and the app may not have taken them yet. */
  read(length: number, toCome: number, writePending: boolean): void
  /** Both sockets are closed. */
  release(): void
}

/**
 * Records are read one behind the other into a borrowed buffer, so that many go to the app in one write. A paused TLS
 * socket still yields the records that it has, so bytes with a pending write are never read over.
 */
export class TlsReadBuffers implements ReadBuffers {
  readonly #memory: Memory
  #small: Buffer | undefined
  #large: Buffer | undefined
  #used = 0

  constructor(memory: Memory) {
    this.#memory = memory
  }

  get gathers(): boolean {
    return this.#roomFor(2)
  }

  next(): Buffer {
    if (this.#large && this.#roomFor(1)) return this.#large.subarray(this.#used, this.#used + smallBytes)
    this.#small ??= Buffer.allocUnsafeSlow(smallBytes)
    return this.#small
  }

  read(length: number, toCome: number, writePending: boolean): void {
    if (writePending) {
      this.#used += length
      this.#small = undefined
      return
    }
    this.#used = 0
    if (toCome > smallBytes) this.#large ??= this.#memory.lend()
    else this.release()
  }

  release(): void {
    if (this.#large) this.#memory.giveBack(this.#large)
    this.#large = undefined
  }

  #roomFor(records: number): boolean {
    return this.#used + records * smallBytes <= (this.#large?.length ?? 0)
  }
}

/** A plain socket reads nothing until its write has drained, so one buffer serves: a large one if there is one to borrow. */
export class PlainReadBuffers implements ReadBuffers {
  readonly gathers = false
  readonly #memory: Memory
  readonly #small = Buffer.allocUnsafeSlow(smallBytes)
  #large: Buffer | undefined
  #frameBytes = 0

  constructor(memory: Memory) {
    this.#memory = memory
  }

  next(): Buffer {
    return this.#large ?? this.#small
  }

  read(length: number, toCome: number, writePending: boolean): void {
    this.#frameBytes += length
    const wasLarge = this.#frameBytes > smallBytes
    if (toCome === 0) this.#frameBytes = 0
    if (writePending) return
    if (toCome > smallBytes) this.#large ??= this.#memory.lend()
    // One large response is usually followed by another.
    else if (toCome === 0 && !(wasLarge && this.#memory.plentiful)) this.release()
  }

  release(): void {
    if (this.#large) this.#memory.giveBack(this.#large)
    this.#large = undefined
  }
}
