import { KafkaFailure } from '../kafka/cluster-api.ts'
import { type Action, membersOf, type ReleaseSeats, releasedPart } from '../seats/model/action.ts'
import type { Status } from '../seats/model/status.ts'
import type { Member, Observation, Problem, World } from '../seats/model/world.ts'
import { afterActions, type Outcome } from '../seats/report/outcome.ts'
import type { GroupClient, Ports } from './ports.ts'
import { problemOf } from './problem.ts'

export interface Performed {
  /** As much of each action as is known to have taken effect. */
  done: Action[]
  /** The first failure that was not Kafka's. */
  error?: unknown
}

/** A release that may have taken effect although no answer says so. */
interface Unanswered {
  release: ReleaseSeats
  at: number
  generation: Observation['generation'] | undefined
}

/** Carries out a plan's actions side by side. Holds have a timer of their own. */
export class Performer {
  /** Why Kafka refused one of the last actions, if it did. */
  problem?: Problem
  readonly #key: string
  readonly #ports: Ports
  #unanswered?: Unanswered

  constructor(key: string, ports: Ports) {
    this.#key = key
    this.#ports = ports
  }

  async perform(actions: Action[], world: World, client: GroupClient | undefined): Promise<Performed> {
    const performed: Performed = { done: [] }
    this.problem = undefined
    if (actions.length === 0) return performed
    for (const result of await Promise.allSettled(actions.map((action) => this.#performOne(action, world, client)))) {
      if (result.status === 'fulfilled') performed.done.push(...(result.value ? [result.value] : []))
      else if (result.reason instanceof KafkaFailure) this.problem ??= problemOf(result.reason)
      else performed.error ??= result.reason
    }
    return performed
  }

  /** Adds to the status what an unanswered release removed: its members that are gone, if the group has rebalanced. */
  recoverLostAnswers(status: Status | undefined, kafka: Observation | undefined): (Outcome & Performed) | undefined {
    if (!this.#unanswered || !status || !kafka) return undefined
    const { release, at, generation } = this.#unanswered
    this.#unanswered = undefined
    if (typeof generation === 'number' && kafka.generation === generation) return undefined
    // A KIP-848 client comes back with the member id that it had, in an epoch that a dead one would never reach.
    const isBack = ({ epoch }: Member): boolean => typeof generation === 'number' && (epoch ?? 0) > generation
    const present = new Set(kafka.members.filter((member) => !isBack(member)).map(({ memberId }) => memberId))
    const removed = releasedPart(
      release,
      membersOf(release).map(({ memberId }) => !present.has(memberId)),
    )
    return removed && { ...afterActions({ status, notices: [] }, [removed], at), done: [removed] }
  }

  async #performOne(action: Action, world: World, client: GroupClient | undefined): Promise<Action | undefined> {
    const { perform } = this.#ports
    const { groupId } = world.resource.spec
    if (action.type === 'openGate') return (await perform.openGate(this.#key, action)) ? action : undefined
    if (action.type === 'replace') return (await perform.replacePod(this.#key, action)) ? action : undefined
    if (!client) return undefined
    switch (action.type) {
      case 'release':
        return this.#release(action, world, client)
      case 'vacate':
        return this.#vacate(action, groupId, client)
      case 'removeDynamic': {
        const members = action.memberIds.map((memberId) => ({ memberId }))
        return (await client.remove(groupId, members, 'Seatkeeper: Adoption')).includes('done') ? action : undefined
      }
      case 'rebalance':
        return client.rebalance(groupId).then(() => action)
      case 'setGroupTimeout':
        return client.setGroupTimeout(groupId, action.ms).then(() => action)
    }
  }

  /** An id that was freed is recorded even if the request for another fails. */
  async #vacate(
    action: Extract<Action, { type: 'vacate' }>,
    groupId: string,
    client: GroupClient,
  ): Promise<Action | undefined> {
    const results = await Promise.allSettled(action.members.map((member) => client.vacate(groupId, member)))
    const failure = results.find((result) => result.status === 'rejected')
    const members = action.members.filter((_, index) => results[index]?.status === 'fulfilled')
    if (!results.some((result) => result.status === 'fulfilled' && result.value === 'done')) {
      if (failure) throw failure.reason
      return undefined
    }
    if (failure) this.problem ??= problemOf(failure.reason)
    return { ...action, members }
  }

  async #release(release: ReleaseSeats, { resource, kafka }: World, client: GroupClient): Promise<Action | undefined> {
    const reasons = [...new Set(release.seats.map(({ reason }) => reason))]
    const sent = { at: this.#ports.clock.now(), generation: kafka?.generation }
    try {
      const outcomes = await client.remove(
        resource.spec.groupId,
        membersOf(release),
        `Seatkeeper: ${reasons.join(', ')}`,
      )
      const answered = (wanted: string): ReleaseSeats | undefined =>
        releasedPart(
          release,
          outcomes.map((outcome) => outcome === wanted),
        )
      // The client repeats a request whose answer is lost, and then hears that the member is gone.
      const gone = answered('gone')
      this.#unanswered = gone && { release: gone, ...sent }
      return answered('done')
    } catch (error) {
      if (error instanceof KafkaFailure && error.reason === 'BrokerUnreachable') this.#unanswered = { release, ...sent }
      throw error
    }
  }
}
