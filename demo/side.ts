import { setTimeout as sleep } from 'node:timers/promises'
import type { Cluster } from '../kafka/cluster-api.ts'
import { type Report, topic } from './consumer.ts'
import type { Child, Processes } from './processes.ts'

/** Stands for the time that Kubernetes takes to replace a pod. */
export const podStartMs = 2000

export interface Figures {
  rebalances: number
  /** Times that a running consumer had to stop and rejoin. */
  interruptions: number
  /** Times that a partition went to another pod. */
  moves: number
  /** The longest time from producing a record to processing it. */
  longestWaitMs: number
  durationMs: number
}

export interface Environment {
  processes: Processes
  brokerPort: number
  cluster: Cluster
  /** By the coordinator's own log. */
  rebalances(groupId: string): number
}

interface LocalPod {
  /** In the order in which they stop. */
  containers: Child[]
  partitions: number[]
}

/** One consumer group, whose pods are local processes. */
export class Side {
  readonly groupId: string
  readonly records = new Set<string>()
  duplicates = 0
  readonly #static: boolean
  readonly #environment: Environment
  readonly #pods = new Map<number, LocalPod>()
  readonly #owners = new Map<number, number>()
  #tally = { interruptions: 0, moves: 0, longestWaitMs: 0 }
  #since = 0

  constructor(withSeatkeeper: boolean, environment: Environment) {
    this.groupId = withSeatkeeper ? 'with' : 'without'
    this.#static = withSeatkeeper
    this.#environment = environment
  }

  async start(ordinals: number[]): Promise<void> {
    await Promise.all(ordinals.map((ordinal) => this.#create(ordinal)))
    await this.#settle()
  }

  async restart(ordinal: number): Promise<void> {
    await this.#delete(ordinal)
    await this.#create(ordinal, sleep(podStartMs))
    await this.#settle()
  }

  /** With Seatkeeper, makes the operator's request: it releases the seat once the process has stopped. */
  async retire(ordinal: number): Promise<void> {
    await this.#delete(ordinal)
    if (this.#static) {
      const { cluster } = this.#environment
      const instanceId = podName(ordinal)
      const seat = (await cluster.describe(this.groupId)).members.filter((member) => member.instanceId === instanceId)
      await cluster.remove(
        this.groupId,
        seat.map(({ memberId }) => ({ memberId, instanceId })),
        'ScaledDown',
      )
    }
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
    const flags = [
      `--upstream=127.0.0.1:${brokerPort}`,
      '--listen=0',
      `--group=${this.groupId}`,
      `--instance-id=${name}`,
    ]
    const sidecar = this.#static
      ? await processes.listen(['sidecar', ...flags, '--session-timeout-ms=60000'])
      : undefined
    await podStarted
    const pod: LocalPod = { containers: sidecar ? [sidecar] : [], partitions: [] }
    let joins = 0
    const app = processes.start<Report>(
      ['demo', 'consumer', String(sidecar?.port ?? brokerPort), this.groupId, name],
      (report) => {
        if (report.event === 'processed') return this.#count(report)
        pod.partitions = report.event === 'assigned' ? report.partitions : []
        if (report.event === 'assigned' && joins++ > 0) this.#tally.interruptions++
        this.#hand(pod.partitions, ordinal)
      },
    )
    pod.containers.unshift(app)
    this.#pods.set(ordinal, pod)
  }

  async #delete(ordinal: number): Promise<void> {
    for (const container of this.#pods.get(ordinal)?.containers ?? []) await container.stop()
    this.#pods.delete(ordinal)
  }

  #settle(): Promise<void> {
    return this.#environment.processes.until(`group "${this.groupId}" to share out its partitions`, () => {
      const shares = [...this.#pods.values()].map(({ partitions }) => partitions)
      const owned = shares.flat()
      return (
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

export const podName = (ordinal: number): string => `orders-${ordinal}`
