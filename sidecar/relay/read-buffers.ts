import type { Memory } from './memory.ts'

/** TLS yields a record at a time, which is no larger. */
const smallBytes = 16 << 10

/** What a broker's socket reads into. The bytes go to the app uncopied, so a pending write still points into it. */
export interface ReadBuffers {
  next(): Buffer
  /** `length` bytes were read, `toCome` more belong to their frame, and the app may not have taken them yet. */
  read(length: number, toCome: number, writePending: boolean): void
  /** Both sockets are closed. */
  release(): void
}

/** A paused TLS socket still yields the records that it has, so a buffer with a pending write is left to that write. */
export class TlsReadBuffers implements ReadBuffers {
  #buffer: Buffer | undefined

  next(): Buffer {
    this.#buffer ??= Buffer.allocUnsafeSlow(smallBytes)
    return this.#buffer
  }

  read(_length: number, _toCome: number, writePending: boolean): void {
    if (writePending) this.#buffer = undefined
  }

  release(): void {}
}

/** A plain socket reads nothing until its write has drained, so one buffer serves: a large one if there is one to borrow. */
export class PlainReadBuffers implements ReadBuffers {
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
