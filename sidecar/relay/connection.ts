import type { OnReadOpts, Socket } from 'node:net'
import type { Logger } from '../log.ts'
import type { Tally } from '../metrics.ts'
import { ConnectionClosed, Conversation, type Treat } from './conversation.ts'
import type { Link } from './link.ts'
import { Claim, type Memory } from './memory.ts'
import { PlainReadBuffers, type ReadBuffers, TlsReadBuffers } from './read-buffers.ts'

/** How long the last bytes may wait for a peer that has stopped reading. */
const lingerMs = 10_000
/** Node reads an app's socket 64 KiB at a time. This much of a large request goes to the broker in one write. */
const gatheredBytes = 512 << 10

/** The way to the broker that a port stands for. */
export interface Route {
  dial(onread: OnReadOpts): Promise<Socket>
  /** The broker has closed a connection. Resolves when the app may hear of it. */
  lost(): Promise<void>
}

/** What all connections share. */
export interface Services {
  tls: boolean
  memory: Memory
  treat: Treat
  opened(link: Link): void
  log: Logger
  tally: Tally
}

/** Joins an app's paused socket to a broker. Resolves when both sides are closed. */
export async function relay(app: Socket, route: Route, services: Services): Promise<void> {
  const buffers = services.tls ? new TlsReadBuffers(services.memory) : new PlainReadBuffers(services.memory)
  const claim = new Claim(services.memory)
  let connection: Connection | undefined
  // A reset is how many clients say goodbye, and 'close' follows it.
  app.on('error', () => {})
  const appClosed = closed(app)
  const broker = await route
    .dial({
      buffer: () => buffers.next(),
      callback: (length, buffer) => connection?.fromBroker((buffer as Buffer).subarray(0, length)) ?? true,
    })
    .catch(() => void app.destroy())
  if (broker) connection = new Connection(app, broker, { route, buffers, claim }, services)
  await Promise.all([appClosed, broker && closed(broker)])
  buffers.release()
  claim.release()
}

interface Parts {
  route: Route
  buffers: ReadBuffers
  claim: Claim
}

/** Two sockets and the flow between them: neither is read faster than the other takes it. */
class Connection {
  readonly #app: Socket
  readonly #broker: Socket
  readonly #buffers: ReadBuffers
  readonly #claim: Claim
  readonly #tally: Tally
  readonly #conversation: Conversation
  #appGone: boolean
  #brokerGone = false
  #brokerPaused = false

  constructor(app: Socket, broker: Socket, { route, buffers, claim }: Parts, services: Services) {
    const { treat, log, tally } = services
    this.#app = app
    this.#broker = broker
    this.#buffers = buffers
    this.#claim = claim
    this.#tally = tally
    this.#appGone = app.destroyed
    this.#conversation = new Conversation(treat, {
      toApp: (bytes) => app.writable && app.write(bytes, this.#regulate),
      toBroker: (bytes) => broker.writable && broker.write(bytes),
      admit: (size) => claim.take(size),
      resumed: this.#regulate,
      failed: (side, error) => {
        if (!(error instanceof ConnectionClosed)) {
          tally.protocolErrors[side]++
          log.problem(`Closed a connection: ${(error as Error).message}.`, { side })
        }
        this.#conversation.close()
        app.destroy()
        broker.destroy()
      },
    })
    services.opened(this.#conversation)
    app.on('data', (chunk: Buffer) => this.#fromApp(chunk))
    app.on('close', () => {
      this.#appGone = true
      this.#regulate()
    })
    broker.on('drain', this.#regulate)
    broker.on('close', async () => {
      this.#conversation.close()
      if (!app.destroyed) await route.lost()
      this.#brokerGone = true
      this.#regulate()
    })
    this.#regulate()
  }

  /** Returns whether to read on. */
  fromBroker(chunk: Buffer): boolean {
    this.#tally.bytes.fromBroker += chunk.length
    const { responses } = this.#conversation
    const { gathers } = this.#buffers
    if (gathers && !this.#app.writableCorked) this.#app.cork()
    responses.feed(chunk)
    if (!gathers || !responses.midFrame) this.#app.uncork()
    this.#buffers.read(chunk.length, responses.toPass, this.#app.writableLength > 0)
    this.#brokerPaused ||= !this.#readyForBroker()
    return !this.#brokerPaused
  }

  #fromApp(chunk: Buffer): void {
    this.#tally.bytes.fromApp += chunk.length
    const { requests } = this.#conversation
    if (requests.midFrame && !this.#broker.writableCorked) this.#broker.cork()
    requests.feed(chunk)
    if (!requests.midFrame || this.#broker.writableLength >= gatheredBytes) this.#broker.uncork()
    if (!this.#readyForApp()) this.#app.pause()
  }

  #readyForApp(): boolean {
    const taken = this.#broker.writableCorked > 0 || !this.#broker.writableNeedDrain
    return this.#conversation.hungry && taken && !this.#app.writableNeedDrain
  }

  #readyForBroker(): boolean {
    const taken = this.#appGone || this.#app.writableCorked > 0 || this.#app.writableLength === 0
    return !this.#conversation.responses.waiting && taken
  }

  readonly #regulate = (): void => {
    const { requests, responses } = this.#conversation
    if (this.#app.writableLength === 0 && !responses.collecting) this.#claim.release()
    if (this.#app.readableFlowing !== true && this.#readyForApp()) this.#app.resume()
    if (this.#brokerPaused && this.#readyForBroker()) {
      this.#brokerPaused = false
      this.#broker.resume()
    }
    // What one side sent before it closed still reaches the other: a last commit, or records with acks=0.
    if (this.#brokerGone && !responses.waiting) finish(this.#app)
    if (this.#appGone && !requests.waiting) finish(this.#broker)
    if (this.#appGone) this.#conversation.close(true)
  }
}

function finish(socket: Socket): void {
  if (!socket.writable) return
  socket.destroySoon()
  socket.setTimeout(lingerMs, () => socket.destroy())
}

function closed(socket: Socket): Promise<void> {
  return new Promise((resolve) => socket.once('close', () => resolve()))
}
