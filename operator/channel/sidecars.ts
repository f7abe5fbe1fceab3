import type { Socket } from 'node:net'
import { isDeepStrictEqual } from 'node:util'
import { type Command, type Report, readToOperator, type ToOperator, type ToSidecar } from '../../channel/messages.ts'
import { defaultPingMs, Peer } from '../../channel/peer.ts'
import type { Caller, Identify, Refusal } from './identify.ts'

export type Rejection = Refusal | 'ReviewFailed'

export interface SidecarsOptions {
  identify: Identify
  /** A pod's report has come, changed or gone. */
  onChange: (pod: Caller) => void
  onRejection: (reason: Rejection, error?: unknown) => void
  pingMs?: number
}

type SidecarPeer = Peer<ToOperator, ToSidecar>

interface Session {
  pod: Caller
  peer: SidecarPeer
  report?: Report
}

/** A token takes about 1 KiB. */
const maxUnidentifiedBytes = 16 * 1024

/** The sidecars that are connected, one for each pod UID. A report lasts as long as the connection that brought it. */
export class Sidecars {
  readonly #options: SidecarsOptions
  readonly #sessions = new Map<string, Session>()
  #authorities = ''

  constructor(options: SidecarsOptions) {
    this.#options = options
  }

  get authorities(): string {
    return this.#authorities
  }

  reportOf(podUid: string): Report | undefined {
    return this.#sessions.get(podUid)?.report
  }

  /** The reports of those pods whose sidecars are connected, by pod UID. */
  reportsOf(pods: { uid: string }[]): Map<string, Report> {
    const reports = new Map<string, Report>()
    for (const { uid } of pods) {
      const report = this.reportOf(uid)
      if (report) reports.set(uid, report)
    }
    return reports
  }

  command(podUid: string, command: Command): void {
    this.#sessions.get(podUid)?.peer.send({ type: 'command', command })
  }

  /** A pod's spec cannot change, so its sidecar learns of the operator's next certificate here. */
  announce(authorities: string): void {
    if (authorities === this.#authorities) return
    this.#authorities = authorities
    for (const { peer } of this.#sessions.values()) peer.send({ type: 'trust', authorities })
  }

  /** Takes a connection whose TLS handshake is done. */
  accept(socket: Socket): void {
    const { pingMs = defaultPingMs } = this.#options
    let greeted = false
    let session: Session | undefined
    const receive = (message: ToOperator): void => {
      if (message.type === 'report' && session) this.#record(session, message.report)
      else if (message.type === 'hello' && !greeted) {
        greeted = true
        this.#identify(peer, message.token).then((pod) => {
          if (pod && peer.open) session = this.#welcome(peer, pod)
        })
      } else throw new Error(`A ${message.type} came out of turn`)
    }
    const peer: SidecarPeer = new Peer(socket, { read: readToOperator, receive, pingMs })

    // A caller that is not yet identified gets little time and little memory.
    const deadline = setTimeout(() => session || peer.close(), pingMs).unref()
    socket.on('data', () => session || socket.bytesRead <= maxUnidentifiedBytes || peer.close())
    peer.closed.then(() => {
      clearTimeout(deadline)
      if (session) this.#drop(session)
    })
  }

  async #identify(peer: SidecarPeer, token: string): Promise<Caller | undefined> {
    const reject = (reason: Rejection, error?: unknown): undefined => {
      this.#options.onRejection(reason, error)
      peer.end({ type: 'refusal', reason })
    }
    return this.#options.identify(token).then(
      (found) => (typeof found === 'string' ? reject(found) : found),
      (error) => reject('ReviewFailed', error),
    )
  }

  #welcome(peer: SidecarPeer, pod: Caller): Session {
    // The sidecar has restarted or given that connection up, and its end may never arrive.
    const earlier = this.#sessions.get(pod.uid)
    if (earlier) this.#drop(earlier)
    const session = { pod, peer }
    this.#sessions.set(pod.uid, session)
    peer.send({ type: 'welcome' })
    peer.send({ type: 'trust', authorities: this.#authorities })
    return session
  }

  #record(session: Session, report: Report): void {
    if (isDeepStrictEqual(session.report, report)) return
    session.report = report
    this.#options.onChange(session.pod)
  }

  #drop(session: Session): void {
    session.peer.close()
    if (this.#sessions.get(session.pod.uid) !== session) return
    this.#sessions.delete(session.pod.uid)
    if (session.report) this.#options.onChange(session.pod)
  }
}
