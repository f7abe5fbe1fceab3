import { once } from 'node:events'
import { createServer, type Server, type Socket } from 'node:net'
import { createServer as createTlsServer, type Server as TlsServer } from 'node:tls'
import type { KeyPair } from '../webhook/certificates.ts'

export interface Listening {
  accept: (socket: Socket) => void
  capacity: number
  /** A connection was turned away, because there are too many or too many wait for their handshake. */
  onOverflow: (reason: 'Full' | 'Busy') => void
}

const mebibyte = 2 ** 20
/** Node's TLS takes 40 to 56 KB for an idle connection. */
const connectionBytes = 64 * 1024
/** Every sidecar calls a new leader at once. Their handshakes must leave it time to renew its Lease and hold seats. */
const handshakeSpacingMs = 5
const maxWaiting = 1000
const handshakeTimeout = 10_000
const minVersion = 'TLSv1.3'

/** How many connections fit under a memory limit, beside an operator that watches 10,000 pods. */
export function capacityUnder(limitBytes: number | undefined): number {
  if (!limitBytes) return Number.POSITIVE_INFINITY
  return Math.floor(Math.max(limitBytes - 384 * mebibyte, limitBytes / 4) / connectionBytes)
}

/** The TLS port that sidecars call. It is open only on the leader, so another replica turns them away for nothing. */
export class Listener {
  readonly #listening: Listening
  readonly #tls: TlsServer
  #served?: KeyPair

  constructor(listening: Listening) {
    this.#listening = listening
    this.#tls = createTlsServer({ minVersion, handshakeTimeout }, listening.accept)
    this.#tls.on('tlsClientError', (_, socket) => socket.destroy())
  }

  /** Throws if the pair is unusable, and keeps the last. */
  present({ cert, key }: KeyPair): void {
    if (cert === this.#served?.cert && key === this.#served.key) return
    this.#tls.setSecureContext({ cert, key, minVersion })
    this.#served = { cert, key }
  }

  /** Listens until the signal aborts, which also ends every connection. */
  async open(port: number, signal: AbortSignal, host?: string): Promise<Server> {
    const { capacity, onOverflow } = this.#listening
    const sockets = new Set<Socket>()
    const waiting: Socket[] = []
    let resting = false
    const shakeHands = (): void => {
      const socket = waiting.shift()
      resting = socket !== undefined
      if (resting) setTimeout(shakeHands, handshakeSpacingMs)
      if (socket && !socket.destroyed) this.#tls.emit('connection', socket)
    }
    const server = createServer({ pauseOnConnect: true, noDelay: true }, (socket) => {
      if (sockets.size >= capacity || waiting.length >= maxWaiting) {
        onOverflow(sockets.size >= capacity ? 'Full' : 'Busy')
        socket.destroy()
        return
      }
      sockets.add(socket.on('error', () => {}).once('close', () => sockets.delete(socket)))
      waiting.push(socket)
      if (!resting) shakeHands()
    })
    signal.addEventListener('abort', () => {
      for (const socket of sockets) socket.destroy()
    })
    await once(server.listen({ port, host, signal }), 'listening', { signal })
    // Accepting fails when the process has no file descriptor left.
    return server.on('error', () => onOverflow('Full'))
  }
}
