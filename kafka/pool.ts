import type { Api, RequestInput, ResponseOf } from '../protocol/api.ts'
import { heartbeat } from '../protocol/apis/index.ts'
import { BrokerConnection, type ConnectionSettings } from './connection.ts'
import { RetriableFailure } from './refusal.ts'
import { versionFor } from './versions.ts'

const CONNECTIONS_PER_API = 3
/** Shorter than the idle limits of cloud load balancers, which drop a connection without a word. */
const IDLE_MS = 60_000

interface Entry {
  broker: string
  connection: BrokerConnection
  calls: number
  /** The API of the calls under way, or of the last one. */
  api?: Api
  idleTimer?: NodeJS.Timeout
}

/**
 * Kafka serves a connection one request at a time. So a call takes an idle connection or a new one, and in a rush
 * queues only behind calls of its own API. A connection that has carried a heartbeat is kept for heartbeats, so a
 * hold waits neither for a slow call nor for a new login.
 */
export class Pool {
  readonly #settings: ConnectionSettings
  readonly #entries = new Set<Entry>()

  constructor(settings: ConnectionSettings) {
    this.#settings = settings
  }

  send<A extends Api>(
    broker: string,
    api: A,
    bodies: RequestInput<A>[],
    signal: AbortSignal,
  ): Promise<ResponseOf<A>[]> {
    return this.#use(broker, api, signal, (connection) => connection.send(api, bodies, signal))
  }

  /** The version in which a request would be sent. It takes no request if a connection is open. */
  versionOf(broker: string, api: Api, signal: AbortSignal): Promise<number> {
    return this.#use(broker, api, signal, async (connection) => versionFor(api, await connection.versions(), broker))
  }

  async #use<T>(
    broker: string,
    api: Api,
    signal: AbortSignal,
    call: (connection: BrokerConnection) => Promise<T>,
  ): Promise<T> {
    signal.throwIfAborted()
    const entry = this.#entryFor(broker, api)
    clearTimeout(entry.idleTimer)
    entry.api = api
    entry.calls++
    try {
      return await call(entry.connection)
    } catch (error) {
      // What silenced one connection has likely silenced its idle siblings.
      if (error instanceof RetriableFailure)
        this.#drop(
          (other) => other.broker === broker && other.calls === 0 && (other.api !== heartbeat || api === heartbeat),
        )
      throw error
    } finally {
      if (--entry.calls === 0)
        entry.idleTimer = setTimeout(() => this.#drop((other) => other === entry), IDLE_MS).unref()
      this.#drop((other) => other.calls === 0 && !other.connection.usable)
    }
  }

  close(): void {
    this.#drop(() => true)
  }

  #entryFor(broker: string, api: Api): Entry {
    const open = [...this.#entries].filter((entry) => entry.broker === broker && entry.connection.usable)
    const peers = open.filter((entry) => entry.api === api)
    const full = peers.length >= CONNECTIONS_PER_API
    const others = full ? [] : open.filter((entry) => entry.api !== heartbeat)
    const idle = [...peers, ...others].find((entry) => entry.calls === 0)
    if (idle) return idle
    if (full) return peers.reduce((a, b) => (b.calls < a.calls ? b : a))
    const entry = { broker, connection: new BrokerConnection(broker, this.#settings), calls: 0 }
    this.#entries.add(entry)
    return entry
  }

  #drop(which: (entry: Entry) => boolean): void {
    for (const entry of [...this.#entries].filter(which)) {
      clearTimeout(entry.idleTimer)
      entry.connection.end()
      this.#entries.delete(entry)
    }
  }
}
