import type { Resource } from '../seats/model/resource.ts'
import type { Problem } from '../seats/model/world.ts'
import type { GroupView, Ports } from './ports.ts'

interface Outage {
  problem?: Problem
  /** The spec that failed. Another may name another cluster. */
  generation: number
  retrying?: boolean
}

/** A dead broker takes many seconds to fail. So once it has, it is tried on the side, and no pod's gate waits for it. */
export class GroupObserver {
  observedAt?: number
  readonly #key: string
  readonly #ports: Ports
  #outage?: Outage

  constructor(key: string, ports: Ports) {
    this.#key = key
    this.#ports = ports
  }

  async observe(resource: Resource): Promise<GroupView> {
    const outage = this.#outage
    if (outage?.generation === resource.generation) {
      if (!outage.retrying) void this.#retry(resource, outage)
      return { problem: outage.problem }
    }
    const view = await this.#ports.observe.group(resource, outage !== undefined)
    this.#outage = view.kafka ? undefined : { problem: view.problem, generation: resource.generation }
    if (view.kafka) this.observedAt = this.#ports.clock.now()
    return view
  }

  async #retry(resource: Resource, outage: Outage): Promise<void> {
    outage.retrying = true
    // An error that is not Kafka's ends the outage too, so that the next reconcile meets it and reports it.
    const view = await this.#ports.observe.group(resource, true).catch(() => undefined)
    outage.retrying = false
    if (view && !view.kafka) outage.problem = view.problem
    else if (this.#outage === outage) {
      this.#outage = undefined
      this.#ports.requeue(this.#key)
    }
  }
}
