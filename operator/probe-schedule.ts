import { LRUCache } from 'lru-cache'
import type { DescribedGroup } from '../kafka/cluster-api.ts'
import { digest } from '../seats/model/digest.ts'
import type { Status } from '../seats/model/status.ts'

const restingProbeMs = 60_000
/** A member that has just come back may ask for a rebalance that changes nothing that a description shows. */
const afterChangeMs = 30_000

interface Probed {
  members: string
  changedAt: number
  at: number
  generation: number
}

const membersOf = ({ members }: DescribedGroup): string =>
  digest(members.toSorted((a, b) => (a.memberId < b.memberId ? -1 : 1)))

/** A hold needs the present generation. */
const mayHold = (status: Status | undefined): boolean =>
  status?.seats.some(({ state }) => state === 'Held' || state === 'Restarting') ?? false

/**
 * Each probe counts as an error in the broker's metrics, so a group at rest gets one a minute. A rebalance that it
 * misses meanwhile is counted late, and not lost, since the count is a difference of generations.
 */
export class ProbeSchedule {
  readonly #groups = new LRUCache<string, Probed>({ ttl: 10 * restingProbeMs, ttlAutopurge: true })

  /** The last generation, if that will do. */
  reusable(groupId: string, group: DescribedGroup, status: Status | undefined): number | undefined {
    const last = this.#groups.get(groupId)
    const now = performance.now()
    if (!last || last.generation !== status?.group?.generation || status.group.state !== 'Stable' || mayHold(status))
      return undefined
    const atRest = now - last.changedAt >= afterChangeMs && last.members === membersOf(group)
    return atRest && now - last.at < restingProbeMs ? last.generation : undefined
  }

  found(groupId: string, group: DescribedGroup, generation: number): void {
    const [last, members, at] = [this.#groups.get(groupId), membersOf(group), performance.now()]
    const changedAt = last?.members === members && last.generation === generation ? last.changedAt : at
    this.#groups.set(groupId, { members, generation, at, changedAt })
  }
}
