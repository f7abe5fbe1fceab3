import { setTimeout as sleep } from 'node:timers/promises'
import { LRUCache } from 'lru-cache'
import { isRefusal } from '../kubernetes/api.ts'

interface Entry<T> {
  value: T
  requestedAt: number
}

/** An entry that nobody has refreshed for this long leaves memory. */
const retentionMs = 3_600_000
/** How long a caller waits for a refresh when it could have the last answer instead. */
const refreshWaitMs = 1000

/** Caches the answers of reads. Callers share a request that is under way, and a failure is never cached. */
export class ReadCache<T> {
  readonly #fallbackMs: number
  readonly #entries = new LRUCache<string, Entry<T>, () => Promise<T>>({
    ttl: retentionMs,
    ttlAutopurge: true,
    ignoreFetchAbort: true,
    async fetchMethod(_key, _last, { context: load, options }) {
      const requestedAt = performance.now()
      try {
        return { value: await load(), requestedAt }
      } catch (error) {
        options.noDeleteOnFetchRejection = !isRefusal(error)
        throw error
      }
    },
  })

  /** Up to the age of `fallbackMs`, the last answer stands in for a refresh that is slow or fails without a refusal. */
  constructor({ fallbackMs = 0 } = {}) {
    this.#fallbackMs = fallbackMs
  }

  async get(key: string, maxAgeMs: number, load: () => Promise<T>): Promise<T> {
    const now = performance.now()
    const isWithin = (ms: number, { requestedAt }: Entry<T>): boolean => now - requestedAt <= ms
    const last = this.#entries.peek(key)
    if (last && isWithin(maxAgeMs, last)) return last.value

    const fetch = () => this.#entries.forceFetch(key, { context: load, forceRefresh: true })
    // A shared request may have begun too long ago for this caller.
    const refreshed = fetch().then(async (entry) => (isWithin(maxAgeMs, entry) ? entry : await fetch()).value)
    if (!last || !isWithin(this.#fallbackMs, last)) return refreshed
    return Promise.race([
      refreshed.catch((error) => (isRefusal(error) ? Promise.reject(error) : last.value)),
      sleep(refreshWaitMs, last.value),
    ])
  }
}
