import { setMaxListeners } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { formatAddress } from '../protocol/address.ts'
import type { Api, RequestInput, ResponseOf } from '../protocol/api.ts'
import { apiVersions, findCoordinator, metadata } from '../protocol/apis/index.ts'
import { type ClusterSettings, KafkaFailure } from './cluster-api.ts'
import { hedged, rotated } from './hedge.ts'
import { loginFor } from './login.ts'
import { Pool } from './pool.ts'
import { accepted, onGroup, RetriableFailure } from './refusal.ts'
import type { SupportedVersions } from './versions.ts'

const GREETING = { clientSoftwareName: 'seatkeeper', clientSoftwareVersion: 'unknown' }

export interface Deadlines {
  /** For connecting, and for each answer. */
  requestMs: number
  /** For a call with all its attempts. */
  callMs: number
}

export interface Broker {
  address: string
  versions(): Promise<SupportedVersions>
  versionOf(api: Api): Promise<number>
  send<A extends Api>(api: A, body: RequestInput<A>): Promise<ResponseOf<A>>
  /** In order, on one connection. */
  sendAll<A extends Api>(api: A, bodies: RequestInput<A>[]): Promise<ResponseOf<A>[]>
}

const timedOut = (): KafkaFailure =>
  new KafkaFailure('BrokerUnreachable', "Kafka gave no answer in time. Check the brokers' health.")

type Task<T> = (broker: Broker) => Promise<T>

/** Finds the broker for a task, and runs the task again after a RetriableFailure until the call's deadline. */
export class Brokers {
  readonly #bootstrap: string[]
  readonly #callMs: number
  readonly #pool: Pool
  readonly #closed = new AbortController()
  readonly #coordinators = new Map<string, string>()
  #discovered: string[] = []
  /** Which address is asked first. */
  #preferred = 0

  constructor(settings: ClusterSettings, { requestMs, callMs }: Deadlines) {
    this.#bootstrap = settings.bootstrapServers
    this.#callMs = callMs
    this.#pool = new Pool({ settings, login: loginFor(settings, requestMs), requestMs })
    setMaxListeners(0, this.#closed.signal)
  }

  /** The task may run on several brokers at once, so it must change nothing. */
  any<T>(task: Task<T>): Promise<T> {
    return this.#retrying((signal) => this.#onAny(task, signal))
  }

  one<T>(address: string, task: Task<T>): Promise<T> {
    return this.#retrying((signal) => task(this.at(address, signal)))
  }

  /** A call that fails looks the coordinator up for itself. Meanwhile other calls go on to the last one known. */
  coordinator<T>(groupId: string, task: Task<T>): Promise<T> {
    let known = this.#coordinators.get(groupId)
    return this.#retrying(async (signal) => {
      const address = known ?? (await this.#locate(groupId, signal))
      known = undefined
      return task(this.at(address, signal)).catch((error) => {
        // With no second attempt, nothing else would replace an address that is no longer the broker's.
        if (!(error instanceof RetriableFailure)) this.#locate(groupId, this.#closed.signal).catch(() => {})
        throw error
      })
    })
  }

  /** Also learns the other brokers, which stand in for a bootstrap server that is down. */
  async metadata(topics: string[] = []): Promise<ResponseOf<typeof metadata>> {
    const request = { topics: topics.map((name) => ({ name })), allowAutoTopicCreation: false }
    const answer = await this.any((broker) => broker.send(metadata, request))
    this.#discovered = answer.brokers.map(formatAddress)
    return answer
  }

  /** A broker to ask once, with no second attempt. */
  at(address: string, signal = this.#closed.signal): Broker {
    const sendAll: Broker['sendAll'] = (api, bodies) => this.#pool.send(address, api, bodies, signal)
    const send: Broker['send'] = async (api, body) => (await sendAll(api, [body]))[0] as ResponseOf<typeof api>
    const versionOf: Broker['versionOf'] = (api) => this.#pool.versionOf(address, api, signal)
    return { address, sendAll, send, versionOf, versions: async () => (await send(apiVersions, GREETING)).apiKeys }
  }

  close(): void {
    this.#closed.abort(new KafkaFailure('BrokerUnreachable', 'The connection to Kafka was closed.'))
    this.#pool.close()
  }

  async #locate(groupId: string, signal: AbortSignal): Promise<string> {
    const address = await this.#onAny(async (broker) => {
      const answer = await broker.send(findCoordinator, { key: groupId, coordinatorKeys: [groupId] })
      const purpose = onGroup('find the coordinator of', groupId, 'Describe')
      return formatAddress(accepted(answer.coordinators[0] ?? answer, purpose))
    }, signal)
    this.#coordinators.set(groupId, address)
    return address
  }

  /** Stays with a broker for as long as it is the first to answer. */
  async #onAny<T>(task: Task<T>, signal: AbortSignal): Promise<T> {
    const all = [...new Set([...this.#bootstrap, ...this.#discovered, ...this.#coordinators.values()])]
    const preferred = this.#preferred
    try {
      const [index, answer] = await hedged(
        rotated([...all.entries()], preferred),
        async ([index, address]) => [index, await task(this.at(address, signal))] as const,
      )
      this.#preferred = index
      return answer
    } catch (error) {
      if (preferred === this.#preferred && (error as KafkaFailure).reason !== 'AclMissing') this.#preferred++
      throw error
    }
  }

  async #retrying<T>(attempt: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const closed = this.#closed.signal
    closed.throwIfAborted()
    const call = new AbortController()
    let last: KafkaFailure | undefined
    const onClose = () => call.abort(closed.reason)
    const timer = setTimeout(() => call.abort(last ?? timedOut()), this.#callMs)
    closed.addEventListener('abort', onClose)
    const over = new Promise<never>((_, reject) =>
      call.signal.addEventListener('abort', () => reject(call.signal.reason)),
    )
    try {
      for (let pauseMs = 25; ; pauseMs = Math.min(2 * pauseMs, 1000)) {
        try {
          return await Promise.race([over, attempt(call.signal)])
        } catch (error) {
          if (!(error instanceof RetriableFailure)) throw error
          last = error
          await Promise.race([over, sleep(pauseMs, undefined, { signal: call.signal })])
        }
      }
    } finally {
      clearTimeout(timer)
      closed.removeEventListener('abort', onClose)
    }
  }
}
