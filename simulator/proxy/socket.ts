import type { Api, RequestInput, ResponseOf } from '../../protocol/api.ts'
import type { Link } from '../../sidecar/relay/link.ts'
import type { Standby } from '../../sidecar/spares/standby.ts'
import type { Broker } from '../group/broker.ts'
import { answerTo } from './wire.ts'

export const closed = new Error('The connection has closed.')

/** One connection from a consumer to one run of the sidecar. */
export class Socket implements Link {
  readonly standby: Standby
  open = true
  hungUp = false
  readonly #broker: Broker
  readonly #onClose: (() => void)[] = []
  #onNextRequest: (() => void)[] = []
  #handling?: Promise<void>

  constructor(standby: Standby, broker: Broker) {
    this.standby = standby
    this.#broker = broker
  }

  onClose(listener: () => void): void {
    if (this.open) this.#onClose.push(listener)
    else listener()
  }

  onNextRequest(listener: () => void): void {
    this.#onNextRequest.push(listener)
  }

  answerEarly(): boolean {
    return false
  }

  async ask<A extends Api>(api: A, _version: number, body: RequestInput<A>): Promise<ResponseOf<A>> {
    if (!this.open) throw closed
    return answerTo(api, body, this.#broker.engine) as ResponseOf<A>
  }

  /** Handles one request at a time, as the sidecar does. */
  receive<Verdict>(decide: () => Verdict | Promise<Verdict>, carryOut: (verdict: Verdict) => void): void {
    const { clock } = this.#broker
    for (const listener of this.#handling ? this.#onNextRequest : []) listener()
    this.#onNextRequest = []
    const verdict = this.#handling ? this.#handling.then(decide) : decide()
    if (!(verdict instanceof Promise)) {
      carryOut(verdict)
      return
    }
    clock.awaitPromises()
    const handling = verdict
      .finally(() => {
        if (this.#handling === handling) this.#handling = undefined
      })
      .then((late) => (this.open ? carryOut(late) : undefined))
      .catch((error) => (error === closed ? undefined : clock.fail(error)))
    this.#handling = handling
  }

  close(by: 'app' | 'sidecar'): void {
    if (!this.open) return
    this.open = false
    this.hungUp = by === 'app'
    this.#broker.clock.awaitPromises()
    for (const listener of this.#onClose) listener()
  }
}
