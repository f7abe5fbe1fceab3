// Which pod should hold each seat. The table "Who gets a seat" in docs/spares.md.

import { topicsDigest } from '../../channel/messages.ts'
import type { Observed } from '../model/context.ts'
import { setNameOf } from '../model/identity.ts'
import { type ParkedConsumer, type SlotReport, slotsIn } from '../model/report.ts'
import type { StatefulSet } from '../model/workload.ts'
import { isAbandoned } from '../observe/holders.ts'
import { ranIn } from '../observe/runs.ts'
import type { Seat } from '../observe/seats.ts'
import { homeSituationOf } from '../observe/situation.ts'
import { isCovering, isReturning, sparesWanted } from '../observe/spares.ts'

export interface Covers {
  /** For each seat that is not to be its own pod's: the spare, or null if nobody is to hold it. */
  holders: Map<Seat, Seat | null>
  /** The seats that a parked consumer is about to take, whose members are left alone meanwhile. */
  handingOver: Set<Seat>
  /** The StatefulSets that have no spare ready, and will in a moment. */
  awaitingSpare: Set<StatefulSet | undefined>
  /** Parked spares whose consumers are not like the seats'. */
  unfit: Seat[]
}

/** A process has started all its consumers, and one that has let go has parked, within this time. */
const settleMs = 15_000
/** After a crash, so that a pod which crashes as it starts does not get its seat back each time. */
const probationMs = 10_000
/** A parked consumer that has been given a free seat has joined within this time. */
const takeoverMs = 10_000

/** Kafka shows no topics during a rebalance, nor for a pattern. The sidecar checks again as it joins. */
function fits(parked: ParkedConsumer[], { members }: Seat, { kafka }: Observed): boolean {
  const speaks = ({ assignors }: ParkedConsumer): boolean =>
    kafka.protocol === 'Consumer' ? assignors.length === 0 : assignors.includes(kafka.assignor ?? assignors[0] ?? '')
  const left = parked.filter(speaks)
  return members.every(({ topics }) => {
    const wanted = topics.length > 0 ? topicsDigest(topics) : undefined
    const at = left.findIndex((each) => !wanted || !each.topics || each.topics === wanted)
    return at >= 0 && left.splice(at, 1).length > 0
  })
}

const parkedIn = ({ home }: Seat): ParkedConsumer[] => home.standby?.parked ?? []
const armedIn = (seat: Seat): ParkedConsumer[] => parkedIn(seat).filter(({ armed }) => armed)
const hasObeyed = ({ home, command }: Seat): boolean => (home.standby?.epoch ?? -1) >= (command?.epoch ?? 0)

/** The spares of one StatefulSet, as they are handed out in one reconcile. */
class Pool {
  readonly #world: Observed
  readonly #usable: Seat[]
  #free: Seat[]
  readonly #holds: Map<Seat, Seat[]>
  /** The spares that are to cover a seat after this reconcile. */
  readonly busy: Set<Seat | null>

  constructor(seats: Seat[], world: Observed) {
    this.#world = world
    this.busy = new Set(seats.filter(isCovering))
    const usable = ({ spare, home, members }: Seat): boolean =>
      spare && home.staying && !home.nodeLost && home.standby !== undefined && members.length === 0
    this.#usable = sparesWanted(world) > 0 && !world.resource.spec.suspend ? seats.filter(usable) : []
    this.#free = this.#usable.filter((spare) => !isCovering(spare) && hasObeyed(spare) && !spare.home.standby?.seat)
    const heldBy = ({ pod }: Seat): Seat[] =>
      seats.filter(({ members }) => members.some(({ join }) => ranIn(join.run, pod)))
    this.#holds = new Map(this.#usable.map((spare) => [spare, heldBy(spare)]))
  }

  /** A spare that is not armed takes seconds to join, which only a seat that is already unread can afford. */
  take(seat: Seat, urgent: boolean): Seat | undefined {
    const among = (consumersOf: typeof parkedIn): Seat | undefined =>
      this.#free.find((spare) => this.#mayTake(spare, seat) && fits(consumersOf(spare), seat, this.#world))
    const spare = among(armedIn) ?? (urgent ? among(parkedIn) : undefined)
    this.#free = this.#free.filter((each) => each !== spare)
    return spare
  }

  isReadyFor(seat: Seat): boolean {
    return this.#free.some((spare) => this.#mayTake(spare, seat) && fits(armedIn(spare), seat, this.#world))
  }

  /** Whether a spare that is not ready for the seat is handing back, starting its consumers or renewing its join. */
  expects(seat: Seat): boolean {
    return this.#usable.some((spare) => {
      if (this.busy.has(spare)) return false
      const handsBack = isCovering(spare) || this.#world.now - (spare.command?.since ?? 0) < settleMs
      return handsBack || this.#isSettling(spare) || fits(parkedIn(spare), seat, this.#world)
    })
  }

  unfitFor(seats: Seat[]): Seat[] {
    const settled = this.#free.filter((spare) => spare.parkedAt !== undefined && !this.#isSettling(spare))
    return settled.filter((spare) => seats.some((seat) => !fits(parkedIn(spare), seat, this.#world)))
  }

  #isSettling({ parkedAt }: Seat): boolean {
    return parkedAt !== undefined && this.#world.now - parkedAt < settleMs
  }

  /** A spare reports on its last seat alone, so it takes no other while a member there is still put down to it. */
  #mayTake(spare: Seat, seat: Seat): boolean {
    return this.#holds.get(spare)?.every((held) => held === seat) === true
  }
}

function mayBeCovered({ wantedBy, spare, members, instanceId, situation }: Seat): boolean {
  const own = members.every((member) => member.instanceId.startsWith(instanceId))
  const retired = ['Retired', 'Unmanaged'].includes(homeSituationOf(situation).is)
  return wantedBy !== undefined && !spare && members.length > 0 && own && !retired
}

/** Whether the seat's own pod should have it again. */
function isBack(seat: Seat, { now, kafka }: Observed): boolean {
  const { home, members, parkedAt = now, restart, coveredBy } = seat
  if (!home.staying) return false
  // It has heard nothing and taken its seat, or has never let go.
  if (home.standby ? hasObeyed(seat) && seat.command && home.standby.seat !== null : seat.joined) return true
  if (!coveredBy) return parkedIn(seat).length > 0 && members.every(isAbandoned)
  const armed = armedIn(seat).length
  const waitMs = armed < members.length ? settleMs : restart?.planned ? 0 : probationMs
  return armed > 0 && kafka.state === 'Stable' && now - parkedAt >= waitMs
}

const isWaitingAtHome = (seat: Seat): boolean => seat.home.staying && parkedIn(seat).length > 0

/** Whether the pod's report is ahead of what Kafka has shown of the seat. */
function isJoining({ pod }: Seat, seat: Seat, { reports, resource }: Observed): boolean {
  const isNew = ({ memberId, state }: SlotReport): boolean =>
    state === 'Connected' && !seat.members.some((member) => member.memberId === memberId)
  return slotsIn(reports.get(pod?.uid ?? ''), resource.spec.groupId, seat.instanceId).some(isNew)
}

/** A holder that is shutting down reads on for as long as a spare can be expected. */
function successorTo(holder: Seat, seat: Seat, pool: Pool, { kafka }: Observed): Seat | undefined {
  const { staying, nodeLost, standby } = holder.home
  if (seat.members.every(isAbandoned) || (standby?.exited && standby.seat === seat.instanceId))
    return pool.take(seat, true)
  if (staying || nodeLost || !standby) return holder
  const spare = kafka.state === 'Stable' ? pool.take(seat, false) : undefined
  // One that has been told to let go is not called back.
  const told = holder.command !== undefined && holder.command.seat === undefined
  return spare ?? (pool.expects(seat) && !told ? holder : undefined)
}

/** The table "Who gets a seat". With no answer the seat is its own pod's, unless that is shutting down. */
function holderFor(seat: Seat, cover: Seat | undefined, pool: Pool, world: Observed): Seat | undefined {
  if (!mayBeCovered(seat)) return undefined
  if (!cover) {
    const taken = seat.coveredBy || seat.members.some(({ holder }) => holder === 'Outsider')
    const returning = isReturning(seat) && isJoining(seat, seat, world)
    return taken || returning || isWaitingAtHome(seat) ? undefined : successorTo(seat, seat, pool, world)
  }
  const fenced = hasObeyed(cover) && cover.home.standby?.seat !== seat.instanceId
  if (fenced || isBack(seat, world)) return undefined
  if (cover.home.staying && !cover.home.standby?.exited) return cover
  return isWaitingAtHome(seat) ? undefined : successorTo(cover, seat, pool, world)
}

/** Whether the pod that is to hold the seat is on its way there. */
function isTaking(holder: Seat, seat: Seat, world: Observed): boolean {
  const { command, home, pod } = holder
  if (!home.standby || !seat.members.some(isAbandoned)) return false
  const told = (command?.seat ?? (command ? undefined : home.standby.seat)) === seat.instanceId
  if (told && world.now - (command?.since ?? 0) >= takeoverMs) return false
  return armedIn(holder).length > 0 || isJoining(holder, seat, world) || (holder !== seat && seat.coveredBy === pod)
}

function decideSet(seats: Seat[], covers: Covers, world: Observed): void {
  const pool = new Pool(seats, world)
  const covering = new Map(seats.filter(isCovering).map((spare) => [spare.command?.seat, spare]))
  // A seat that is unread already comes before one whose pod still reads.
  const isUnread = (seat: Seat): number => Number(seat.members.every(isAbandoned))
  const order = [...seats].sort(
    (a, b) => Number(covering.has(b.instanceId)) - Number(covering.has(a.instanceId)) || isUnread(b) - isUnread(a),
  )
  for (const seat of order) {
    const cover = covering.get(seat.instanceId)
    const holder = holderFor(seat, cover, pool, world) ?? (seat.home.staying || !seat.home.standby ? seat : null)
    if (cover && holder !== cover) pool.busy.delete(cover)
    if (holder !== seat) {
      covers.holders.set(seat, holder)
      pool.busy.add(holder)
    }
    if (holder && !seat.spare && isTaking(holder, seat, world)) covers.handingOver.add(seat)
  }
  const seated = seats.filter(mayBeCovered)
  const next = seated.at(-1)
  if (next && !pool.isReadyFor(next) && pool.expects(next)) covers.awaitingSpare.add(next.wantedBy)
  covers.unfit.push(...pool.unfitFor(seated))
}

/** A spare covers only seats of its own StatefulSet, since another may run other code. */
export function decideCovers(seats: Seat[], world: Observed): Covers {
  const covers: Covers = { holders: new Map(), handingOver: new Set(), awaitingSpare: new Set(), unfit: [] }
  if (!(sparesWanted(world) > 0) && !world.last?.commands) return covers
  const bySet = new Map<string, Seat[]>()
  for (const seat of seats) bySet.get(setNameOf(seat.name))?.push(seat) ?? bySet.set(setNameOf(seat.name), [seat])
  for (const ofSet of bySet.values()) decideSet(ofSet, covers, world)
  return covers
}
