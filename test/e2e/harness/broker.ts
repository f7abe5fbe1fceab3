import { readFileSync } from 'node:fs'
import { connect } from '../../../kafka/cluster.ts'
import type { Kafka } from '../../lab/kafka/index.ts'

/** The bundled coordinator writes JSON; Kafka starts each line with the local time. */
const timeOf = (line: string): number =>
  line.startsWith('{') ? JSON.parse(line).time : Date.parse(line.slice(1, 24).replace(' ', 'T').replace(',', '.'))

/** The broker's log lines that name a group, with the time at which it wrote them. */
function brokerLog(kafka: Kafka, groupId: string) {
  const naming = new RegExp(`[ ="]${groupId.replaceAll('.', '\\.')}[\\] ,.:"]`)
  return readFileSync(kafka.logFile, 'utf8')
    .split('\n')
    .filter((text) => text.includes(groupId) && naming.test(text))
    .map((text) => ({ at: timeOf(text), text }))
}

/** One group, as the broker tells of it. */
export class Group {
  id: string
  #kafka: Kafka
  #cluster

  constructor(kafka: Kafka, id: string, signal: AbortSignal) {
    this.id = id
    this.#kafka = kafka
    this.#cluster = (kafka as any).connect?.() ?? connect({ bootstrapServers: kafka.servers() })
    signal.addEventListener('abort', () => this.#cluster.close())
  }

  describe() {
    return this.#cluster.describe(this.id)
  }

  /** Sorted. Dynamic members are left out. */
  async instanceIds() {
    return (await this.describe()).members.flatMap((member) => member.instanceId ?? []).sort()
  }

  /** The partitions of each client id. The examples use the pod's name as theirs. */
  async owners() {
    const owners: Record<string, string[]> = {}
    for (const { clientId, assignment } of (await this.describe()).members) {
      const partitions = Object.entries(assignment).flatMap(([topic, all]) => all.map((one) => `${topic}:${one}`))
      owners[clientId] = [...(owners[clientId] ?? []), ...partitions].sort()
    }
    return owners
  }

  /** The session timeout in force for a KIP-848 group. */
  timeoutMs() {
    return this.#cluster.groupTimeout(this.id)
  }

  /** From the broker's own log. */
  rebalances() {
    return this.#kafka.rebalances(this.id)
  }

  /** The instance id, or else the client id, of the member that last handed out the assignment. */
  leader() {
    return this.#mentions(/Assignment received from leader (\S+)-[-0-9a-f]{36} /).at(-1)?.id
  }

  /** Each member that a LeaveGroup took out, by instance id or else client id, at the broker's time. */
  removals() {
    return this.#mentions(/(\S+)-[-0-9a-f]{36} has left group /)
  }

  #mentions(pattern: RegExp) {
    return this.log().flatMap(({ at, text }) => (pattern.test(text) ? { at, id: pattern.exec(text)![1]! } : []))
  }

  log() {
    return brokerLog(this.#kafka, this.id)
  }
}
