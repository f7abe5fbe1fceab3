import type { SlotReport } from '../../channel/messages.ts'
import type { Logger } from '../log.ts'
import { type GroupEvent, groupEvents } from '../metrics.ts'
import type { Link } from '../relay/link.ts'
import { chooseSlot, type Interest, instanceIdOf, type Occupant, slotOf } from './choose-slot.ts'
import { Slot, type SlotHost } from './slot.ts'

/** What all the managed groups of a pod share. */
export interface Pod extends SlotHost {
  instanceId: string
  sessionTimeoutMs: number
  leaveGraceMs: number
  terminating: boolean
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
}

/** This pod's slots in one group. */
export class Group {
  readonly id: string
  readonly pod: Pod
  readonly events = Object.fromEntries(groupEvents.map((event) => [event, 0])) as Record<GroupEvent, number>
  readonly #slots = new Map<number, Slot>()

  constructor(id: string, pod: Pod) {
    this.id = id
    this.pod = pod
  }

  get slotsInUse(): number {
    return [...this.#slots.values()].filter((slot) => !slot.free).length
  }

  report(): SlotReport[] {
    return [...this.#slots.values()].map(({ instanceId, member, state }) => ({
      groupId: this.id,
      instanceId,
      memberId: member?.id ?? '',
      state,
    }))
  }

  /** The slot whose present member this is. One that a later consumer has replaced has none. */
  slotOfMember(memberId: string): Slot | undefined {
    return memberId === '' ? undefined : [...this.#slots.values()].find((slot) => slot.member?.id === memberId)
  }

  /** Takes on a member that joined before the sidecar last started. */
  adopt(index: number | undefined, memberId: string): Slot | undefined {
    if (index === undefined) return undefined
    const known = this.#slots.get(index)
    // Under KIP-848 a neighbour may have asked for the slot first. The broker refuses it, and it then takes another.
    const onlyAskedFor = known?.member?.confirmed === false && known.member.id !== ''
    if (known && !onlyAskedFor) return undefined
    const slot = this.#slot(index)
    slot.member = { id: memberId, confirmed: true }
    slot.interrupted = true
    slot.justAdopted = true
    this.pod.after(rebootstrapMs, () => {
      slot.justAdopted = false
    })
    return slot
  }

  /** As `slotOfMember`. Kafka makes a classic static member's id from its instance id and a UUID. */
  slotOfClassicMember(memberId: string): Slot | undefined {
    const instanceId = /^(.+)-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/.exec(memberId)?.[1] ?? null
    return this.slotOfMember(memberId) ?? this.adopt(slotOf(this.pod.instanceId, instanceId), memberId)
  }

  /** Binds a slot to the connection of a consumer that joins afresh. */
  claim(link: Link, wanted: Interest, occupants: Occupant[]): Slot {
    // A replaced process is sent back to the slot that it lost, where it is refused, so it takes no other.
    const lost = occupants.find((seat) => this.#slots.get(seat.slot)?.isLostTo(seat.memberId))
    const slot =
      [...this.#slots.values()].find((each) => each.isBoundTo(link)) ??
      this.#slot(lost?.slot ?? chooseSlot(wanted, occupants, (index) => this.#slots.get(index)?.free ?? true))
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

  #slot(index: number): Slot {
    const slot = this.#slots.get(index) ?? new Slot(instanceIdOf(this.pod.instanceId, index), this.pod)
    this.#slots.set(index, slot)
    return slot
  }
}
