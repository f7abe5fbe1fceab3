import { KafkaFailure } from '../kafka/cluster-api.ts'
import type { MemberIds } from '../seats/model/action.ts'
import type { Problem, World } from '../seats/model/world.ts'
import type { Plan } from '../seats/plan.ts'
import { haveSameObjects } from './equality.ts'
import type { GroupClient, Ports } from './ports.ts'
import { problemOf } from './problem.ts'

const beatMs = 1000
/** Holds expire this long after the group was last observed. */
export const holdExpiryMs = 30_000
/** A heartbeat that Kafka accepted longer ago than this no longer shows that the seat is held. */
const acceptedForMs = 3 * beatMs
const never = Number.NEGATIVE_INFINITY

interface Hold {
  member: MemberIds
  generation?: number
  endsAt: number
  acceptedAt: number
  /** Kafka has said that the member is gone or replaced, or that the group has moved on. */
  refused: boolean
}

/** The last world in which the group was observed, and the last plan made from it. */
interface Basis {
  world: World
  planned: Plan
  client: GroupClient
  expiresAt: number
}

/**
 * Heartbeats for the members that the plan holds, on a timer that waits for no call. While reconciles are stuck or cannot
 * observe the group, it plans the holds itself from the last observation and the watched pods. That is safe on old
 * news, because Kafka refuses a heartbeat whose member or generation has passed.
 */
export class Holds {
  /** Why the last heartbeat failed, if it did. */
  problem?: Problem
  readonly #key: string
  readonly #ports: Ports
  #holds = new Map<string, Hold>()
  #basis?: Basis
  /** Since when no reconcile has succeeded, if one has been tried. */
  #stalledSince?: number
  #cancelTick?: () => void
  #stopped = false

  constructor(key: string, ports: Ports) {
    this.#key = key
    this.#ports = ports
  }

  /** The member ids whose heartbeats Kafka is accepting. */
  accepted(): Set<string> {
    const since = this.#ports.clock.elapsed() - acceptedForMs
    const accepted = new Set<string>()
    for (const [memberId, hold] of this.#holds) if (!hold.refused && hold.acceptedAt > since) accepted.add(memberId)
    return accepted
  }

  reconcileBegan(): void {
    this.#stalledSince ??= this.#ports.clock.elapsed()
    this.#schedule()
  }

  reconcileSucceeded(): void {
    this.#stalledSince = undefined
    this.#schedule()
  }

  /** Holds what a plan made from a fresh observation holds, and nothing else. */
  follow(planned: Plan, world: World, client: GroupClient): void {
    if (this.#stopped) return
    this.#basis = { world, planned, client, expiresAt: this.#ports.clock.elapsed() + holdExpiryMs }
    for (const added of this.#adopt(planned)) this.#beat(added, this.#basis)
    this.#schedule()
  }

  stop(): void {
    this.#stopped = true
    this.#expire()
  }

  /** Returns the holds that are new. */
  #adopt({ hold: wanted }: Plan): Hold[] {
    if (!wanted || (wanted.members.length === 0 && this.#holds.size === 0)) return []
    const { generation, members } = wanted
    const now = this.#ports.clock.elapsed()
    const before = this.#holds
    const added: Hold[] = []
    this.#holds = new Map()
    for (const { forMs, ...member } of members) {
      let hold = before.get(member.memberId)
      if (!hold || hold.generation !== generation) {
        hold = { member, generation, endsAt: now, acceptedAt: never, refused: false }
        added.push(hold)
      }
      hold.endsAt = now + forMs
      this.#holds.set(member.memberId, hold)
    }
    if (members.length === 0) this.problem = undefined
    return added
  }

  #schedule(): void {
    if (this.#basis && (this.#holds.size > 0 || this.#stalledSince !== undefined)) {
      this.#cancelTick ??= this.#ports.clock.after(beatMs, this.#tick)
    } else {
      this.#cancelTick?.()
      this.#cancelTick = undefined
    }
  }

  readonly #tick = (): void => {
    const basis = this.#basis
    const now = this.#ports.clock.elapsed()
    this.#cancelTick = undefined
    if (!basis || now >= basis.expiresAt) {
      this.#expire()
      return
    }
    if (now - (this.#stalledSince ?? now) >= beatMs) this.#planAlone(basis)
    for (const hold of this.#holds.values()) this.#beat(hold, basis)
    this.#schedule()
  }

  #planAlone(basis: Basis): void {
    const { observe, plan, clock } = this.#ports
    const resource = { ...(observe.resource(this.#key) ?? basis.world.resource), status: basis.planned.status }
    const watched = observe.watched(resource)
    // An overloaded operator stalls all its groups at once, and planning those at rest would add to the load.
    const atRest = basis.planned.status.seats.every(({ state }) => state === 'Seated' || state === 'Parked')
    if (atRest && this.#holds.size === 0 && haveSameObjects(watched.pods, basis.world.pods)) return
    try {
      basis.planned = plan({ ...basis.world, ...watched, resource, now: clock.now() })
      this.#adopt(basis.planned)
    } catch {
      // The reconcile meets the same fault and reports it. Thrown from a timer, it would end the process.
    }
  }

  #beat(hold: Hold, { client, world }: Basis): void {
    const sentAt = this.#ports.clock.elapsed()
    if (hold.refused || sentAt >= hold.endsAt || !this.#ports.leads()) return
    client.heartbeat(world.resource.spec.groupId, hold.member, hold.generation).then(
      (answer) => {
        this.problem = undefined
        // More heartbeats for an absent member would stall a rebalance until its timeout.
        if (answer === 'done') hold.acceptedAt = Math.max(hold.acceptedAt, sentAt)
        else if (answer !== 'searching') hold.refused = true
      },
      (error) => {
        // A later heartbeat may have been accepted while this one waited.
        if (hold.acceptedAt > sentAt) return
        hold.acceptedAt = never
        if (error instanceof KafkaFailure && this.#holds.has(hold.member.memberId)) this.problem = problemOf(error)
      },
    )
  }

  #expire(): void {
    this.#basis = undefined
    this.problem = undefined
    this.#holds.clear()
    this.#schedule()
  }
}
