import { once } from 'node:events'
import { connect, isIP, type OnReadOpts, type Socket } from 'node:net'
import { connect as connectTls, type SecureContext } from 'node:tls'
import { type Address, formatAddress } from '../../protocol/address.ts'
import type { Logger } from '../log.ts'
import type { Tally } from '../metrics.ts'
import { secureContextFrom, type TlsFiles } from './tls.ts'

const connectTimeoutMs = 10_000
const keepAliveMs = 30_000

/** Opens connections to brokers. */
export class Upstream {
  readonly #tls: (() => SecureContext) | undefined
  readonly #log: Logger
  readonly #tally: Tally

  constructor(tls: TlsFiles | undefined, log: Logger, tally: Tally) {
    this.#tls = tls && secureContextFrom(tls)
    this.#log = log
    this.#tally = tally
  }

  /** The most worth reading at once. TLS yields a record at a time; plain TCP can take a whole fetch in one call. */
  get readBytes(): number {
    return this.#tls ? 16 << 10 : 1 << 20
  }

  /** Connects to the first of the addresses that answers, and moves those that do not to the end of the list. */
  async dial(addresses: Address[], onread: OnReadOpts): Promise<Socket> {
    for (const address of [...addresses]) {
      try {
        return await this.#connect(address, onread)
      } catch (error) {
        this.#report(address, error as NodeJS.ErrnoException)
        addresses.push(...addresses.splice(addresses.indexOf(address), 1))
      }
    }
    throw new Error('No broker answered')
  }

  async #connect(address: Address, onread: OnReadOpts): Promise<Socket> {
    const options = { ...address, onread }
    const servername = isIP(address.host) ? undefined : address.host
    const secureContext = this.#tls?.()
    const socket = secureContext ? connectTls({ ...options, servername, secureContext }) : connect(options)
    const timer = setTimeout(() => socket.destroy(new Error(`no answer in ${connectTimeoutMs} ms`)), connectTimeoutMs)
    await once(socket, secureContext ? 'secureConnect' : 'connect').finally(() => clearTimeout(timer))
    socket.on('error', (error: NodeJS.ErrnoException) => {
      // Under TLS 1.3, a broker refuses a client certificate only after the handshake seemed to succeed.
      if (error.code?.startsWith('ERR_SSL')) this.#report(address, error)
      // Node leaves a socket open after such a failure, and a write that was under way then keeps it from closing.
      socket.destroy()
    })
    return socket.setNoDelay().setKeepAlive(true, keepAliveMs)
  }

  #report(address: Address, error: NodeJS.ErrnoException & { reason?: string }): void {
    this.#tally.connectFailures++
    const cause = error.reason ?? (error.message || error.code)
    this.#log.problem(`Cannot connect to ${formatAddress(address)}: ${cause}.${mendFor(error.code ?? '')}`)
  }
}

function mendFor(code: string): string {
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID') return " Use a name that is in the broker's certificate."
  if (/ALERT.*(CERTIFICATE|UNKNOWN_CA)/.test(code)) return ' Give a client certificate that the broker trusts.'
  if (/SELF_SIGNED|UNABLE_TO/.test(code)) return " Give the brokers' CA in spec.kafka.tls.caSecretName (--tls-ca)."
  return ''
}
