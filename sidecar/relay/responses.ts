import { ProtocolError } from '../../protocol/reader.ts'
import type { PayloadHandler } from './frame-stream.ts'

/** A response that is read whole, such as the metadata of a large cluster, may be as large as Kafka's requests. */
const maxCollectedBytes = 100 << 20

/** A raw SASL token has no correlation id. With no handler, the response is streamed. */
type FromBroker = { correlationId?: number; consume?: PayloadHandler; unwanted?: true }
type Owed = FromBroker | { answer: Buffer }

/** What a connection still owes, in the order of the requests, which is the order that Kafka promises. */
export class Responses {
  /** Whether the response that was routed last is to be dropped. */
  dropping = false
  readonly #owed: Owed[] = []

  get count(): number {
    return this.#owed.length
  }

  add(owed: Owed): void {
    this.#owed.push(owed)
  }

  /** Takes the sidecar's own next answer, if no response of the broker is due before it. */
  takeAnswer(): Buffer | undefined {
    const at = this.#nextForApp()
    const next = this.#owed[at]
    if (!next || !('answer' in next)) return undefined
    this.#owed.splice(at, 1)
    return next.answer
  }

  /** Puts an answer in place of the broker's response, if that is the next for the app. */
  preempt(correlationId: number, answer: Buffer): boolean {
    const at = this.#nextForApp()
    const next = this.#owed[at]
    if (!next || 'answer' in next || next.correlationId !== correlationId) return false
    this.#owed.splice(at, 1, { correlationId, unwanted: true }, { answer })
    return true
  }

  #nextForApp(): number {
    return this.#owed.findIndex((owed) => !('unwanted' in owed))
  }

  /** Matches the start of a broker's response with its request. */
  route(head: Buffer, size: number): PayloadHandler | undefined {
    const next = this.#owed.shift()
    if (!next || 'answer' in next) throw new ProtocolError('the broker sent a response to no request')
    if (next.correlationId !== undefined && (size < 4 || head.readInt32BE() !== next.correlationId)) {
      throw new ProtocolError('the broker sent a response out of order')
    }
    if (next.consume && size > maxCollectedBytes) {
      throw new ProtocolError(`a response of ${size} bytes is over the ${maxCollectedBytes} that can be rewritten`)
    }
    this.dropping = next.unwanted === true
    return next.consume
  }
}
