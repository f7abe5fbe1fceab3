import { setTimeout as sleep } from 'node:timers/promises'
import { type Report, topic } from './consumer.ts'
import { type Environment, type Keeper, podName } from './keeper.ts'
import type { Child } from './processes.ts'

/** Stands for the time that Kubernetes takes to replace a pod. */
export const podStartMs = 2000

export interface Figures {
  rebalances: number
  /** Times that a running consumer had to stop and rejoin. */
  interruptions: number
  /** Times that a partition went to another seat. */
  moves: number
  /** The longest time from producing a record to processing it. */
  longestWaitMs: number
  durationMs: number
}

interface LocalPod {
  containers: Child[]
  partitions: number[]
}

/** One consumer group, whose pods are local processes. */
export class Side {
  readonly groupId: string
  readonly records = new Set<string>()
  duplicates = 0
  readonly keeper?: Keeper
  readonly #environment: Environment
  readonly #pods = new Map<number, LocalPod>()
  readonly #owners = new Map<number, number>()
  #tally = { interruptions: 0, moves: 0, longestWaitMs: 0 }
  #since = 0
  #seats = 0

  constructor(groupId: string, keeper: Keeper | undefined, environment: Environment) {
    this.groupId = groupId
    this.keeper = keeper
    this.#environment = environment
  }

  async start(replicas: number): Promise<void> {
    this.#seats = replicas - (this.keeper?.spares ?? 0)
    this.keeper?.objects.scale(replicas)
    await this.keeper?.operator.start()
    await Promise.all(Array.from({ length: replicas }, (_, ordinal) => this.#create(ordinal)))
    await this.#settle()
  }

  async restart(ordinal: number): Promise<void> {
    await this.#delete(ordinal)
    await this.#create(ordinal, sleep(podStartMs))
    await this.#settle()
  }

  async scaleDown(): Promise<void> {
    const last = this.#pods.size - 1
    this.#seats--
    this.keeper?.objects.scale(last)
    await this.#delete(last)
    await this.#settle()
  }

  async measure(work: () => Promise<void>): Promise<Figures> {
    const rebalances = this.#environment.rebalances(this.groupId)
    this.#tally = { interruptions: 0, moves: 0, longestWaitMs: 0 }
    this.#since = Date.now()
    await work()
    const durationMs = Date.now() - this.#since
    // The records that waited longest are processed just after the last assignment.
    await sleep(1000)
    return { ...this.#tally, durationMs, rebalances: this.#environment.rebalances(this.groupId) - rebalances }
  }

  /** As in a pod, the sidecar starts before the app. */
  async #create(ordinal: number, podStarted?: Promise<void>): Promise<void> {
    const { processes, brokerPort } = this.#environment
    const name = podName(ordinal)
    const sidecar = await this.keeper?.startSidecar(ordinal)
    await podStarted
    const pod: LocalPod = { containers: sidecar ? [sidecar] : [], partitions: [] }
    let joins = 0
    const app = processes.start<Report>(
      ['demo', 'consumer', String(sidecar?.port ?? brokerPort), this.groupId, name],
      (report) => {
        if (report.event === 'processed') return this.#count(report)
        pod.partitions = report.event === 'assigned' ? report.partitions : []
        if (pod.partitions.length === 0 || ordinal >= this.#seats) return
        if (joins++ > 0) this.#tally.interruptions++
        this.#hand(pod.partitions, ordinal)
      },
    )
    pod.containers.push(app)
    this.#pods.set(ordinal, pod)
    this.keeper?.objects.setApp(ordinal, 'running')
  }

  async #delete(ordinal: number): Promise<void> {
    await this.keeper?.markDeleted(ordinal)
    // A sidecar that is told to stop serves the app until that has gone.
    await Promise.all(this.#pods.get(ordinal)?.containers.map((container) => container.stop()) ?? [])
    this.#pods.delete(ordinal)
    this.keeper?.objects.removePod(ordinal)
  }

  #settle(): Promise<void> {
    return this.#environment.processes.until(`group "${this.groupId}" to share out its partitions`, () => {
      const shares = [...this.#pods].filter(([ordinal]) => ordinal < this.#seats).map(([, pod]) => pod.partitions)
      const owned = shares.flat()
      return (
        this.keeper?.atRest !== false &&
        shares.every((share) => share.length > 0) &&
        owned.length === topic.partitions &&
        new Set(owned).size === owned.length
      )
    })
  }

  #hand(partitions: number[], ordinal: number): void {
    for (const partition of partitions) {
      if (this.#owners.get(partition) !== ordinal) this.#tally.moves++
      this.#owners.set(partition, ordinal)
    }
  }

  #count({ partition, offset, producedAt }: Report & { event: 'processed' }): void {
    const record = `${partition}/${offset}`
    if (this.records.has(record)) this.duplicates++
    else if (producedAt >= this.#since)
      this.#tally.longestWaitMs = Math.max(this.#tally.longestWaitMs, Date.now() - producedAt)
    this.records.add(record)
  }
}
