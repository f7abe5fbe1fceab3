import { lookup as lookUpHost } from 'node:dns'
import { once } from 'node:events'
import { connect, isIP, type LookupFunction, type OnReadOpts, type Socket } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { connect as connectTls, type SecureContext } from 'node:tls'
import { type Address, formatAddress } from '../../protocol/address.ts'
import { apiVersions } from '../../protocol/apis/api-versions.ts'
import { encodeRequest } from '../../protocol/messages.ts'
import type { Logger } from '../log.ts'
import type { Tally } from '../metrics.ts'
import { secureContextFrom, type TlsFiles } from './tls.ts'

const connectTimeoutMs = 10_000
const keepAliveMs = 30_000
/** How long the first of several addresses has to answer before the others are asked too. */
const headStartMs = 250
const rememberedMutes = 64
/** Any broker answers this, also before a login. */
const greeting = encodeRequest(apiVersions, { apiVersion: 0, correlationId: 0, clientId: 'seatkeeper' }, {})

/** Nothing took the TCP connection. An app that dialled for itself would not have got one either. */
export class Unreachable extends Error {}

type Failure = NodeJS.ErrnoException & { reason?: string }

/** Opens connections to brokers. */
export class Upstream {
  readonly #tls: (() => SecureContext) | undefined
  readonly #log: Logger
  readonly #tally: Tally
  /** IP addresses that took a request and answered nothing, the latest last. */
  #mutes: string[] = []

  constructor(tls: TlsFiles | undefined, log: Logger, tally: Tally) {
    this.#tls = tls && secureContextFrom(tls)
    this.#log = log
    this.#tally = tally
  }

  /** Connects to one of the addresses. Among several it takes the first to answer, and moves it to the front. */
  async dial(addresses: Address[], onread: OnReadOpts): Promise<Socket> {
    const address = addresses.length > 1 ? await this.#choose(addresses) : (addresses[0] as Address)
    return this.#connect(address, { onread }).catch((error) => this.#fail(address, error))
  }

  /** Whether any of the addresses takes a TCP connection, whatever comes of it. */
  async isReachable(addresses: Address[]): Promise<boolean> {
    const knock = (address: Address) =>
      this.#connect(address, {}).then(
        (socket) => socket.destroySoon(),
        (error) => (error instanceof Unreachable ? this.#fail(address, error) : undefined),
      )
    return Promise.any(addresses.map(knock)).then(
      () => true,
      () => false,
    )
  }

  /** A load balancer or a mesh takes connections for a broker that is down, so only an answer counts. */
  async #choose(addresses: Address[]): Promise<Address> {
    const [first, ...others] = addresses as [Address, ...Address[]]
    const chosen = new AbortController()
    const greet = (address: Address): Promise<Address> =>
      this.#greet(address, chosen.signal).catch((error) => {
        if (!chosen.signal.aborted) this.#report(address, error)
        throw error
      })
    const firstTry = greet(first)
    const hasFailed = firstTry.then(
      () => false,
      () => true,
    )
    try {
      const firstFailed = await Promise.race([hasFailed, sleep(headStartMs)])
      if (firstFailed === false) return first
      const winner = await Promise.any([firstTry, ...others.map(greet)])
      if (!firstFailed && winner !== first) this.#report(first, new Error('another address answered sooner'))
      addresses.unshift(...addresses.splice(addresses.indexOf(winner), 1))
      return winner
    } catch (failure) {
      const { errors } = failure as AggregateError
      throw errors.find((error) => !(error instanceof Unreachable)) ?? errors[0]
    } finally {
      chosen.abort()
    }
  }

  /** Has a connection of its own, since a SASL listener takes only one ApiVersions before the login. */
  async #greet(address: Address, signal: AbortSignal): Promise<Address> {
    const socket = await this.#connect(address, { signal })
    socket.setTimeout(connectTimeoutMs, () => socket.destroy(new Error(`no answer in ${connectTimeoutMs} ms`)))
    socket.write(greeting)
    for await (const _ of socket) return address
    throw new Error('it closed the connection without an answer')
  }

  async #connect(address: Address, own: { onread?: OnReadOpts; signal?: AbortSignal }): Promise<Socket> {
    const options = { ...address, ...own, lookup: this.#lookup }
    const servername = isIP(address.host) ? undefined : address.host
    const secureContext = this.#tls?.()
    const socket = secureContext ? connectTls({ ...options, servername, secureContext }) : connect(options)
    let connected = false
    socket.once('connect', () => {
      connected = true
      const ip = socket.remoteAddress ?? ''
      socket.once('close', () => this.#noteMute(ip, socket))
    })
    const timer = setTimeout(() => socket.destroy(new Error(`no answer in ${connectTimeoutMs} ms`)), connectTimeoutMs)
    try {
      await once(socket, secureContext ? 'secureConnect' : 'connect')
    } catch (error) {
      throw connected ? error : new Unreachable(causeOf(error as Failure))
    } finally {
      clearTimeout(timer)
    }
    socket.on('error', (error: Failure) => {
      // Under TLS 1.3, a broker refuses a client certificate only after the handshake seemed to succeed.
      if (own.onread && error.code?.startsWith('ERR_SSL')) this.#report(address, error)
      // Node leaves a socket open after such a failure, and a write that was under way then keeps it from closing.
      socket.destroy()
    })
    return socket.setNoDelay().setKeepAlive(true, keepAliveMs)
  }

  /** One name may stand for several brokers, as a headless Service's does. A mute one is tried last. */
  readonly #lookup: LookupFunction = (host, options, done) =>
    lookUpHost(host, options, (error, found, family) => {
      const rank = (ip: string): number => this.#mutes.indexOf(ip)
      done(error, Array.isArray(found) ? found.toSorted((a, b) => rank(a.address) - rank(b.address)) : found, family)
    })

  #noteMute(ip: string, { bytesRead, bytesWritten, errored }: Socket): void {
    if (bytesRead === 0 && !bytesWritten && !errored) return
    const others = this.#mutes.filter((each) => each !== ip)
    this.#mutes = bytesRead > 0 ? others : [...others, ip].slice(-rememberedMutes)
  }

  #fail(address: Address, error: Failure): never {
    this.#report(address, error)
    throw error
  }

  #report(address: Address, error: Failure): void {
    this.#tally.connectFailures++
    this.#log.problem(`Cannot connect to ${formatAddress(address)}: ${causeOf(error)}.${fixFor(error.code ?? '')}`)
  }
}

const causeOf = (error: Failure): string | undefined => error.reason ?? (error.message || error.code)

function fixFor(code: string): string {
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID') return " Use a name that is in the broker's certificate."
  if (/ALERT.*(CERTIFICATE|UNKNOWN_CA)|SSL_UNEXPECTED_MESSAGE/.test(code))
    return ' Give a client certificate that the broker trusts.'
  if (/SELF_SIGNED|UNABLE_TO/.test(code)) return " Give the brokers' CA in spec.kafka.tls.caSecretName (--tls-ca)."
  return ''
}
