import { setTimeout as sleep } from 'node:timers/promises'
import type { Logger } from 'pino'
import { type Api, failedWith } from '../../kubernetes/api.ts'
import { leaseLabel, pathOf } from '../../kubernetes/paths.ts'

interface Lease {
  metadata: { name: string; resourceVersion?: string; labels?: Record<string, string> }
  spec?: {
    holderIdentity?: string
    leaseDurationSeconds?: number
    acquireTime?: string
    renewTime?: string
    leaseTransitions?: number
  }
}

export interface Candidacy {
  namespace: string
  name: string
  identity: string
  /** Called for each term in office. The signal aborts when it ends. */
  lead: (term: Term) => void
  leaseSeconds?: number
}

export interface Term {
  signal: AbortSignal
  /** Asks the clock, so it is right even in a process that was frozen and whose timers have not fired yet. */
  holds: () => boolean
}

/** A Lease takes exactly six fractional digits. */
const microTime = (): string => new Date().toISOString().replace('Z', '000Z')

/** Elects one replica. Expiry is judged by this replica's own clock, from when it last saw the Lease change. */
export class Election {
  readonly #api: Pick<Api, 'get' | 'create' | 'replace'>
  readonly #candidacy: Candidacy
  readonly #log: Logger
  readonly #leaseMs: number
  #seen = { version: '', at: 0 }
  #term?: { ending: AbortController; until: number; timer?: NodeJS.Timeout }

  constructor(api: Pick<Api, 'get' | 'create' | 'replace'>, candidacy: Candidacy, log: Logger) {
    this.#api = api
    this.#candidacy = candidacy
    this.#log = log
    this.#leaseMs = (candidacy.leaseSeconds ?? 15) * 1000
  }

  get #path(): string {
    return pathOf('leases', this.#candidacy.namespace, this.#candidacy.name)
  }

  /** Stands until the signal aborts, and then hands the Lease back so that another replica takes over at once. */
  async run(signal: AbortSignal): Promise<void> {
    signal.addEventListener('abort', () => this.#resign())
    while (!signal.aborted) {
      await this.#tryOnce(signal).catch((error) => {
        if (!failedWith(error, 409)) this.#log.warn({ err: error }, 'The Lease could not be read or renewed')
      })
      await sleep(this.#leaseMs / (this.#term ? 7.5 : 15), undefined, { signal }).catch(() => {})
    }
    const lease = await this.#api.get<Lease>(this.#path)
    if (lease?.spec?.holderIdentity === this.#candidacy.identity)
      await this.#api.replace(this.#path, { ...lease, spec: { ...lease.spec, holderIdentity: '' } })
  }

  async #tryOnce(signal: AbortSignal): Promise<void> {
    const { namespace, name, identity } = this.#candidacy
    const lease = await this.#api.get<Lease>(this.#path)
    const askedAt = performance.now()
    if (lease && this.#isTaken(lease, askedAt)) return this.#resign()
    const renewed = {
      holderIdentity: identity,
      leaseDurationSeconds: Math.ceil(this.#leaseMs / 1000),
      renewTime: microTime(),
    }
    const acquired = { acquireTime: renewed.renewTime, leaseTransitions: (lease?.spec?.leaseTransitions ?? -1) + 1 }
    const spec = { ...(lease?.spec?.holderIdentity === identity ? lease.spec : acquired), ...renewed }
    const metadata = { ...lease?.metadata, name, labels: { ...lease?.metadata.labels, [leaseLabel]: 'true' } }
    if (lease) await this.#api.replace(this.#path, { metadata, spec })
    else await this.#api.create(pathOf('leases', namespace), { metadata, spec })
    // A third of the lease is the margin between this replica stopping and another starting.
    if (!signal.aborted) this.#serveUntil(askedAt + (this.#leaseMs * 2) / 3)
  }

  #isTaken({ metadata, spec }: Lease, now: number): boolean {
    if (metadata.resourceVersion !== this.#seen.version)
      this.#seen = { version: metadata.resourceVersion ?? '', at: now }
    if (!spec?.holderIdentity || spec.holderIdentity === this.#candidacy.identity) return false
    return now - this.#seen.at < (spec.leaseDurationSeconds ?? 0) * 1000
  }

  #serveUntil(until: number): void {
    if (this.#term && performance.now() >= this.#term.until) this.#resign()
    const continuing = this.#term
    const term = continuing ?? { ending: new AbortController(), until }
    this.#term = term
    clearTimeout(term.timer)
    Object.assign(term, { until, timer: setTimeout(() => this.#resign(), until - performance.now()) })
    if (continuing) return
    const { signal } = term.ending
    this.#log.info('Became the leader')
    this.#candidacy.lead({ signal, holds: () => !signal.aborted && performance.now() < term.until })
  }

  #resign(): void {
    if (!this.#term) return
    clearTimeout(this.#term.timer)
    this.#term.ending.abort()
    this.#term = undefined
    this.#log.info('No longer the leader')
  }
}
