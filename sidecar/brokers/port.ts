import { once } from 'node:events'
import { type AddressInfo, createServer, type Server, type Socket } from 'node:net'
import type { Address } from '../../protocol/address.ts'

/** The app is in the same pod, and nobody else may borrow the sidecar's certificate or its seats. */
export const loopback = '127.0.0.1'

export const portOf = (server: Server): number => (server.address() as AddressInfo).port

/** One loopback port and the brokers that it stands for. While it is shut it refuses connections, as they do. */
export class Port {
  readonly brokers: Address[]
  number = 0
  shutAt: number | undefined
  readonly #server: Server

  /** `accept` takes a paused socket. */
  constructor(brokers: Address[], accept: (app: Socket, port: Port) => void) {
    this.brokers = brokers
    this.#server = createServer({ pauseOnConnect: true, noDelay: true }, (app) => accept(app, this))
    // Out of file descriptors, an accept fails. The app sees that and tries again.
    this.#server.on('error', () => {})
  }

  /** 0 takes any free port. */
  async open(number = this.number): Promise<void> {
    await once(this.#server.listen(number, loopback), 'listening')
    this.number = portOf(this.#server)
    this.shutAt = undefined
  }

  /** Connections that it has accepted go on. */
  shut(): void {
    this.shutAt ??= performance.now()
    if (this.#server.listening) this.#server.close()
  }
}
