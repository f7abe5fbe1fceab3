/** Plain TCP can take a whole fetch in one read, which costs far less CPU than many small ones. */
const largeBufferBytes = 1 << 20
const largeBuffers = 16
/** For responses that are read whole. Each exists twice while it is rewritten. */
const collectedBytes = 8 << 20
/** A response up to this size is collected without asking. */
const unclaimedBytes = 32 << 10

/** The buffers that all connections share, so that more consumers make the sidecar slower and not larger. */
export class Memory {
  readonly #idle: Buffer[] = []
  #lent = 0
  #claimed = 0
  readonly #waiting = new Set<{ size: number; grant(): void }>()

  /** Whether a connection may keep a large buffer that it has no use for at the moment. */
  get plentiful(): boolean {
    return this.#lent <= largeBuffers / 2
  }

  /** A large buffer, if one is left. */
  lend(): Buffer | undefined {
    if (this.#lent === largeBuffers) return undefined
    this.#lent++
    return this.#idle.pop() ?? Buffer.allocUnsafeSlow(largeBufferBytes)
  }

  giveBack(buffer: Buffer): void {
    this.#lent--
    this.#idle.push(buffer)
  }

  /** Grants room in the order of asking, and any size to one who is alone. Returns a function that ends the claim. */
  claim(size: number, grant: () => void): () => void {
    const waiter = { size, grant }
    this.#waiting.add(waiter)
    this.#grant()
    return () => {
      if (!this.#waiting.delete(waiter)) this.#claimed -= size
      this.#grant()
    }
  }

  #grant(): void {
    for (const waiter of this.#waiting) {
      if (this.#claimed > 0 && this.#claimed + waiter.size > collectedBytes) return
      this.#waiting.delete(waiter)
      this.#claimed += waiter.size
      waiter.grant()
    }
  }
}

/** One connection's room for the response that it is collecting. */
export class Claim {
  readonly #memory: Memory
  #end: (() => void) | undefined

  constructor(memory: Memory) {
    this.#memory = memory
  }

  /** Takes the place of the last claim. */
  take(size: number): Promise<void> | undefined {
    if (size <= unclaimedBytes) return undefined
    this.release()
    return new Promise((resolve) => {
      this.#end = this.#memory.claim(size, resolve)
    })
  }

  release(): void {
    this.#end?.()
    this.#end = undefined
  }
}
