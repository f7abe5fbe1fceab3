/** Bytes that are not Kafka's protocol, or a value that cannot be written in it. */
export class ProtocolError extends Error {
  override name = 'ProtocolError'
}

/** A cursor over a buffer. Reading past the end throws a ProtocolError. */
export class Reader {
  offset = 0
  readonly #buffer: Buffer
  readonly #entries: { left: number }

  /** An entry of a list takes far more memory than its bytes, so a reader of untrusted messages limits them. */
  constructor(buffer: Buffer, entries = { left: Number.POSITIVE_INFINITY }) {
    this.#buffer = buffer
    this.#entries = entries
  }

  /** A reader of a part of the message. */
  within(part: Buffer): Reader {
    return new Reader(part, this.#entries)
  }

  expectEntries(count: number): void {
    this.#entries.left -= count
    if (this.#entries.left < 0) throw new ProtocolError('the message has too many entries in its lists')
  }

  get remaining(): number {
    return this.#buffer.length - this.offset
  }

  int(size: 1 | 2 | 4): number {
    return this.#buffer.readIntBE(this.#advance(size), size)
  }

  int64(): bigint {
    return this.#buffer.readBigInt64BE(this.#advance(8))
  }

  varint(): number {
    let value = 0
    for (let shift = 0; shift < 35; shift += 7) {
      const byte = this.#buffer.readUInt8(this.#advance(1))
      value += (byte & 0x7f) * 2 ** shift
      if (byte < 0x80) return value
    }
    throw new ProtocolError('a varint is longer than five bytes')
  }

  /** A view, not a copy. */
  bytes(length: number): Buffer {
    return this.#buffer.subarray(this.#advance(length), this.offset)
  }

  text(length: number): string {
    return this.#buffer.toString('utf8', this.#advance(length), this.offset)
  }

  #advance(length: number): number {
    if (length > this.remaining) throw new ProtocolError(`the message ends ${length - this.remaining} bytes early`)
    this.offset += length
    return this.offset - length
  }
}
