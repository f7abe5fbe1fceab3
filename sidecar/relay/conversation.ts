import type { Api, RequestInput, ResponseOf } from '../../protocol/api.ts'
import { checkSize } from '../../protocol/frames.ts'
import { decodeResponse, encodeRequest } from '../../protocol/messages.ts'
import { ProtocolError } from '../../protocol/reader.ts'
import { FrameStream, type PayloadHandler } from './frame-stream.ts'
import type { Handling, Link, Rewrite, Treatment } from './link.ts'
import { Responses } from './responses.ts'
import { SaslProgress } from './sasl.ts'

/** Enough for a header and the first fields of a body. */
const requestHeadBytes = 4096
/** Streamed requests cost no memory, so the broker's own limit decides. This one only tells Kafka from noise. */
const maxRequestBytes = 256 << 20
const maxOwed = 1024
const ownHeader = { correlationId: -1, clientId: 'seatkeeper' }

export type Treat = (head: Buffer, size: number, link: Link) => Treatment

export interface Ends {
  toApp(bytes: Buffer): void
  toBroker(bytes: Buffer): void
  /** A response is about to be read whole. It waits for a returned promise. */
  admit?(size: number): Promise<void> | undefined
  /** A stream that stood still has caught up. */
  resumed(): void
  failed(side: 'app' | 'broker', error: unknown): void
}

/** The protocol on one connection, with no sockets: bytes in, bytes out, and every response in its turn. */
export class Conversation implements Link {
  open = true
  hungUp = false
  readonly requests: FrameStream
  readonly responses: FrameStream
  readonly #ends: Ends
  readonly #treat: Treat
  readonly #owed = new Responses()
  readonly #sasl = new SaslProgress()
  readonly #unsent: (() => void)[] = []
  readonly #unanswered = new Set<(error: Error) => void>()
  readonly #closeListeners: (() => void)[] = []
  #onNextRequest?: () => void

  constructor(treat: Treat, ends: Ends) {
    this.#treat = treat
    this.#ends = ends
    this.requests = new FrameStream({
      headBytes: requestHeadBytes,
      checkSize: checkRequestSize,
      route: (head, size) => this.#route(head, size),
      pass: ends.toBroker,
      boundary: () => this.#sendOwnRequests(),
      backedUp: () => this.#onNextRequest?.(),
      resumed: ends.resumed,
      failed: (error) => ends.failed('app', error),
    })
    this.responses = new FrameStream({
      headBytes: 4,
      checkSize: checkResponseSize,
      route: (head, size) => this.#owed.route(head, size),
      admit: ends.admit,
      pass: (bytes) => this.#owed.dropping || ends.toApp(bytes),
      boundary: () => this.#sendOwnAnswers(),
      resumed: ends.resumed,
      failed: (error) => ends.failed('broker', error),
    })
  }

  /** Whether more requests should be read. */
  get hungry(): boolean {
    return !this.requests.backedUp && this.#owed.count < maxOwed
  }

  ask<A extends Api>(api: A, apiVersion: number, body: RequestInput<A>): Promise<ResponseOf<A>> {
    const request = encodeRequest(api, { ...ownHeader, apiVersion }, body)
    return new Promise((resolve, reject) => {
      if (!this.open) return reject(new ConnectionClosed())
      this.#unanswered.add(reject)
      const consume = (payload: Buffer) => {
        resolve(decodeResponse(api, apiVersion, payload).body)
        this.#unanswered.delete(reject)
      }
      this.#unsent.push(() => {
        this.#owed.add({ correlationId: ownHeader.correlationId, consume })
        this.#ends.toBroker(request)
      })
      this.#sendOwnRequests()
    })
  }

  onClose(listener: () => void): void {
    if (this.open) this.#closeListeners.push(listener)
    else listener()
  }

  onNextRequest(listener: () => void): void {
    this.#onNextRequest = listener
    if (this.requests.backedUp) listener()
  }

  answerEarly(correlationId: number, answer: Buffer): boolean {
    if (!this.#owed.preempt(correlationId, answer)) return false
    if (this.responses.idle) this.#sendOwnAnswers()
    return true
  }

  close(byApp = false): void {
    this.hungUp ||= this.open && byApp
    this.open = false
    for (const listener of this.#closeListeners.splice(0)) listener()
    for (const reject of this.#unanswered) reject(new ConnectionClosed())
  }

  #route(head: Buffer, size: number): PayloadHandler | undefined {
    if (this.#sasl.isRawToken(head)) return void this.#owed.add({})
    this.#sendOwnRequests()
    const treatment = this.#treat(head, size, this)
    const correlationId = head.readInt32BE(4)
    if (treatment.kind === 'stream') this.#await(correlationId, treatment.rewrite)
    if (treatment.kind !== 'read') return undefined
    return async (payload) => this.#carryOut(correlationId, await treatment.handle(payload, this))
  }

  #carryOut(correlationId: number, handling: Handling): void {
    this.#onNextRequest = undefined
    if ('answer' in handling) {
      this.#owed.add(handling)
      if (this.responses.idle) this.#sendOwnAnswers()
    } else {
      this.#await(correlationId, handling.rewrite)
      this.#ends.toBroker(handling.forward)
    }
  }

  #await(correlationId: number, rewrite: Rewrite | undefined): void {
    const consume = rewrite && (async (payload: Buffer) => this.#ends.toApp(await rewrite(payload)))
    this.#owed.add({ correlationId, consume })
  }

  #sendOwnRequests(): void {
    while (!this.requests.midFrame && !this.#sasl.underWay && this.#unsent.length > 0) this.#unsent.shift()?.()
  }

  #sendOwnAnswers(): void {
    for (let answer = this.#owed.takeAnswer(); answer; answer = this.#owed.takeAnswer()) this.#ends.toApp(answer)
  }
}

export class ConnectionClosed extends Error {}

/** A TLS record starts with its type, 21 for an alert and 22 for a handshake, and then a 3. */
const startsTlsRecord = (size: number, type: number): boolean => size >>> 16 === ((type << 8) | 3)

function checkRequestSize(size: number): void {
  if (startsTlsRecord(size, 22)) {
    throw new ProtocolError(
      'the app speaks TLS to the sidecar. TLS to the brokers starts at the sidecar, so turn it off in the app: ' +
        'use KAFKA_SECURITY_PROTOCOL, or set security.protocol to PLAINTEXT or SASL_PLAINTEXT',
    )
  }
  checkSize(size, maxRequestBytes)
}

function checkResponseSize(size: number): void {
  if (startsTlsRecord(size, 21)) throw new ProtocolError('the broker expects TLS. Set spec.kafka.tls (--tls)')
}
