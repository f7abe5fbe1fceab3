import type { ParkedConsumer } from '../../channel/messages.ts'
import type { RequestOf } from '../../protocol/api.ts'
import { type consumerGroupHeartbeat, heartbeat } from '../../protocol/apis/index.ts'
import { ErrorCode } from '../../protocol/error-codes.ts'
import type { Link } from '../relay/link.ts'

/** The member id of every parked classic consumer. The broker never sees a join with it. */
export const parkedId = 'seatkeeper-parked'

export interface Parked extends ParkedConsumer {
  /** Under KIP-848: the request that it would join with. Later heartbeats leave out what has not changed. */
  join?: RequestOf<typeof consumerGroupHeartbeat>
  /** Under KIP-848: its connection was probed a moment ago. */
  probed?: boolean
  /** Under KIP-848: it found no slot to take a moment ago. */
  turnedAway?: boolean
}

/** How often a parked consumer's connection to its coordinator is tried. */
export const probeMs = 10_000

const fromCoordinator: number[] = [ErrorCode.UNKNOWN_MEMBER_ID, ErrorCode.GROUP_ID_NOT_FOUND]

/**
 * What a real join on this connection would run into, such as a coordinator that has moved or a missing ACL. It changes
 * nothing, keeps the connection from idling out, and is answered only after the commits that went before it.
 */
export async function probe(link: Link, groupId: string): Promise<number> {
  const { errorCode } = await link.ask(heartbeat, 3, { groupId, generationId: -1, memberId: parkedId })
  return fromCoordinator.includes(errorCode) ? ErrorCode.NONE : errorCode
}

/** The consumers that have no seat, by their connections to the coordinator. */
export class Parking {
  readonly #parked = new Map<Link, Parked>()
  readonly #watched = new WeakSet<Link>()
  readonly #changed: () => void
  readonly #wake: () => void

  /** `wake` ends the wait of a join whose connection has closed. */
  constructor(changed: () => void, wake: () => void) {
    this.#wake = wake
    this.#changed = changed
  }

  get size(): number {
    return this.#parked.size
  }

  at(link: Link): Parked | undefined {
    return this.#parked.get(link)
  }

  park(link: Link, consumer: Parked): void {
    if (!link.open || this.#parked.get(link) === consumer) return
    this.#parked.set(link, consumer)
    if (!this.#watched.has(link)) link.onClose(() => this.#closed(link))
    this.#watched.add(link)
    this.#changed()
  }

  #closed(link: Link): void {
    this.unpark(link)
    this.#wake()
  }

  unpark(link: Link): void {
    if (this.#parked.delete(link)) this.#changed()
  }

  report(): ParkedConsumer[] {
    return [...this.#parked.values()].map(({ topics, assignors, armed }) => ({ topics, assignors, armed }))
  }
}
