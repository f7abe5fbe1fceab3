import type { Cluster } from '../kafka/cluster-api.ts'
import { basesOf } from '../seats/model/identity.ts'

/** Groups are listed each minute after a pod has started, and otherwise each hour. Each is described once an hour. */
const listMs = { busy: 60_000, resting: 3_600_000 }
const describeMs = 3_600_000

/** Which of a Kafka cluster's groups each instance id is used in. It only feeds a warning, so nothing waits for it. */
export class Census {
  readonly #cluster: Pick<Cluster, 'staticMembers'>
  #groups = new Map<string, { ids: string[]; describedAt: number }>()
  #byBaseId?: Map<string, string[]>
  #listedAt = Number.NEGATIVE_INFINITY
  #startedAt = Number.NEGATIVE_INFINITY

  constructor(cluster: Pick<Cluster, 'staticMembers'>) {
    this.#cluster = cluster
  }

  /** An app joins all its groups as it starts, though not all at once. */
  groupsByBaseId(podIsStarting: boolean): ReadonlyMap<string, string[]> | undefined {
    const now = performance.now()
    if (podIsStarting) this.#startedAt = now
    const busy = this.#listedAt - this.#startedAt < listMs.busy
    if (now - this.#listedAt >= (busy ? listMs.busy : listMs.resting)) this.#take(now).catch(() => {})
    return this.#byBaseId
  }

  async #take(now: number): Promise<void> {
    this.#listedAt = now
    const fresh = new Map([...this.#groups].filter(([, { describedAt }]) => now - describedAt < describeMs))
    const found = await this.#cluster.staticMembers(new Map([...fresh].map(([group, { ids }]) => [group, ids])))
    this.#groups = new Map([...found].map(([group, ids]) => [group, fresh.get(group) ?? { ids, describedAt: now }]))
    this.#byBaseId = new Map()
    for (const [group, ids] of found)
      for (const base of new Set(ids.flatMap(basesOf)))
        this.#byBaseId.set(base, [...(this.#byBaseId.get(base) ?? []), group])
  }
}
