import type { Command, SlotReport, StandbyReport } from '../../channel/messages.ts'
import { slotOf } from '../groups/choose-slot.ts'
import { Group, type GroupHost } from '../groups/group.ts'
import type { Slot } from '../groups/slot.ts'
import type { Link } from '../relay/link.ts'
import { Departure } from './departure.ts'
import { type Fetches, isSame } from './fetches.ts'
import { Parking } from './parking.ts'
import { type Alarm, Signal } from './signal.ts'

/** What survives the sidecar's restart. */
export interface Snapshot {
  command: Command
  members: { seat: string; instanceId: string; memberId: string }[]
}

/** The operator repeats a command that makes a pod wait. A pod that hears nothing for this long stops waiting. */
const silenceMs = 5000
/** A new spare waits out a change of leader, and then becomes an ordinary member. */
const firstSilenceMs = 30_000

/** A client that has lost its connection to the coordinator, and still runs, has made another by then. */
const reconnectMs = 10_000

/** Which seat this pod's consumers of one group use, and those among them that are parked or letting go. */
export class Standby {
  readonly group: Group
  readonly parking: Parking
  /** Fires when a parked consumer should look again whether it may join. */
  readonly changes = new Signal()
  readonly #pod: GroupHost
  readonly #fetches: Fetches
  readonly #departures = new Map<Slot, Departure>()
  /** The slots of the last seat. The operator learns from them that nobody reads their partitions. */
  #vacated: Slot[] = []
  #command: Command
  #silence?: Alarm
  /** It takes its seat unasked only once for each command, so that two pods never fence each other for ever. */
  #failedOpen = false
  #refuses = false

  constructor(pod: GroupHost, fetches: Fetches, { command, members }: Snapshot) {
    this.#pod = pod
    this.#fetches = fetches
    this.#command = command
    this.group = new Group(command.groupId, pod, (instanceId, occupied) => this.#mayTake(instanceId, occupied))
    this.parking = new Parking(pod.changed, this.changes.fire)
    for (const { seat, instanceId, memberId } of members) {
      this.#moveTo(seat)
      this.group.adopt(slotOf(seat, instanceId), memberId)
    }
    this.#moveTo(command.seat)
    this.#listen()
  }

  /** Whether the group has spares. */
  get active(): boolean {
    return this.#command.role !== 'None'
  }

  get isHome(): boolean {
    return this.#command.role === 'Home'
  }

  /** Whether it has been given a seat that another pod is still letting go of. */
  get awaitsSeat(): boolean {
    return this.#command.free !== undefined
  }

  get parked(): number {
    return this.parking.size
  }

  /** Whether a consumer has partitions, or may have. */
  get reading(): boolean {
    return this.#slots().some(({ inUse }) => inUse) && !this.#exited()
  }

  obey(command: Command): void {
    const { epoch, free } = this.#command
    if (this.#refuses || command.epoch < epoch) return
    if (command.epoch === epoch) this.#command.free = free && command.free && [...new Set([...free, ...command.free])]
    else {
      // A pod with no role reports no epoch, so the operator counts from 1 again.
      this.#command = { ...command, epoch: command.role === 'None' ? 0 : command.epoch }
      this.#failedOpen = false
      this.#moveTo(command.seat)
    }
    this.#listen()
    this.review()
  }

  /** For an app that cannot be parked. From now on the pod is an ordinary member. */
  refuse(): void {
    if (this.#refuses) return
    const { groupId, epoch } = this.#command
    this.obey({ groupId, epoch: epoch + 1, role: 'None', seat: this.#pod.instanceId })
    this.#refuses = true
  }

  /** Whether a waiting consumer should try to join. With no word from the operator, the wait ends. */
  offersSeat(): boolean {
    const { free, epoch } = this.#command
    if (this.#pod.terminating) return false
    const ownsSeat = (this.isHome || epoch === 0) && !this.#failedOpen
    if (this.#silence?.rung && (this.group.seat === null ? ownsSeat : free)) {
      this.#pod.log.problem('Heard nothing from the operator, and so waits no longer.', { group: this.group.id })
      this.#command.free = undefined
      this.#failedOpen = this.group.seat === null
      this.#moveTo(this.group.seat ?? this.#pod.instanceId)
      this.review()
    }
    return this.group.seat !== null && this.#command.free?.length !== 0
  }

  departureOf(slot: Slot | undefined): Departure | undefined {
    return slot && this.#departures.get(slot)
  }

  /** Another process has taken an id of the seat. Its other consumers let go, and all park. */
  fenced(slot: Slot | undefined): void {
    if (!slot) return
    if (!this.group.former.has(slot)) {
      this.#moveTo(null)
      this.#listen()
    }
    this.departureOf(slot)?.giveUp()
    this.review()
  }

  /** The consumer of this connection or slot has left, or is about to park anew. */
  dismiss(link: Link, slot: Slot | undefined): void {
    this.parking.unpark(link)
    // If its coordinator has moved since it let go, it was parked on another connection, which may stay open.
    if (slot?.lastLink) this.parking.unpark(slot.lastLink)
    if (slot) this.#end(slot)
  }

  /** Records are withheld by client id and partition, which must not starve a consumer that now owns them. */
  assigned({ session }: Slot): void {
    for (const { slot, free } of this.#departures.values()) {
      const overlaps = slot.session.partitions?.some((old) => session.partitions?.some((own) => isSame(old, own)))
      if (free && overlaps && slot.session.clientId === session.clientId) this.#end(slot)
    }
  }

  /** Acts on what has changed in the pod. */
  review(): void {
    for (const slot of this.#departures.keys()) {
      const { lastLink, seat } = slot
      const died = lastLink?.hungUp && this.#pod.appGone
      // One that may have died, also unseen before the sidecar restarted, must not stand in the way of the pod's next.
      const inTheWay = (lastLink?.hungUp ?? true) && seat === this.group.seat
      if (died || inTheWay) this.#end(slot)
    }
    this.changes.fire()
    this.#pod.changed()
  }

  report(): StandbyReport | undefined {
    const { groupId, epoch, role } = this.#command
    if (!this.active) return undefined
    return { groupId, epoch, role, seat: this.group.seat, exited: this.#exited(), parked: this.parking.report() }
  }

  slotReports(): SlotReport[] {
    const latest = new Map([...this.#vacated, ...this.#slots()].map((slot) => [slot.instanceId, slot]))
    return [...latest.values()].map(({ instanceId, member, state, session: { generation, leads } }) => ({
      groupId: this.group.id,
      instanceId,
      memberId: member?.id ?? '',
      state,
      ...(generation && { generation }),
      ...(leads && { leads }),
    }))
  }

  snapshot(): Snapshot | undefined {
    if (!this.active) return undefined
    const members = this.#slots().flatMap(({ seat, instanceId, member, inUse }) =>
      inUse && member?.confirmed ? { seat, instanceId, memberId: member.id } : [],
    )
    return { command: { ...this.#command, seat: this.group.seat }, members }
  }

  #slots(): Slot[] {
    return [...this.group.former, ...this.group.slots]
  }

  #exited(): boolean {
    const { slots } = this.group
    return (
      slots.length > 0 &&
      slots.every(({ state, lastLink }) => state === 'Left' || (lastLink?.hungUp && this.#pod.appGone))
    )
  }

  /** A spare with more consumers than the seat has members keeps the rest parked, since each would rebalance. */
  #mayTake(instanceId: string, occupied: boolean): boolean {
    const leaving = [...this.group.former].some((slot) => slot.instanceId === instanceId && slot.inUse)
    const free = !leaving && (this.#command.free?.includes(instanceId) ?? true)
    return free && (occupied || this.group.seat === this.#pod.instanceId)
  }

  #moveTo(seat: string | null): void {
    if (seat === this.group.seat) return
    const left = this.group.moveTo(seat)
    if (left.length > 0) this.#vacated = left
    for (const slot of left) {
      this.#departures.set(slot, new Departure(slot, this.group, this.#fetches, () => this.#freed(slot)))
      if (slot.state === 'Left') this.#end(slot)
    }
  }

  #freed(slot: Slot): void {
    const [departure, link] = [this.#departures.get(slot), slot.lastLink]
    this.changes.fire()
    if (!departure) return
    if (link && departure.stage === 'Idle') this.parking.park(link, { assignors: [], armed: false })
    const forget = (): unknown => this.#pod.after(reconnectMs, () => this.#end(slot))
    if (link) link.onClose(forget)
    else forget()
  }

  #end(slot: Slot): void {
    const departure = this.#departures.get(slot)
    this.#departures.delete(slot)
    this.group.former.delete(slot)
    departure?.end()
  }

  #listen(): void {
    const { role, epoch } = this.#command
    this.#silence?.cancel()
    if (!this.active) return
    this.#silence = this.changes.alarm(role === 'Spare' && epoch === 0 ? firstSilenceMs : silenceMs, this.#pod.after)
  }
}
