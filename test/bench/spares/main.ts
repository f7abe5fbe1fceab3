// A group with a spare through each event, on the lab with three brokers. EVENT and CLIENT narrow the run, each to the
// names that match it. AT_ONCE is how many clients' groups run side by side.
import { Scenario } from '../../e2e/harness/scenario.ts'
import { APPS, chosen, fewAtOnce, loadImages, startStockKafka } from '../apps.ts'
import { save, spread } from '../results.ts'
import { comeToRest, costOf, EVENTS } from './events.ts'

const PODS = 7
const KIP_848 = { protocol: 'Consumer', env: { KAFKA_GROUP_PROTOCOL: 'consumer' } }

const CLIENTS = {
  kafkajs: APPS.kafkajs,
  'Java, eager': { example: 'java' },
  'Java, cooperative': {
    example: 'java',
    env: { KAFKA_PARTITION_ASSIGNMENT_STRATEGY: 'org.apache.kafka.clients.consumer.CooperativeStickyAssignor' },
  },
  'Java, KIP-848': { example: 'java', ...KIP_848 },
  librdkafka: APPS.librdkafka,
  'librdkafka, KIP-848': { ...APPS.librdkafka, ...KIP_848 },
}

/** So that the examples keep their libraries' own timers. */
const UNREAD = { instanceId: 'UNREAD_ID', sessionTimeout: 'UNREAD_TIMEOUT', heartbeatInterval: 'UNREAD_HEARTBEAT' }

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
      image,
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

const clients = chosen(CLIENTS, process.env.CLIENT)
await loadImages(clients.map((client) => CLIENTS[client]))
const kafka = await startStockKafka(3)
try {
  await fewAtOnce(clients, 1, (client) => measure(client, kafka))
  console.table(rows)
} finally {
  await kafka.stop()
}
