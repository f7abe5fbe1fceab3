import { Collector } from '../../protocol/frames.ts'
import { ProtocolError } from '../../protocol/reader.ts'

/** Takes a whole payload. The stream stands still until a returned promise settles. */
export type PayloadHandler = (payload: Buffer) => Promise<void> | void

export interface FrameSink {
  /** How much of a payload `route` needs to see. */
  readonly headBytes: number
  /** Throws on a size that cannot be right. */
  checkSize(size: number): void
  /** Returns a handler to have the frame collected, or nothing to have it streamed. `head` is only lent. */
  route(head: Buffer, size: number): PayloadHandler | undefined
  /** A frame is about to be collected. The stream stands still until a returned promise settles. */
  admit?(size: number): Promise<void> | undefined
  /** A piece of a streamed frame, as a view of the chunk that it came in. */
  pass(bytes: Buffer): void
  /** A frame is over, and the next has not begun. */
  boundary(): void
  /** More has arrived while the stream stands still. */
  backedUp?(): void
  /** The stream has caught up after standing still. */
  resumed(): void
  failed(error: unknown): void
}

const nothing = Buffer.alloc(0)

/** One direction of a connection. Most frames flow through it uncopied; the sink picks the few to collect. */
export class FrameStream {
  readonly #sink: FrameSink
  #state: 'flowing' | 'waiting' | 'failed' = 'flowing'
  #backlog: Buffer = nothing
  #toPass = 0
  #collecting: { collector: Collector; consume: PayloadHandler } | undefined

  constructor(sink: FrameSink) {
    this.#sink = sink
  }

  /** Whether a handler is at work. The source should pause, since what it feeds is kept until then. */
  get waiting(): boolean {
    return this.#state === 'waiting'
  }

  /** Whether something waits behind the frame that a handler is at work on. */
  get backedUp(): boolean {
    return this.waiting && this.#backlog.length > 0
  }

  /** Whether part of a frame has been passed on, so that nothing else may be written to its destination. */
  get midFrame(): boolean {
    return this.#toPass > 0
  }

  /** How much of a streamed frame is still to come. */
  get toPass(): number {
    return this.#toPass
  }

  /** Whether a frame is being collected or consumed. */
  get collecting(): boolean {
    return this.#collecting !== undefined || this.waiting
  }

  /** Whether every frame that was routed has been dealt with. */
  get idle(): boolean {
    return !this.midFrame && !this.collecting
  }

  /** Keeps no reference to the chunk, and never throws. */
  feed(chunk: Buffer): void {
    let rest = this.#backlog.length > 0 ? Buffer.concat([this.#backlog, chunk]) : chunk
    try {
      while (rest.length > 0 && this.#state === 'flowing') {
        const used = this.#step(rest)
        if (used === 0) break
        rest = used === rest.length ? nothing : rest.subarray(used)
      }
    } catch (error) {
      this.#fail(error)
    }
    this.#backlog = rest.length === 0 || this.#state === 'failed' ? nothing : Buffer.from(rest)
    if (this.backedUp) this.#sink.backedUp?.()
  }

  #step(bytes: Buffer): number {
    if (this.#toPass > 0) return this.#pass(bytes)
    if (this.#collecting) return this.#collect(bytes, this.#collecting.collector, this.#collecting.consume)
    if (bytes.length < 4) return 0
    const size = bytes.readInt32BE()
    if (size < 0) throw new ProtocolError(`a frame claims a size of ${size} bytes`)
    this.#sink.checkSize(size)
    const headEnd = 4 + Math.min(size, this.#sink.headBytes)
    if (bytes.length < headEnd) return 0
    const consume = this.#sink.route(bytes.subarray(4, headEnd), size)
    if (consume) {
      this.#collecting = { collector: new Collector(size), consume }
      if (this.#waitFor(this.#sink.admit?.(size))) return 4
      return 4 + this.#collect(bytes.subarray(4), this.#collecting.collector, consume)
    }
    this.#toPass = 4 + size
    return this.#pass(bytes)
  }

  #pass(bytes: Buffer): number {
    const count = Math.min(bytes.length, this.#toPass)
    this.#toPass -= count
    this.#sink.pass(count === bytes.length ? bytes : bytes.subarray(0, count))
    if (this.#toPass === 0) this.#sink.boundary()
    return count
  }

  #collect(bytes: Buffer, collector: Collector, consume: PayloadHandler): number {
    const count = collector.take(bytes)
    if (!collector.complete) return count
    this.#collecting = undefined
    if (!this.#waitFor(consume(collector.complete))) this.#sink.boundary()
    return count
  }

  /** Returns whether there is anything to wait for. */
  #waitFor(work: ReturnType<PayloadHandler>): boolean {
    if (!work) return false
    this.#state = 'waiting'
    work.then(() => this.#resume()).catch((error) => this.#fail(error))
    return true
  }

  #resume(): void {
    this.#state = 'flowing'
    if (!this.#collecting) this.#sink.boundary()
    this.feed(nothing)
    this.#sink.resumed()
  }

  #fail(error: unknown): void {
    this.#state = 'failed'
    this.#sink.failed(error)
  }
}
