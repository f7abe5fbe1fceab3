import { readFile } from 'node:fs/promises'
import { isIP } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { type ConnectionOptions, connect } from 'node:tls'
import { type Command, type Report, readToSidecar, type ToOperator, type ToSidecar } from '../../channel/messages.ts'
import { Peer, reportSpacingMs } from '../../channel/peer.ts'
import { type Address, formatAddress } from '../../protocol/address.ts'
import type { Logger } from '../log.ts'
import { addressOf } from './resolve.ts'
import { Trust } from './trust.ts'

export interface OperatorOptions {
  address: Address
  /** PEM certificates that vouch for the operator. */
  authorities: string
  tokenFile: string
}

export interface Reporting extends OperatorOptions {
  stateDir?: string
  report: () => Report
  obey: (command: Command) => void
  log: Logger
  pingMs?: number
  backoffMs?: (failures: number) => number
}

/** The Service picks any replica, and only the leader listens. With two, five calls miss it once in 32 times. */
const callsPerRound = 5
/** A closed port, as it looks without and with a mesh's proxy in between. */
const turnedAway = ['ECONNREFUSED', 'ECONNRESET', 'EPIPE']
/** A change of leader takes fewer rounds, and is no news. */
const quietFailures = 10
/** A connection that ends sooner counts as a failure, so that one that always breaks is not hurried. */
const steadyMs = 10_000

/** About half as long as the outage has lasted, so that a short one ends soon and a lasting one costs nothing. */
export const backoffMs = (failures: number, random = Math.random()): number =>
  Math.min(60_000, 500 * 1.5 ** failures) * (0.5 + random / 2)

/** Keeps the operator told of the pod's slots, and takes its commands. Nothing waits for it, and it throws nothing. */
export class Reporter {
  readonly #reporting: Reporting
  readonly #trust: Trust
  readonly #stopping = new AbortController()
  #peer?: Peer<ToSidecar, ToOperator>
  #welcome = false
  #sent?: string
  #spacing?: NodeJS.Timeout
  #failures = 0
  /** What the log last said. */
  #told?: 'reporting' | 'not_reporting'

  constructor(reporting: Reporting) {
    this.#reporting = reporting
    this.#trust = new Trust(reporting.authorities, reporting.stateDir)
  }

  get connected(): boolean {
    return this.#welcome
  }

  /** Calls the operator again and again, until `stop`. */
  async run(): Promise<void> {
    const { signal } = this.#stopping
    const { backoffMs: waitMs = backoffMs } = this.#reporting
    while (!signal.aborted) {
      const cause = await this.#round().catch((error: Error) => error)
      if (this.#failures >= quietFailures && !signal.aborted) this.#warn(cause)
      await sleep(waitMs(this.#failures++), undefined, { signal, ref: false }).catch(() => {})
    }
  }

  stop(): void {
    this.#stopping.abort()
    this.#peer?.close()
  }

  /** Sends the report once the present event is dealt with. A burst of changes becomes one more report. */
  changed(): void {
    if (this.#welcome) this.#spacing ??= setTimeout(() => this.#push(), 0).unref()
  }

  #push(): void {
    this.#spacing = undefined
    if (!this.#welcome) return
    const report = this.#reporting.report()
    const text = JSON.stringify(report)
    if (text === this.#sent) return
    this.#sent = text
    this.#peer?.send({ type: 'report', report })
    this.#spacing = setTimeout(() => this.#push(), reportSpacingMs).unref()
  }

  /** Finds the leader and reports to it for as long as that lasts. Gives the cause of the end. */
  async #round(): Promise<Error | undefined> {
    const { address, tokenFile } = this.#reporting
    // The kubelet renews the token in its file.
    const token = (await readFile(tokenFile, 'utf8')).trim()
    const host = await addressOf(address.host)
    const servername = isIP(address.host) ? undefined : address.host
    const target = { host, port: address.port, servername, secureContext: await this.#trust.context() }
    for (let calls = 1; !this.#stopping.signal.aborted; calls++) {
      const { answered, cause } = await this.#call(target, token)
      if (answered || calls === callsPerRound || !turnedAway.includes(cause?.code ?? '')) return cause
    }
    return undefined
  }

  async #call(target: ConnectionOptions, token: string): Promise<{ answered: boolean; cause?: NodeJS.ErrnoException }> {
    // Said outright, so that NODE_TLS_REJECT_UNAUTHORIZED cannot give the token to a stranger.
    const socket = connect({ ...target, rejectUnauthorized: true }).setNoDelay()
    const receive = (message: ToSidecar): void => this.#receive(message)
    const peer = new Peer<ToSidecar, ToOperator>(socket, {
      read: readToSidecar,
      receive,
      pingMs: this.#reporting.pingMs,
    })
    this.#peer = peer
    let answeredAt = Number.POSITIVE_INFINITY
    socket.once('secureConnect', () => {
      answeredAt = performance.now()
      peer.send({ type: 'hello', token })
    })
    const cause = await peer.closed
    if (this.#welcome && performance.now() - answeredAt >= steadyMs) this.#failures = 0
    this.#welcome = false
    return { answered: Number.isFinite(answeredAt), cause }
  }

  #receive(message: ToSidecar): void {
    const { log } = this.#reporting
    switch (message.type) {
      case 'welcome':
        this.#welcome = true
        this.#sent = undefined
        this.changed()
        if (this.#told !== 'reporting') log.info('Reporting to the operator.', { event: 'reporting' })
        this.#told = 'reporting'
        return
      case 'trust':
        this.#trust
          .learn(message.authorities)
          .catch((error) => log.problem(`Cannot store the operator's CA in --state-dir: ${error.message}`))
        return
      case 'command':
        this.#reporting.obey(message.command)
        return
      case 'refusal':
        throw new Error(`Refused as ${message.reason}`)
    }
  }

  /** Once for each outage. */
  #warn(cause: Error | undefined): void {
    const { log, address } = this.#reporting
    if (this.#told === 'not_reporting') return
    this.#told = 'not_reporting'
    log.problem(
      `Cannot report to the operator at ${formatAddress(address)}: ${cause?.message ?? 'It closed the connection'}. ` +
        'Consuming is not affected. Check that the operator runs and that network policies let this pod reach it.',
      { event: 'not_reporting' },
    )
  }
}
