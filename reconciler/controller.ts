import { openGates } from '../seats/decide/gates.ts'
import type { Ports } from './ports.ts'
import { Reconciler } from './reconciler.ts'

/** Gives each ConsumerGroup its reconciler, for one term as the leader. A key is `namespace/name`. */
export class Controller {
  readonly #ports: Ports
  readonly #reconcilers = new Map<string, Reconciler>()

  constructor(ports: Ports) {
    this.#ports = ports
  }

  /** Returns in how many milliseconds to reconcile the key again, if at all. */
  async reconcile(key: string): Promise<number | undefined> {
    const cached = this.#ports.observe.resource(key)
    let reconciler = this.#reconcilers.get(key)
    if (cached && reconciler?.uid === cached.uid) return reconciler.reconcile(cached)

    // The cache may not have the resource yet, or the last leader's last status.
    const stored = await this.#ports.confirm.resource(key)
    if (reconciler?.uid !== stored?.uid) this.#drop(key)
    if (!stored) return this.#openOrphanedGates(key)
    reconciler = this.#reconcilers.get(key) ?? new Reconciler(key, stored, this.#ports)
    this.#reconcilers.set(key, reconciler)
    return reconciler.reconcile(stored)
  }

  /** A sidecar of this key has reported. A seat that it has let go of is passed on without waiting for a reconcile. */
  reported(key: string): void {
    this.#reconcilers.get(key)?.dispatcher.relay()
  }

  stop(): void {
    for (const key of this.#reconcilers.keys()) this.#drop(key)
  }

  #drop(key: string): void {
    this.#reconcilers.get(key)?.stop()
    this.#reconcilers.delete(key)
    this.#ports.store.forget(key)
  }

  async #openOrphanedGates(key: string): Promise<undefined> {
    const { observe, perform, leads } = this.#ports
    const actions = openGates(key.slice(key.indexOf('/') + 1), observe.podsAtGate(key), () => 'NotManaged')
    if (leads()) await Promise.all(actions.map((action) => perform.openGate(key, action)))
  }
}
