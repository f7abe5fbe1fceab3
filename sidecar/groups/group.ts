import type { Logger } from '../log.ts'
import { type GroupEvent, groupEvents } from '../metrics.ts'
import type { Link } from '../relay/link.ts'
import { chooseSlot, type Interest, instanceIdOf, type Occupant, slotOf } from './choose-slot.ts'
import { Slot, type SlotHost } from './slot.ts'
import { clientsIdOf } from './tenure.ts'

/** What all the managed groups of a pod share. */
export interface GroupHost extends SlotHost {
  instanceId: string
  sessionTimeoutMs: number
  leaveGraceMs: number
  terminating: boolean
  /** The app has closed its last connection to Kafka. */
  appGone: boolean
  log: Logger
}

/** A client that bootstraps again has its metadata back within this time. */
const rebootstrapMs = 10_000

const stories: Record<GroupEvent, ['info' | 'problem', string]> = {
  joined: ['info', 'Joined the group as a static member.'],
  leave_held: ['info', 'Held back a leave, to keep the seat.'],
  leave_sent: ['info', 'Sent a held leave on: the consumer is still connected and has not rejoined.'],
  resubscribed: ['info', 'Gave up the seat, whose partitions were assigned for other topics. The group rebalances.'],
  fenced: ['problem', 'Refused a join: another process has taken this instance id. Stop one of the two.'],
  unreleased: ['problem', "Delayed a join: the instance id's last process has not left. The client will try again."],
  let_go: ['info', 'Let go of the seat, for another pod to take.'],
  gave_up: ['problem', 'Gave up a seat whose consumer did not let go. What it had not committed is read again.'],
}

/** Kafka makes a classic static member's id from its instance id and a UUID. */
export const instanceIdIn = (memberId: string): string | null =>
  /^(.+)-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/.exec(memberId)?.[1] ?? null

/** Whether a consumer may join under an id now. It is `occupied` if the broker has a member there. */
export type MayTake = (instanceId: string, occupied: boolean) => boolean

/** This pod's slots in one group. */
export class Group {
  readonly id: string
  readonly pod: GroupHost
  readonly events = Object.fromEntries(groupEvents.map((event) => [event, 0])) as Record<GroupEvent, number>
  /** The slots of an earlier seat whose consumers have yet to park. */
  readonly former = new Set<Slot>()
  readonly #slots = new Map<number, Slot>()
  readonly #mayTake: MayTake
  #seat: string | null

  constructor(id: string, pod: GroupHost, mayTake: MayTake) {
    this.id = id
    this.pod = pod
    this.#seat = pod.instanceId
    this.#mayTake = mayTake
  }

  /** The base id that consumers join under: the pod's own, one that it covers, or none while it is parked. */
  get seat(): string | null {
    return this.#seat
  }

  get slots(): Slot[] {
    return [...this.#slots.values()]
  }

  /** Returns the slots of the seat that is left. */
  moveTo(seat: string | null): Slot[] {
    const left = this.slots
    for (const slot of left) this.former.add(slot)
    this.#slots.clear()
    this.#seat = seat
    return left
  }

  get slotsInUse(): number {
    return this.slots.filter((slot) => !slot.free).length
  }

  /** The slot whose present member the client knows by this id. One that a later consumer has replaced has none. */
  slotOfMember(memberId: string): Slot | undefined {
    if (memberId === '') return undefined
    return [...this.slots, ...this.former].find(({ member }) => member && clientsIdOf(member.id) === memberId)
  }

  slotAt(link: Link): Slot | undefined {
    const all = [...this.slots, ...this.former]
    return all.find((slot) => slot.link === link) ?? all.find((slot) => slot.lastLink === link)
  }

  /** Takes on a member that joined before the sidecar last started. */
  adopt(index: number | undefined, memberId: string): Slot | undefined {
    if (index === undefined || this.#seat === null) return undefined
    const known = this.#slots.get(index)
    // Under KIP-848 a neighbour may have asked for the slot first. The broker refuses it, and it then takes another.
    const onlyAskedFor = known?.member?.confirmed === false && known.member.id !== ''
    if (known && !onlyAskedFor) return undefined
    const slot = this.#slot(this.#seat, index)
    slot.member = { id: memberId, confirmed: true }
    slot.interrupted = true
    slot.justAdopted = true
    this.pod.after(rebootstrapMs, () => {
      slot.justAdopted = false
    })
    return slot
  }

  /** As `slotOfMember`, and adopts a member whose id shows its slot. */
  slotOfClassicMember(memberId: string): Slot | undefined {
    return this.slotOfMember(memberId) ?? this.adopt(slotOf(this.#seat ?? '', instanceIdIn(memberId)), memberId)
  }

  /** Binds a slot of `seat` to the connection of a consumer that joins afresh, unless it must wait. */
  claim(seat: string, link: Link, wanted: Interest, occupants: Occupant[]): Slot | undefined {
    if (seat !== this.#seat) return undefined
    const isFree = (index: number): boolean => this.#slots.get(index)?.free ?? true
    const mayTake = (index: number): boolean =>
      this.#mayTake(
        instanceIdOf(seat, index),
        occupants.some(({ slot }) => slot === index),
      )
    const [bound] = [...this.#slots].find(([, slot]) => slot.link === link) ?? []
    // A replaced process is sent back to the slot that it lost, where it is refused, so it takes no other.
    const lost = occupants.find(({ slot, memberId }) => this.#slots.get(slot)?.isLostTo(memberId))
    const index = bound ?? lost?.slot ?? chooseSlot(wanted, occupants, isFree, mayTake)
    if (!this.#slots.has(index) && !mayTake(index)) return undefined
    const slot = this.#slot(seat, index)
    slot.bind(link)
    slot.dropLeave()
    return slot
  }

  /** A consumer that closes its connection or rejoins is restarting. One that does neither meant to leave. */
  holdLeave(slot: Slot, link: Link, send: () => Promise<unknown>): void {
    this.note('leave_held', slot)
    slot.holdLeave(this.pod.leaveGraceMs, () => {
      if (this.pod.terminating || !link.open) return
      // If the connection closes first, the session timeout frees the seat.
      send().then(
        () => this.note('leave_sent', slot),
        () => {},
      )
    })
  }

  note(event: GroupEvent, { instanceId }: Slot): void {
    const [level, message] = stories[event]
    this.events[event]++
    this.pod.log[level](message, { event, group: this.id, slot: instanceId })
  }

  #slot(seat: string, index: number): Slot {
    const slot = this.#slots.get(index) ?? new Slot(seat, instanceIdOf(seat, index), this.pod)
    this.#slots.set(index, slot)
    return slot
  }
}
