// What the members' heartbeats cost a broker, at the clients' default interval and at the injected one.
import { setTimeout as sleep } from 'node:timers/promises'
import { Brokers } from '../../kafka/brokers.ts'
import { heartbeatIntervalFor } from '../../seats/model/session-timeout.ts'
import { ScratchMember } from '../../verify/broker/scratch-member.ts'
import { startKafka } from '../lab/kafka/index.ts'
import { REPEATS, save, shown, spreads } from './results.ts'
import { cpuSecondsOf } from './sidecar/processes.ts'

const MEMBERS = 500
const SESSION_MS = 300_000
const WINDOW_MS = 15_000

const kafka = await startKafka({ config: { 'group.initial.rebalance.delay.ms': 0 } })
const connections: Brokers[] = []

/** Each has a group and a connection of its own. */
async function join(index: number) {
  const brokers = new Brokers({ bootstrapServers: kafka.servers() }, { requestMs: 60_000, callMs: 60_000 })
  connections.push(brokers)
  const member = new ScratchMember({ brokers, groupId: `group-${index}`, rebalanceTimeoutMs: 60_000 }, 'id', SESSION_MS)
  await member.enter()
  return member
}

async function millicores(members: ScratchMember[], intervalMs: number) {
  const [began, before] = [performance.now(), cpuSecondsOf(kafka.brokers[0]!.pid!)]
  const beat = async (member: ScratchMember, index: number) => {
    for (let dueMs = (index / members.length) * intervalMs; dueMs < WINDOW_MS; dueMs += intervalMs) {
      await sleep(Math.max(0, began + dueMs - performance.now()))
      const answer = await member.heartbeat()
      if (answer !== 'NONE') throw new Error(`A heartbeat was answered with ${answer}.`)
    }
  }
  await Promise.all([sleep(WINDOW_MS), ...members.map(beat)])
  return ((cpuSecondsOf(kafka.brokers[0]!.pid!) - before) / (performance.now() - began)) * 1e6
}

try {
  const members: ScratchMember[] = []
  for (let index = 0; index < MEMBERS; index++) members.push(await join(index))
  const injectedMs = heartbeatIntervalFor(SESSION_MS)
  // For the JVM's compiler.
  await millicores(members, injectedMs)
  const repeats = []
  while (repeats.length < REPEATS)
    repeats.push({
      'No heartbeats': await millicores([], injectedMs),
      'Every 3000 ms': await millicores(members, 3000),
      [`Every ${injectedMs} ms`]: await millicores(members, injectedMs),
    })
  const figures = spreads(repeats)
  save('heartbeats', { members: MEMBERS, millicores: figures })
  console.table(Object.entries(figures).map(([load, figure]) => ({ load, "Broker's millicores": shown(figure) })))
} finally {
  for (const brokers of connections) brokers.close()
  await kafka.stop()
}
