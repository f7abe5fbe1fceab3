import { setTimeout as sleep } from 'node:timers/promises'
import type { Port } from './port.ts'

/** The longest that the app is kept waiting for a check. A refusal comes much sooner. */
const waitMs = 250
const tickMs = 100
const longestPauseMs = 1000

export interface OutageHost {
  ports(): Port[]
  isReachable(port: Port): Promise<boolean>
  reopen(port: Port): Promise<void>
  /** Whether the app would hear from Kafka that this port's broker is back. */
  willBeNamed(port: Port): boolean
}

/**
 * Shuts a port while its brokers take no connections. Clients wait out a refusal, but some exit when a connection
 * is accepted and then dropped.
 */
export class Outages {
  readonly #host: OutageHost
  readonly #checks = new Map<Port, Promise<void>>()
  readonly #checkedAt = new WeakMap<Port, number>()
  #ticker: NodeJS.Timeout | undefined

  constructor(host: OutageHost) {
    this.#host = host
  }

  /** A broker closed a connection. If it is down, the ports are shut before the app hears of that and dials again. */
  async suspect(port: Port): Promise<void> {
    if (port.shutAt === undefined) await this.#briefly([port])
    await this.#briefly([...this.#checks.keys()].filter(({ shutAt }) => shutAt === undefined))
  }

  /** A connection to the port's brokers failed. Others may have gone with them, and the bootstrap address often has. */
  began(port: Port): void {
    if (port.shutAt !== undefined) return
    port.shut()
    this.#ticker ??= setInterval(() => this.#tick(), tickMs).unref()
    for (const other of this.#host.ports()) if (other.shutAt === undefined) this.#check(other)
  }

  /** Kafka named the port's broker, so it may be back, and the app is about to dial it. */
  async named(port: Port): Promise<void> {
    if (port.shutAt !== undefined && !this.#checks.has(port)) await this.#briefly([port])
  }

  async #briefly(ports: Port[]): Promise<void> {
    await Promise.race([Promise.all(ports.map((port) => this.#check(port))), sleep(waitMs, undefined, { ref: false })])
  }

  #check(port: Port): Promise<void> {
    const check = this.#checks.get(port) ?? this.#probe(port).finally(() => this.#checks.delete(port))
    this.#checks.set(port, check)
    return check
  }

  async #probe(port: Port): Promise<void> {
    const reachable = await this.#host.isReachable(port)
    this.#checkedAt.set(port, performance.now())
    if (!reachable) this.began(port)
    else if (port.shutAt !== undefined && this.#host.ports().includes(port)) await this.#host.reopen(port)
  }

  /** Checks grow rarer as an outage lasts, and ever rarer for an address that may be gone for good. */
  #tick(): void {
    const now = performance.now()
    const shut = this.#host.ports().filter(({ shutAt }) => shutAt !== undefined)
    for (const port of shut) {
      const backoffMs = (now - (port.shutAt ?? now)) / 100
      const pauseMs = this.#host.willBeNamed(port) ? backoffMs : Math.min(backoffMs, longestPauseMs)
      if (now - (this.#checkedAt.get(port) ?? 0) >= pauseMs) this.#check(port)
    }
    if (shut.length > 0) return
    clearInterval(this.#ticker)
    this.#ticker = undefined
  }
}
