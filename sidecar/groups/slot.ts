import { ErrorCode } from '../../protocol/error-codes.ts'
import type { Link } from '../relay/link.ts'

const moves: number[] = [ErrorCode.COORDINATOR_NOT_AVAILABLE, ErrorCode.NOT_COORDINATOR]
/** After these a client may start over on another connection while it leaves this one open. */
const partings: number[] = [...moves, ErrorCode.UNKNOWN_MEMBER_ID, ErrorCode.FENCED_INSTANCE_ID]

/**
 * Disconnected proves nothing alone, since a broker's restart closes connections too. Left and Fenced last until a
 * consumer uses the slot again.
 */
export type SlotState = 'Connected' | 'Disconnected' | 'Left' | 'Fenced'

/** The id is empty while a classic join is unanswered. It is `confirmed` once the broker is known to have taken it. */
export interface SlotMember {
  id: string
  confirmed: boolean
}

/** All that a slot knows of the world, so that the simulator can run it on its own clock. */
export interface SlotHost {
  /** Returns a function that cancels the timer. */
  after(ms: number, ring: () => void): () => void
  /** A slot's state or member id has changed. */
  changed(): void
}

/** Newer requests name a topic by its id alone, and then it is left out. */
export interface Partition {
  topic?: string
  partition: number
}

/** What a consumer has said of itself and been given. After the sidecar's restart it is unknown until the next join. */
export interface Session {
  clientId?: string | null
  assignor?: string
  generation?: number
  leads?: boolean
  /** The client's own. */
  sessionTimeoutMs?: number
  rebalanceTimeoutMs?: number
  partitions?: Partition[]
  /** The broker has yet to answer its join, and expects no heartbeat until then. */
  joining?: boolean
  /** Its last cooperative assignment took partitions away. They go to nobody until it has joined again. */
  owesRound?: boolean
}

/** One instance id, and the consumer of this pod that uses it. */
export class Slot {
  /** The base id. */
  readonly seat: string
  readonly instanceId: string
  readonly session: Session = {}
  /** What its classic member last subscribed to. */
  topics: string[] | undefined
  /** Its member may have inherited an assignment that was made for other topics. The next sync will tell. */
  unchecked = false
  /** The sidecar has restarted or the coordinator has moved, and its member has had no heartbeat answered since. */
  interrupted = false
  /** The sidecar restarted under this member a moment ago, and it has not joined since. */
  justAdopted = false
  /** Its member returned to a stable group as the leader a moment ago, and has not joined since. */
  justReturned = false
  readonly #host: SlotHost
  #state: SlotState = 'Disconnected'
  #member: SlotMember | undefined
  #link: Link | undefined
  #lastLink: Link | undefined
  #cancelLeave: (() => void) | undefined

  constructor(seat: string, instanceId: string, host: SlotHost) {
    this.seat = seat
    this.instanceId = instanceId
    this.#host = host
  }

  get state(): SlotState {
    return this.#state
  }

  /** The last member that was used here. */
  get member(): SlotMember | undefined {
    return this.#member
  }

  set member(member: SlotMember) {
    this.#member = member
    this.#host.changed()
  }

  /** Its consumer's open connection to the coordinator. */
  get link(): Link | undefined {
    return this.#link
  }

  /** Whether its consumer may still be reading. */
  get inUse(): boolean {
    return this.#state === 'Connected' || this.#state === 'Disconnected'
  }

  /** The connection that its consumer used last, which may have closed. */
  get lastLink(): Link | undefined {
    return this.#lastLink
  }

  get free(): boolean {
    return !this.#link?.open
  }

  /** Whether the member that the broker has here took the slot from ours. */
  isLostTo(memberId: string): boolean {
    return this.free && this.#member?.confirmed === true && this.#member.id !== memberId
  }

  bind(link: Link): void {
    if (this.#link === link) return
    this.#become('Connected', link)
    this.#lastLink = link
    link.onClose(() => this.#link === link && this.#become('Disconnected'))
  }

  /** Takes the error code of a response that came over `link`. */
  heard(errorCode: number, link: Link): void {
    if (this.#link !== link || !partings.includes(errorCode)) return
    this.overheard(errorCode)
    this.#become(errorCode === ErrorCode.FENCED_INSTANCE_ID ? 'Fenced' : 'Disconnected')
  }

  /** Takes the error code of a response about offsets, which is how kafkajs often learns that its coordinator has moved. */
  overheard(errorCode: number): void {
    this.interrupted ||= moves.includes(errorCode)
  }

  /** Frees the slot for the next consumer. */
  leave(): void {
    this.#become('Left')
  }

  /** As `leave`, and calls `decide` after the grace unless a consumer has joined by then. */
  holdLeave(graceMs: number, decide: () => void): void {
    this.leave()
    this.dropLeave()
    this.#cancelLeave = this.#host.after(graceMs, decide)
  }

  dropLeave(): void {
    this.#cancelLeave?.()
    this.#cancelLeave = undefined
  }

  #become(state: SlotState, link?: Link): void {
    this.#link = link
    if (this.#state === state) return
    this.#state = state
    this.#host.changed()
  }
}
