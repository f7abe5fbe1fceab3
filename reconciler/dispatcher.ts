import { commandNow } from '../seats/decide/commands.ts'
import type { Order } from '../seats/model/action.ts'
import type { Command } from '../seats/model/report.ts'
import { isSame } from './equality.ts'
import type { Ports } from './ports.ts'

/** A sidecar that waits takes its command's repetition as a sign of life. */
const repeatMs = 400

/** Sends stored commands to sidecars. */
export class Dispatcher {
  readonly #ports: Pick<Ports, 'observe' | 'perform' | 'clock' | 'leads'>
  #orders: Order[] = []
  #sent = new Map<string, { command: Command; at: number }>()

  constructor(ports: Pick<Ports, 'observe' | 'perform' | 'clock' | 'leads'>) {
    this.#ports = ports
  }

  /** These take the place of the orders before them. */
  send(orders: Order[]): void {
    const now = this.#ports.clock.elapsed()
    const wanted = new Set(orders.map(({ podUid }) => podUid))
    for (const [podUid, { at }] of this.#sent)
      if (!wanted.has(podUid) || now - at >= repeatMs) this.#sent.delete(podUid)
    this.#orders = orders
    this.relay()
  }

  /** Sends what has changed since, which is the instance ids that a last holder has let go of. */
  relay(): void {
    const { observe, perform, clock, leads } = this.#ports
    for (const order of this.#orders) {
      const command = commandNow(order, order.after === undefined ? undefined : observe.report(order.after))
      if (isSame(command, this.#sent.get(order.podUid)?.command) || !leads()) continue
      this.#sent.set(order.podUid, { command, at: clock.elapsed() })
      perform.command(order.podUid, command)
    }
  }
}
