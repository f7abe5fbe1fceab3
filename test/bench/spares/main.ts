// A group with a spare through each event, on the lab with three brokers. EVENT and CLIENT narrow the run, each to the
// names that match it. AT_ONCE is how many clients' groups run side by side.
import { execa } from 'execa'
import { Scenario } from '../../e2e/harness/scenario.ts'
import { startKafka } from '../../lab/kafka/index.ts'
import { inLab, ROOT } from '../../lab/places.ts'
import { save, spread } from '../results.ts'
import { comeToRest, costOf, EVENTS } from './events.ts'

const PODS = 7
const KIP_848 = { protocol: 'Consumer', env: { KAFKA_GROUP_PROTOCOL: 'consumer' } }
const LIBRDKAFKA = { example: 'java', image: 'localhost/librdkafka-consumer:lab' }

const CLIENTS = {
  kafkajs: { example: 'kafkajs', env: { KAFKA_FETCH_MAX_WAIT_MS: 5000 } },
  'Java, eager': { example: 'java' },
  'Java, cooperative': {
    example: 'java',
    env: { KAFKA_PARTITION_ASSIGNMENT_STRATEGY: 'org.apache.kafka.clients.consumer.CooperativeStickyAssignor' },
  },
  'Java, KIP-848': { example: 'java', ...KIP_848 },
  librdkafka: LIBRDKAFKA,
  'librdkafka, KIP-848': { ...LIBRDKAFKA, ...KIP_848 },
}

/** So that the examples keep their libraries' own timers. */
const UNREAD = { instanceId: 'UNREAD_ID', sessionTimeout: 'UNREAD_TIMEOUT', heartbeatInterval: 'UNREAD_HEARTBEAT' }

const chosen = (all: object, wanted = '') => Object.keys(all).filter((name) => name.match(wanted))
const rows: object[] = []

async function measure(client: string, kafka) {
  const { example, image, protocol, env } = CLIENTS[client]
  const scenario = await Scenario.open('spares', { kafka })
  scenario.intervalMs = 100
  try {
    const app = await scenario.deploy(example, {
      replicas: PODS,
      spec: { mode: 'Proxy', spares: 1, protocol, env: UNREAD, kafka: { bootstrapServers: kafka.servers() } },
      env: { ...env, KAFKA_BOOTSTRAP_SERVERS: kafka.bootstrap },
      edit: ({ statefulSet }) => image && Object.assign(statefulSet.spec.template.spec.containers[0], { image }),
    })
    const traffic = await scenario.produce()
    await comeToRest(scenario, app)
    await traffic.audit()
    for (const event of chosen(EVENTS, process.env.EVENT)) {
      const { gapsMs, ...cost } = await costOf(scenario, app, traffic, EVENTS[event]!)
      rows.push({ client, event, medianGapMs: gapsMs.length > 0 ? spread(gapsMs).median : undefined, ...cost })
      console.error(new Date().toISOString(), JSON.stringify(rows.at(-1)))
      save('spares', { rows })
    }
  } finally {
    await scenario.close()
  }
}

const waiting = chosen(CLIENTS, process.env.CLIENT)
if (waiting.some((client) => CLIENTS[client].image))
  await execa({ cwd: ROOT })`${inLab('outside')} node --import tsx test/lab/main.ts image librdkafka`
const kafka = await startKafka({
  brokers: 3,
  host: process.env.LAB_ADDRESS,
  // Replication would take most of a small machine, and no broker fails here.
  config: {
    'default.replication.factor': 1,
    'offsets.topic.replication.factor': 1,
    'group.consumer.heartbeat.interval.ms': 5000,
  },
})
try {
  const work = async () => {
    while (waiting.length > 0) await measure(waiting.shift()!, kafka)
  }
  await Promise.all(Array.from({ length: Number(process.env.AT_ONCE ?? 1) }, work))
  console.table(rows)
} finally {
  await kafka.stop()
}
