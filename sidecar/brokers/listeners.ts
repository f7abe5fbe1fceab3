import type { Socket } from 'node:net'
import { type Address, formatAddress } from '../../protocol/address.ts'
import type { Logger } from '../log.ts'
import type { Route } from '../relay/connection.ts'
import { Outages } from './outages.ts'
import { loopback, Port } from './port.ts'
import type { PortStore } from './port-store.ts'
import { Unreachable, type Upstream } from './upstream.ts'

/** Brokers that advertise pod addresses leave old ones behind, so the one unmentioned for longest makes room. */
const maxBrokers = 1024
const maxRetired = 4096

export interface ListenersHost {
  upstream: Upstream
  store: PortStore
  log: Logger
  /** Ports that no broker may get. */
  avoid: number[]
  /** Takes a paused socket. */
  accept(app: Socket, route: Route): void
  /** Whether the app has a connection to any broker. */
  isConnected(): boolean
}

/**
 * The loopback ports that stand for brokers: the bootstrap port, and one for each address that Kafka advertises.
 * Clients remember a broker's port, so an address keeps its port across restarts, and no other address ever gets it.
 */
export class Listeners {
  readonly #host: ListenersHost
  readonly #outages: Outages
  readonly #byAddress = new Map<string, Port>()
  readonly #opening = new Map<string, Promise<Port>>()
  #retired: number[] = []
  #bootstrap: Port | undefined
  #closed = false

  constructor(host: ListenersHost) {
    this.#host = host
    this.#outages = new Outages({
      ports: () => this.#ports(),
      isReachable: ({ brokers }) => host.upstream.isReachable(brokers),
      reopen: (port) => this.#reopen(port),
      willBeNamed: (port) => port !== this.#bootstrap && host.isConnected(),
    })
  }

  get brokerCount(): number {
    return this.#byAddress.size
  }

  /** Opens the ports that brokers had before, and then the bootstrap port. Returns that, or any free one for 0. */
  async start(number: number, brokers: Address[]): Promise<number> {
    const stored = this.#host.store.load()
    this.#retired = stored.retired
    for (const { localPort, ...address } of stored.brokers.filter(
      (each) => !this.#host.avoid.includes(each.localPort),
    )) {
      this.#byAddress.set(formatAddress(address), Object.assign(this.#port([address]), { number: localPort }))
    }
    await Promise.all(this.#ports().map((port) => this.#reopen(port)))
    this.#bootstrap = this.#port([...brokers])
    await (number === 0 ? this.#openUnused(this.#bootstrap) : this.#bootstrap.open(number))
    return this.#bootstrap.number
  }

  /** Where the app reaches a broker. A broker with a new address gets a new port, so clients see the change. */
  async localAddressOf({ host, port }: Address): Promise<Address> {
    const key = formatAddress({ host, port })
    const known = this.#byAddress.get(key)
    if (known) {
      this.#byAddress.delete(key)
      this.#byAddress.set(key, known)
      await this.#outages.named(known)
    }
    const found = this.#byAddress.get(key) ?? (await (this.#opening.get(key) ?? this.#add(key, { host, port })))
    return { host: loopback, port: found.number }
  }

  close(): void {
    for (const port of this.#ports()) port.shut()
    this.#closed = true
  }

  #ports(): Port[] {
    return this.#closed ? [] : [...this.#byAddress.values(), this.#bootstrap ?? []].flat()
  }

  #port(brokers: Address[]): Port {
    return new Port(brokers, (app, port) =>
      this.#host.accept(app, {
        dial: (onread) =>
          this.#host.upstream.dial(brokers, onread).catch((error) => {
            if (error instanceof Unreachable) this.#outages.began(port)
            throw error
          }),
        lost: () => this.#outages.suspect(port),
      }),
    )
  }

  /** The port is stored before any client hears of it. */
  #add(key: string, address: Address): Promise<Port> {
    const port = this.#port([address])
    const opening = this.#openUnused(port)
      .then(() => {
        this.#byAddress.set(key, port)
        const [oldest] = this.#byAddress.values()
        if (oldest && this.#byAddress.size > maxBrokers) this.#retire(oldest)
        this.#save()
        return port
      })
      .finally(() => this.#opening.delete(key))
    this.#opening.set(key, opening)
    return opening
  }

  /** The system knows only which ports are open now. */
  async #openUnused(port: Port): Promise<void> {
    for (;;) {
      await port.open(0)
      const others = this.#ports().flatMap((other) => (other === port ? [] : other.number))
      if (![...this.#host.avoid, ...this.#retired, ...others].includes(port.number)) return
      port.shut()
    }
  }

  /** A broker whose port another program has taken gets a new one when Kafka next names it. */
  async #reopen(port: Port): Promise<void> {
    try {
      await port.open()
    } catch (error) {
      this.#host.log.problem(`Cannot listen on port ${port.number} again: ${(error as Error).message}.`)
      if (port === this.#bootstrap) return
      this.#retire(port)
      this.#save()
    }
  }

  #retire(port: Port): void {
    port.shut()
    for (const address of port.brokers) this.#byAddress.delete(formatAddress(address))
    this.#retired = [...this.#retired, port.number].slice(-maxRetired)
  }

  #save(): void {
    const brokers = [...this.#byAddress.values()].flatMap(({ brokers, number }) =>
      brokers.map((address) => ({ ...address, localPort: number })),
    )
    this.#host.store.save({ brokers, retired: this.#retired })
  }
}
