import { idleTimer } from '../../coordinator/timers.ts'
import type { StatefulSet } from '../../seats/model/workload.ts'
import { Kubelet } from './kubelet.ts'
import type { Cluster, Template } from './template.ts'

export interface SetShape extends Pick<StatefulSet, 'name' | 'start' | 'replicas' | 'ordered' | 'partition'> {
  maxUnavailable: number
  minReadyMs: number
}

export interface SetSpec extends SetShape {
  template: Template
  deleted?: boolean
}

/** Kubernetes' StatefulSet controller, for one StatefulSet. */
export class SetController {
  spec: SetSpec
  readonly pods = new Map<number, Kubelet>()
  /** Every wanted pod is up to date and available, and no other is left. */
  settled = false
  readonly #cluster: Cluster
  readonly #due = idleTimer()
  /** The template of the pods that a staged rollout holds back. */
  readonly #staged: Template
  readonly #revisions: Template[] = []
  #rolling = false

  constructor(cluster: Cluster, spec: SetSpec) {
    this.#cluster = cluster
    this.#staged = spec.template
    this.spec = spec
    this.edit({})
  }

  edit(change: Partial<SetSpec>): void {
    this.spec = { ...this.spec, ...change }
    this.#rolling = this.#outdated().length > 0
    this.#publish()
    this.#wake()
  }

  readonly #wake = (): void => {
    this.settled = false
    this.#cluster.clock.after(0, () => this.#sync(), this.#due)
  }

  #revisionOf(template: Template): string {
    if (!this.#revisions.includes(template)) this.#revisions.push(template)
    return `${this.spec.name}-r${this.#revisions.indexOf(template)}`
  }

  #publish(): void {
    const { name, start, replicas, ordered, partition, minReadyMs, template, deleted } = this.spec
    const observed = {
      deleting: false,
      rolling: this.#rolling,
      labelled: template.labelled,
      revision: this.#revisionOf(template),
    }
    const set = {
      name,
      start,
      replicas,
      ordered,
      partition,
      minReadyMs,
      containers: template.containers.map((each) => each.name),
      ...observed,
    }
    this.#cluster.api.put('statefulSets', name, deleted ? undefined : set)
  }

  #sync(): void {
    for (const [ordinal, { gone }] of this.pods) if (gone) this.pods.delete(ordinal)
    if (this.spec.deleted) {
      this.#delete([...this.pods.keys()])
      this.settled = this.pods.size === 0
      return
    }
    const { ordered, maxUnavailable } = this.spec
    const unavailable = this.#fill()
    if (ordered && unavailable.length > 0) return
    const surplus = this.#shrink()
    if (ordered && surplus) return
    const outdated = this.#outdated()
    // Without maxUnavailable, only the pods above the next one have to be available.
    const inTheWay = unavailable.filter((ordinal) => maxUnavailable > 1 || ordinal > (outdated[0] ?? 0))
    this.#delete(outdated.slice(0, Math.max(0, maxUnavailable - inTheWay.length)))
    if (outdated.length > 0 || unavailable.length > 0) return
    this.settled = !surplus
    if (this.#rolling) this.edit({})
  }

  /** Creates missing pods, and returns the ordinals that are not available. OrderedReady stops at the first. */
  #fill(): number[] {
    const { name: statefulSet, start, replicas, partition, ordered, template } = this.spec
    const unavailable: number[] = []
    for (let ordinal = start; ordinal < start + replicas && !(ordered && unavailable.length > 0); ordinal++) {
      const kubelet = this.pods.get(ordinal)
      if (kubelet && this.#isAvailable(kubelet)) continue
      unavailable.push(ordinal)
      if (kubelet) continue
      const own = ordinal < start + partition ? this.#staged : template
      this.pods.set(
        ordinal,
        new Kubelet(this.#cluster, { statefulSet, ordinal }, own, this.#revisionOf(own), this.#wake),
      )
    }
    return unavailable
  }

  #isAvailable({ pod, readySince }: Kubelet): boolean {
    if (!pod.ready || pod.deletedAt !== undefined) return false
    const { clock } = this.#cluster
    const waitMs = readySince + this.spec.minReadyMs - clock.now
    if (waitMs > 0) clock.after(waitMs, this.#wake)
    return waitMs <= 0
  }

  /** Deletes pods that are not wanted, from the top, and returns whether there are any. */
  #shrink(): boolean {
    const { start, replicas, ordered } = this.spec
    const surplus = this.#fromTheTop((ordinal) => ordinal < start || ordinal >= start + replicas)
    this.#delete(ordered ? surplus.slice(0, 1) : surplus)
    return surplus.length > 0
  }

  #outdated(): number[] {
    const { start, replicas, partition, template } = this.spec
    return this.#fromTheTop(
      (ordinal) =>
        this.pods.get(ordinal)?.template !== template && ordinal >= start + partition && ordinal < start + replicas,
    )
  }

  #fromTheTop(test: (ordinal: number) => boolean): number[] {
    const ordinals: number[] = []
    for (const ordinal of this.pods.keys()) if (test(ordinal)) ordinals.push(ordinal)
    return ordinals.sort((a, b) => b - a)
  }

  #delete(ordinals: number[]): void {
    for (const ordinal of ordinals) this.pods.get(ordinal)?.delete()
  }
}
