import type { Logger } from 'pino'
import { Counter, Gauge, type Registry } from 'prom-client'
import { Api } from '../../kubernetes/api.ts'
import type { ChannelSettings } from '../../seats/admission/channel.ts'
import { sidecarName } from '../../seats/admission/sidecar-container.ts'
import type { Pod } from '../../seats/model/workload.ts'
import type { Cache } from '../kubernetes/cache.ts'
import type { KeyPair } from '../webhook/certificates.ts'
import { identifier } from './identify.ts'
import { capacityUnder, Listener } from './listener.ts'
import { Sidecars } from './sidecars.ts'

const reviewSockets = 4
const quietMs = 600_000

/** Why a caller was turned away, and what the log says if that is the operator's own fault. */
const refusals = {
  TokenRefused: undefined,
  PodUnknown: undefined,
  Busy: undefined,
  ReviewFailed: "A sidecar's token could not be reviewed. The operator needs the right to create TokenReviews",
  Full: "Some sidecars cannot report. Raise the operator's memory limit",
}

const hasRunningSidecar = ({ initContainers }: Pod): boolean =>
  initContainers.some(({ name, state }) => name === sidecarName && state === 'running')

/** The operator's end of the channel on which sidecars report. It uses the webhook's certificate. */
export class Channel {
  readonly sidecars: Sidecars
  readonly #address: Omit<ChannelSettings, 'authorities'>
  readonly #cache: Cache
  readonly #log: Logger
  readonly #listener: Listener
  readonly #refused: Counter
  readonly #told = new Set<string>()
  #term?: AbortSignal

  constructor(address: { host: string; port: number }, cache: Cache, registry: Registry, log: Logger) {
    this.#address = address
    this.#cache = cache
    this.#log = log
    this.sidecars = new Sidecars({
      // Its own connections, so that a crowd of callers delays no other request.
      identify: identifier(new Api({ maxSockets: reviewSockets }), address.host, (namespace, name) =>
        cache.pod(namespace, name),
      ),
      onChange: ({ namespace, name }) => cache.touch(namespace, name),
      onRejection: (reason, error) => this.#count(reason, error),
    })
    this.#listener = new Listener({
      accept: (socket) => this.sidecars.accept(socket),
      capacity: capacityUnder(process.constrainedMemory()),
      onOverflow: (reason) => this.#count(reason),
    })

    this.#refused = new Counter({
      name: 'seatkeeper_channel_refusals_total',
      help: 'Callers of the channel that were turned away.',
      labelNames: ['reason'],
      registers: [registry],
    })
    for (const reason of Object.keys(refusals)) this.#refused.inc({ reason }, 0)
    const census: Gauge = new Gauge({
      name: 'seatkeeper_sidecars',
      help: 'Running sidecars, by whether they report to the operator.',
      labelNames: ['namespace', 'consumergroup', 'reporting'],
      registers: [registry],
      collect: () => this.#takeCensus(census),
    })
  }

  /** What a pod that is admitted now needs. */
  get settings(): ChannelSettings {
    return { ...this.#address, authorities: this.sidecars.authorities }
  }

  /** Throws if the pair is unusable, and keeps the last. */
  present(pair: KeyPair): void {
    this.#listener.present(pair)
    this.sidecars.announce(pair.authorities || pair.cert)
  }

  /** Takes sidecars' calls for one term as the leader. */
  serve(term: AbortSignal): void {
    this.#term = term
    this.#listener.open(this.#address.port, term).catch((error) => {
      if (!term.aborted) this.#log.error({ err: error }, 'No sidecar can report. Give --channel-port a free port')
    })
  }

  #count(reason: keyof typeof refusals, error?: unknown): void {
    this.#refused.inc({ reason })
    const warning = refusals[reason]
    if (!warning || this.#told.has(reason)) return
    this.#told.add(reason)
    setTimeout(() => this.#told.delete(reason), quietMs).unref()
    this.#log.warn({ err: error }, warning)
  }

  #takeCensus(gauge: Gauge): void {
    gauge.reset()
    if (!this.#term || this.#term.aborted) return
    for (const { namespace, name, spec } of this.#cache.keys().flatMap((key) => this.#cache.resource(key) ?? [])) {
      if (spec.mode !== 'Proxy') continue
      const pods = this.#cache.pods(namespace, spec.statefulSets, name).filter(hasRunningSidecar)
      const reporting = this.sidecars.reportsOf(pods).size
      gauge.set({ namespace, consumergroup: name, reporting: 'true' }, reporting)
      gauge.set({ namespace, consumergroup: name, reporting: 'false' }, pods.length - reporting)
    }
  }
}
