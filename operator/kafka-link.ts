import { connect } from '../kafka/cluster.ts'
import type { Cluster, DescribedGroup, Destinations, NewTimeouts, TimeoutBounds } from '../kafka/cluster-api.ts'
import type { GroupView } from '../reconciler/ports.ts'
import { problemOf } from '../reconciler/problem.ts'
import { type Connection, settingsOf } from '../seats/model/connection.ts'
import { topicsOf } from '../seats/model/partitions.ts'
import type { Resource } from '../seats/model/resource.ts'
import type { Observation, Problem } from '../seats/model/world.ts'
import { Census } from './census.ts'
import { ProbeSchedule } from './probe-schedule.ts'
import { ReadCache } from './read-cache.ts'

/** A broker that may not be asked for its bounds logs a denial each time. */
const maxAgeMs = { clusterId: 60_000, settings: 300_000, refusal: 86_400_000 }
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
  readonly #newTimeouts = new ReadCache<NewTimeouts>({ fallbackMs })
  readonly #probes = new ProbeSchedule()
  readonly #census: Census
  #boundsRefusedAt = Number.NEGATIVE_INFINITY

  constructor(cluster: Cluster) {
    this.cluster = cluster
    this.#census = new Census(cluster)
  }

  /** Observes a group and changes nothing in it. `reported` gives the generations that its sidecars have seen. */
  async observe(resource: Resource, reported: () => number[] = () => []): Promise<GroupView> {
    const { cluster } = this
    const { spec, status } = resource
    const [group, generation] = await this.#describe(resource, reported)
    const topics = topicsOf(group.members)
    let problem: Problem | undefined
    // Seats can still be kept and released without these answers.
    const setAside = (error: unknown): undefined => {
      problem = problemOf(error)
    }
    const [clusterId, newTimeouts, bounds, partitionCounts, groupTimeoutMs] = await Promise.all([
      this.#ids.get('', maxAgeMs.clusterId, () => cluster.clusterId()),
      this.#newTimeouts.get('', maxAgeMs.settings, () => cluster.newTimeouts()).catch(setAside),
      this.#boundsOf(spec.protocol).catch((error) => {
        setAside(error)
        // The broker may refuse any other timeout, so the present one stays until its bounds are known.
        return status && { minMs: status.sessionTimeoutMs, maxMs: status.sessionTimeoutMs }
      }),
      topics.length > 0 ? cluster.partitionCounts(topics).catch(setAside) : {},
      spec.protocol === 'Consumer' ? cluster.groupTimeout(spec.groupId).catch(setAside) : undefined,
    ])
    const starting = status?.seats.some(({ state }) => ['Starting', 'Restarting', 'Held'].includes(state)) ?? true
    const groupsByBaseId = spec.mode === 'Env' ? this.#census.groupsByBaseId(starting) : undefined
    return {
      kafka: { ...group, clusterId, generation, newTimeouts, bounds, partitionCounts, groupTimeoutMs, groupsByBaseId },
      problem,
      client: cluster,
    }
  }

  #boundsOf(protocol: Resource['spec']['protocol']): Promise<TimeoutBounds | undefined> {
    return this.#bounds.get(protocol, maxAgeMs.settings, async () => {
      if (performance.now() - this.#boundsRefusedAt < maxAgeMs.refusal) return undefined
      return this.cluster.timeoutBounds(protocol, () => {
        this.#boundsRefusedAt = performance.now()
      })
    })
  }

  async #describe(
    { spec: { groupId }, status }: Resource,
    reported: () => number[],
  ): Promise<[DescribedGroup, Observation['generation']]> {
    const group = await this.cluster.describe(groupId)
    const [member] = group.members
    if (group.protocol !== 'Classic' || group.state !== 'Stable' || !member) return [group, group.epoch ?? 'unknown']
    const recent = this.#probes.reusable(groupId, group, status)
    if (recent !== undefined) return [group, recent]
    const known = status?.group?.generation
    const hinted = group.members.map(({ generationHint = 0 }) => generationHint)
    const starts = [known ?? [], Math.max(0, ...reported()) || [], Math.max(0, ...hinted)].flat()
    const generation = await this.cluster.generation(groupId, member, ...starts)
    if (typeof generation !== 'number') return [group, generation]
    this.#probes.found(groupId, group, generation)
    if (generation === known) return [group, generation]
    // The description may be from before the rebalance that it is to explain.
    const fresh = await this.cluster.describe(groupId)
    return [fresh, fresh.epoch ?? generation]
  }
}

export class Links {
  readonly #links = new Map<string, Link>()
  readonly #sweeper = setInterval(() => this.#closeUnusedSince(performance.now() - idleMs), idleMs)
  readonly #destinations?: Destinations

  constructor(destinations?: Destinations) {
    this.#destinations = destinations
  }

  to(connection: Connection): Link {
    const settings = { ...settingsOf(connection), destinations: this.#destinations }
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
