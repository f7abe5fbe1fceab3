import { connect, isIP, type Socket } from 'node:net'
import { connect as connectTls } from 'node:tls'
import { parseAddress } from '../protocol/address.ts'
import type { Api, RequestInput, ResponseOf } from '../protocol/api.ts'
import { apiVersions, saslAuthenticate, saslHandshake } from '../protocol/apis/index.ts'
import { errorName } from '../protocol/error-codes.ts'
import { FrameSplitter } from '../protocol/frames.ts'
import { decodeResponse, encodeRequest } from '../protocol/messages.ts'
import { type ClusterSettings, KafkaFailure } from './cluster-api.ts'
import { ConnectionError, explain, notKafka, type Stage } from './connection-failure.ts'
import { guardedLookup } from './destinations.ts'
import type { Authenticate, Login } from './login.ts'
import { type SupportedVersions, versionFor } from './versions.ts'

const CLIENT_ID = 'seatkeeper'
const MAX_RESPONSE_BYTES = 32 * 1024 * 1024
const MAX_PIPELINED = 64
/** The share of a SASL session's lifetime in which new requests are sent. Then another connection takes over. */
const USABLE_LIFETIME = 0.8

export interface ConnectionSettings {
  settings: ClusterSettings
  login: Login | undefined
  /** For connecting, and for each answer. */
  requestMs: number
}

interface PendingRequest {
  /** Throws if the payload is not the answer to this request. */
  answer(payload: Buffer): void
  fail(failure: KafkaFailure): void
  deadline: NodeJS.Timeout
}

/** One connection to one broker. Its first failure ends it. */
export class BrokerConnection {
  readonly #broker: string
  readonly #options: ConnectionSettings
  readonly #opened: Promise<void>
  /** Kafka answers in the order of the requests. */
  readonly #pending: PendingRequest[] = []
  #socket: Socket | undefined
  #stage: Stage = 'connecting'
  #versions: SupportedVersions = []
  #correlationId = 0
  #usableUntil = Number.POSITIVE_INFINITY
  #failure: KafkaFailure | undefined

  constructor(broker: string, options: ConnectionSettings) {
    this.#broker = broker
    this.#options = options
    this.#opened = this.#open().catch((error) => {
      const failure = this.end(error)
      if (failure.reason === 'AuthenticationFailed') options.login?.refused?.()
      throw failure
    })
  }

  get usable(): boolean {
    return !this.#failure && performance.now() < this.#usableUntil
  }

  /** What the broker offered when this connection opened. */
  async versions(): Promise<SupportedVersions> {
    await this.#opened
    return this.#versions
  }

  /** Pipelines the requests, which the broker serves in order. An aborted signal keeps them from being sent. */
  async send<A extends Api>(api: A, bodies: RequestInput<A>[], signal?: AbortSignal): Promise<ResponseOf<A>[]> {
    await this.#opened
    const answers: ResponseOf<A>[] = []
    while (answers.length < bodies.length) {
      signal?.throwIfAborted()
      const batch = bodies.slice(answers.length, answers.length + MAX_PIPELINED)
      answers.push(...(await Promise.all(batch.map((body) => this.#request(api, body)))))
      this.#stage = 'working'
    }
    return answers
  }

  /** Fails every request under way, and returns the connection's first failure. */
  end(cause: unknown = new KafkaFailure('BrokerUnreachable', 'The connection to Kafka was closed.')): KafkaFailure {
    this.#failure ??= explain(cause, { broker: this.#broker, stage: this.#stage, settings: this.#options.settings })
    this.#socket?.destroy()
    for (const { deadline, fail } of this.#pending.splice(0)) {
      clearTimeout(deadline)
      fail(this.#failure)
    }
    return this.#failure
  }

  async #open(): Promise<void> {
    const address = parseAddress(this.#broker)
    if (!address) {
      const message = 'A broker address is malformed. Write each as HOST:PORT, with no scheme.'
      throw new KafkaFailure('BrokerUnreachable', message)
    }
    const { login } = this.#options
    const authenticate = await login?.prepare(address.host)
    if (this.#failure) throw this.#failure
    await this.#connect(address.host, address.port)
    this.#stage = 'connected'
    this.#versions = (await this.#request(apiVersions, {}, 0)).apiKeys
    this.#stage = 'greeted'
    if (login && authenticate) await this.#logIn(login.mechanism, authenticate)
  }

  #connect(host: string, port: number): Promise<void> {
    const { tls, destinations } = this.#options.settings
    const target = { host, port, lookup: guardedLookup(host, destinations) }
    const socket = tls ? connectTls({ ...tls, ...target, servername: isIP(host) ? undefined : host }) : connect(target)
    this.#socket = socket.setNoDelay()
    const frames = new FrameSplitter(MAX_RESPONSE_BYTES)
    socket.on('data', (chunk) => this.#receive(frames, chunk)).on('error', (error) => this.end(error))
    const deadline = this.#deadline()
    return new Promise<void>((resolve, reject) => {
      socket.once(tls ? 'secureConnect' : 'connect', resolve)
      socket.once('close', () => reject(this.end(new ConnectionError('CLOSED'))))
    }).finally(() => clearTimeout(deadline))
  }

  async #logIn(mechanism: string, authenticate: Authenticate): Promise<void> {
    const { errorCode } = await this.#request(saslHandshake, { mechanism })
    if (errorCode) throw new ConnectionError(errorName(errorCode))
    await authenticate(async (message) => {
      const sentAt = performance.now()
      const { errorCode, authBytes, sessionLifetimeMs } = await this.#request(saslAuthenticate, {
        authBytes: Buffer.from(message),
      })
      if (errorCode) throw new ConnectionError(errorName(errorCode))
      if (sessionLifetimeMs > 0) this.#usableUntil = sentAt + USABLE_LIFETIME * Number(sessionLifetimeMs)
      return authBytes.toString()
    })
  }

  async #request<A extends Api>(
    api: A,
    body: RequestInput<A>,
    apiVersion = versionFor(api, this.#versions, this.#broker),
  ): Promise<ResponseOf<A>> {
    if (this.#failure) throw this.#failure
    this.#correlationId = (this.#correlationId + 1) % 2 ** 31
    const correlationId = this.#correlationId
    this.#socket?.write(encodeRequest(api, { apiVersion, correlationId, clientId: CLIENT_ID }, body))
    return new Promise((resolve, fail) => {
      const answer = (payload: Buffer): void => {
        const response = decodeResponse(api, apiVersion, payload)
        if (response.header.correlationId !== correlationId) throw notKafka(this.#broker)
        resolve(response.body)
      }
      this.#pending.push({ answer, fail, deadline: this.#deadline() })
    })
  }

  #receive(frames: FrameSplitter, chunk: Buffer): void {
    try {
      for (const payload of frames.push(chunk)) {
        const [request] = this.#pending
        if (!request) throw notKafka(this.#broker)
        request.answer(payload)
        clearTimeout(request.deadline)
        this.#pending.shift()
      }
    } catch {
      this.end(notKafka(this.#broker, this.#stage === 'connected' ? chunk[0] : undefined))
    }
  }

  #deadline(): NodeJS.Timeout {
    return setTimeout(() => this.end(new ConnectionError('TIMED_OUT')), this.#options.requestMs)
  }
}
