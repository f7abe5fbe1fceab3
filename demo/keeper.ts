import { randomUUID } from 'node:crypto'
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { isInUse } from '../seats/model/report.ts'
import { specSchema } from '../seats/model/resource.ts'
import { isSpareOrdinal } from '../seats/model/workload.ts'
import { Objects } from './objects.ts'
import { LocalOperator } from './operator.ts'
import type { Child, Processes } from './processes.ts'

const sessionTimeoutMs = 60_000

export interface Environment {
  processes: Processes
  brokerPort: number
  /** For the pods' tokens. */
  directory: string
  /** By the coordinator's own log. */
  rebalances(groupId: string): number
}

const setName = 'orders'
export const podName = (ordinal: number): string => `${setName}-${ordinal}`

/** Seatkeeper for one group: its operator, and the sidecar that admission would give each pod. */
export class Keeper {
  readonly objects: Objects
  readonly operator: LocalOperator
  readonly spares: number
  readonly #groupId: string
  readonly #environment: Environment

  constructor(groupId: string, spares: number, environment: Environment) {
    const kafka = { bootstrapServers: [`127.0.0.1:${environment.brokerPort}`] }
    const own = { groupId, statefulSets: [setName], mode: 'Proxy', instanceIdTemplate: '{pod}' }
    const spec = specSchema.parse({ ...own, kafka, spares })
    const resource = { name: groupId, namespace: 'demo', uid: groupId, generation: 1, createdAt: Date.now(), spec }
    this.objects = new Objects(setName, [resource])
    this.operator = new LocalOperator(this.objects, kafka, 'demo')
    this.#groupId = groupId
    this.spares = spares
    this.#environment = environment
  }

  /** Whether every pod is Ready and in its place. */
  get atRest(): boolean {
    const { pods, resources } = this.objects
    const states = resources[0]?.status?.seats.map(({ state }) => state) ?? []
    const inPlace = states.filter((state) => state === 'Seated' || state === 'Parked')
    return states.length === pods.size && inPlace.length === pods.size && [...pods.values()].every(({ ready }) => ready)
  }

  async startSidecar(ordinal: number): Promise<Child & { port: number }> {
    const { processes, brokerPort, directory } = this.#environment
    const { host, port, authorities } = this.operator.channel
    const [uid, instanceId] = [randomUUID(), podName(ordinal)]
    const role = isSpareOrdinal(this.objects.statefulSet, ordinal, this.spares) ? 'spare' : 'home'
    await writeFile(join(directory, uid), uid)
    this.objects.createPod(ordinal, { uid, instanceId, sessionTimeoutMs })
    return processes.listen([
      'sidecar',
      `--upstream=127.0.0.1:${brokerPort}`,
      '--listen=0',
      `--group=${this.#groupId}`,
      ...(this.spares > 0 ? [`--${role}-in=${this.#groupId}`] : []),
      `--instance-id=${instanceId}`,
      `--session-timeout-ms=${sessionTimeoutMs}`,
      `--operator=${host}:${port}`,
      `--operator-token=${join(directory, uid)}`,
      `--operator-ca=${authorities}`,
    ])
  }

  /** As the app's preStop hook does, this waits until the pod has let go of its seat. */
  async markDeleted(ordinal: number): Promise<void> {
    this.objects.markDeleted(ordinal)
    const hasLetGo = (): boolean => this.operator.reportOf(ordinal)?.slots.some(isInUse) === false
    if (this.spares > 0) await this.#environment.processes.until(`${podName(ordinal)} to let go`, hasLetGo)
  }
}
