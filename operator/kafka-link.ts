import { connect } from '../kafka/cluster.ts'
import type { Cluster, DescribedGroup, TimeoutBounds } from '../kafka/cluster-api.ts'
import type { GroupView } from '../reconciler/ports.ts'
import { problemOf } from '../reconciler/problem.ts'
import type { Connection } from '../seats/model/connection.ts'
import { basesOf } from '../seats/model/identity.ts'
import { topicsOf } from '../seats/model/partitions.ts'
import type { Resource } from '../seats/model/resource.ts'
import type { Observation, Problem } from '../seats/model/world.ts'
import { ReadCache } from './read-cache.ts'

const maxAgeMs = { clusterId: 60_000, bounds: 300_000, busyCensus: 20_000, census: 600_000 }
/** A cluster's id and bounds hardly ever change, so an old answer is better than none. */
const fallbackMs = 3_600_000
/** A link that nobody has used for this long, as after a Secret was rotated, is closed. */
const idleMs = 60_000

/** One Kafka cluster under one set of credentials, shared by all the groups that use them. */
export class Link {
  readonly cluster: Cluster
  usedAt = performance.now()
  readonly #ids = new ReadCache<string>({ fallbackMs })
  readonly #bounds = new ReadCache<TimeoutBounds | undefined>({ fallbackMs })
  #joinedAt = performance.now()
  #census: { at: number; groupsByBaseId?: Map<string, string[]> } = { at: Number.NEGATIVE_INFINITY }

  constructor(cluster: Cluster) {
    this.cluster = cluster
  }

  /** Observes a group and changes nothing in it. */
  async observe({ spec, status }: Resource): Promise<GroupView> {
    const { cluster } = this
    const [group, generation] = await this.#describe(spec.groupId, status?.group?.generation)
    const topics = topicsOf(group.members)
    let problem: Problem | undefined
    // Seats can still be kept and released without these answers.
    const setAside = (error: unknown): undefined => {
      problem = problemOf(error)
    }
    const [clusterId, bounds, partitionCounts = {}, groupTimeoutMs] = await Promise.all([
      this.#ids.get('', maxAgeMs.clusterId, () => cluster.clusterId()),
      this.#bounds
        .get(spec.protocol, maxAgeMs.bounds, () => cluster.timeoutBounds(spec.protocol))
        .catch((error) => {
          setAside(error)
          // The broker may refuse any other timeout, so the present one stays until its bounds are known.
          return status && { minMs: status.sessionTimeoutMs, maxMs: status.sessionTimeoutMs }
        }),
      topics.length > 0 ? cluster.partitionCounts(topics).catch(setAside) : {},
      spec.protocol === 'Consumer' ? cluster.groupTimeout(spec.groupId).catch(setAside) : undefined,
    ])
    // An app joins all its groups as it starts.
    if (status?.seats.some(({ restart, state }) => restart || state === 'Starting')) this.#joinedAt = performance.now()
    const groupsByBaseId = spec.mode === 'Env' ? this.#groupsByBaseId() : undefined
    return {
      kafka: { ...group, clusterId, generation, bounds, partitionCounts, groupTimeoutMs, groupsByBaseId },
      problem,
      client: cluster,
    }
  }

  async #describe(groupId: string, known: number | undefined): Promise<[DescribedGroup, Observation['generation']]> {
    const group = await this.cluster.describe(groupId)
    const [member] = group.members
    if (group.protocol !== 'Classic' || group.state !== 'Stable' || !member) return [group, group.epoch ?? 'unknown']
    const hinted = Math.max(0, ...group.members.map(({ generationHint = 0 }) => generationHint))
    const generation = await this.cluster.generation(groupId, member, known ?? hinted)
    if (typeof generation !== 'number' || generation === known) return [group, generation]
    // The description may be from before the rebalance that it is to explain.
    const fresh = await this.cluster.describe(groupId)
    return [fresh, fresh.epoch ?? generation]
  }

  /** Listing every group is slow and only feeds a warning, so no pass waits for it or fails with it. */
  #groupsByBaseId(): Map<string, string[]> | undefined {
    const busy = this.#census.at - this.#joinedAt < maxAgeMs.busyCensus * 2
    if (performance.now() - this.#census.at >= (busy ? maxAgeMs.busyCensus : maxAgeMs.census)) {
      this.#census.at = performance.now()
      this.cluster.staticMembers().then(
        (groups) => {
          this.#census.groupsByBaseId = byBaseId(groups)
        },
        () => {},
      )
    }
    return this.#census.groupsByBaseId
  }
}

function byBaseId(groups: Record<string, string[]>): Map<string, string[]> {
  const index = new Map<string, string[]>()
  for (const [group, ids] of Object.entries(groups))
    for (const base of new Set(ids.flatMap(basesOf))) index.set(base, [...(index.get(base) ?? []), group])
  return index
}

export class Links {
  readonly #links = new Map<string, Link>()
  readonly #sweeper = setInterval(() => this.#closeUnusedSince(performance.now() - idleMs), idleMs)

  to({ bootstrapServers, tls, sasl }: Connection): Link {
    const settings = {
      bootstrapServers,
      sasl,
      tls: tls && { ca: tls.ca?.text, cert: tls.cert?.text, key: tls.key?.text },
    }
    const key = JSON.stringify(settings)
    const link = this.#links.get(key) ?? new Link(connect(settings))
    this.#links.set(key, link)
    link.usedAt = performance.now()
    return link
  }

  /** Fails every call under way, so that a deposed leader sends nothing more. */
  close(): void {
    clearInterval(this.#sweeper)
    this.#closeUnusedSince(Number.POSITIVE_INFINITY)
  }

  #closeUnusedSince(time: number): void {
    for (const [key, link] of this.#links) {
      if (link.usedAt >= time) continue
      this.#links.delete(key)
      void link.cluster.close()
    }
  }
}
