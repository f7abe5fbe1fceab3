// Where the SyncGroup probe cannot work, as on Redpanda and Kafka 2.4, a heartbeat still tells a wrong generation from
// the right one. The right one restarts the member's timer, so it is tried only for a member that is to be held anyway.
import { LRUCache } from 'lru-cache'
import { heartbeat } from '../protocol/apis/index.ts'
import { ErrorCode } from '../protocol/error-codes.ts'
import type { Brokers } from './brokers.ts'
import type { Beat, StaticMember } from './cluster-api.ts'
import type { Generations, Guess } from './generation.ts'
import { MAX_GENERATION } from './guesses.ts'
import { beatOf, hold } from './members.ts'

/** Holds beat each second. A search must not outlast its hold by much, since a find extends the session. */
const INTEREST_MS = 2500

export class HeartbeatProbe {
  readonly #brokers: Brokers
  readonly #generations: Generations
  readonly #groups = new LRUCache<string, { hints: number[]; found?: number }>({ ttl: 86_400_000, ttlAutopurge: true })

  constructor(brokers: Brokers, generations: Generations) {
    this.#brokers = brokers
    this.#generations = generations
  }

  /** Where the next search is to start, beside the last find. */
  hint(groupId: string, hints: number[]): void {
    this.#groups.set(groupId, Object.assign(this.#groups.get(groupId) ?? {}, { hints }))
  }

  async hold(groupId: string, member: StaticMember): Promise<Beat> {
    const group = this.#groups.get(groupId) ?? { hints: [] }
    this.#groups.set(groupId, group)
    const known = group.found === undefined ? [] : [group.found]
    let answer: Beat = 'searching'
    const guess: Guess = async (window) => {
      const result = await this.#guess(groupId, member, window)
      if (typeof result === 'number' || result === 'missed') return result
      answer = result
      return 'unknown'
    }
    if (group.found !== undefined) {
      const beat = await hold(this.#brokers, groupId, member, group.found)
      if (beat !== 'stale') return beat
    }
    const result = await this.#generations.find(groupId, [...known, ...group.hints], { guess, interestMs: INTEREST_MS })
    if (typeof result !== 'number') return result === 'exhausted' ? 'stale' : answer
    group.found = result
    return 'done'
  }

  #guess(groupId: string, member: StaticMember, window: number[]): Promise<number | 'missed' | Beat> {
    const identity = { groupId, memberId: member.memberId, groupInstanceId: member.instanceId }
    // A coordinator that is loading accepts any heartbeat, which the impossible generation shows.
    const requests = [MAX_GENERATION, ...window].map((generationId) => ({ ...identity, generationId }))
    return this.#brokers.coordinator(groupId, async (broker) => {
      const answers = await broker.sendAll(heartbeat, requests)
      const index = answers.findIndex(({ errorCode }) => errorCode !== ErrorCode.ILLEGAL_GENERATION)
      const answer = answers[index]
      if (!answer) return 'missed'
      const beat = beatOf(answer, groupId)
      return beat === 'done' ? (window[index - 1] ?? 'searching') : beat
    })
  }
}
