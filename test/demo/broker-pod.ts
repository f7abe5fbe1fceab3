import { openSync } from 'node:fs'
import { connect } from 'node:net'
import { execa } from 'execa'
import kafkajs from 'kafkajs'
import { isReady } from '../e2e/harness/app.ts'
import { kube, ref } from '../e2e/harness/kube.ts'
import { forwardPort } from '../e2e/harness/port-forward.ts'
import { until } from '../e2e/harness/until.ts'
import { countRebalanceEvents } from '../lab/bundled-coordinator.ts'
import { IMAGES, MORE_IMAGES, tagOf } from '../lab/images/catalogue.ts'
import { countRebalances, JVM_FLAGS } from '../lab/kafka/index.ts'
import { LOG_FLAGS, labSettings } from '../lab/kafka/settings.ts'
import { inLab } from '../lab/places.ts'

export type BrokerKind = 'bundled' | 'kafka'

const PORT = 9092
const ADDRESS = `kafka.kafka.svc:${PORT}`
const POD = ref('Pod', 'kafka', 'kafka')

function apacheKafka() {
  const settings = Object.entries({
    ...labSettings(1),
    'node.id': 1,
    'process.roles': 'broker,controller',
    'log.dirs': '/data/log',
    'controller.quorum.voters': '1@127.0.0.1:9093',
    'controller.listener.names': 'CONTROLLER',
    listeners: `PLAINTEXT://:${PORT},CONTROLLER://127.0.0.1:9093`,
    'advertised.listeners': `PLAINTEXT://${ADDRESS}`,
  })
  const script = `echo "$SETTINGS" >/data/settings
    "$@" kafka.tools.StorageTool format -t seatkeeper-demo-kafkaA -c /data/settings && exec "$@" kafka.Kafka /data/settings`
  return {
    image: tagOf(MORE_IMAGES.kafka),
    command: [
      'bash',
      '-c',
      script,
      'kafka',
      'java',
      ...JVM_FLAGS,
      '-Xmx768m',
      '-Djava.io.tmpdir=/data',
      ...LOG_FLAGS,
      '-cp',
      '/kafka/*',
    ],
    env: [{ name: 'SETTINGS', value: settings.map((entry) => entry.join('=')).join('\n') }],
  }
}

const bundled = () => ({
  image: tagOf(IMAGES.seatkeeper),
  args: ['coordinator', '--host=0.0.0.0', `--advertise=${ADDRESS}`, '--config=group.initial.rebalance.delay.ms=0'],
})

/** A broker in the cluster, reached only through the API server, with as much of Kafka's interface as the demo uses. */
export class BrokerPod {
  logFile = inLab('broker.log')
  #kind: BrokerKind
  #port = 0

  constructor(kind: BrokerKind) {
    this.#kind = kind
  }

  async start(signal: AbortSignal) {
    const container = {
      name: 'broker',
      ...(this.#kind === 'kafka' ? apacheKafka() : bundled()),
      readinessProbe: { tcpSocket: { port: PORT }, periodSeconds: 1 },
      volumeMounts: [{ name: 'data', mountPath: '/data' }],
    }
    const labels = { app: 'kafka' }
    await kube.create(ref('Namespace', undefined, 'kafka'))
    await kube.create({ ...ref('Service', 'kafka', 'kafka'), spec: { selector: labels, ports: [{ port: PORT }] } })
    const spec = { containers: [container], volumes: [{ name: 'data', emptyDir: {} }], enableServiceLinks: false }
    await until('the broker to be created', () => kube.create({ ...POD, metadata: { ...POD.metadata, labels }, spec }))
    await until('the broker', async () => isReady(await kube.get(POD)))
    const stdout = openSync(this.logFile, 'w') as any
    execa({ stdout, cancelSignal: signal, reject: false })`kubectl logs --follow --namespace kafka kafka`
    this.#port = await forwardPort(POD, PORT, signal)
  }

  servers() {
    return [ADDRESS]
  }

  rebalances(groupId: string) {
    return (this.#kind === 'kafka' ? countRebalances : countRebalanceEvents)(this.logFile, groupId)
  }

  client(clientId = 'lab') {
    return new kafkajs.Kafka({
      clientId,
      brokers: this.servers(),
      connectionTimeout: 30_000,
      logLevel: kafkajs.logLevel.NOTHING,
      socketFactory: ({ onConnect }) => connect({ host: '127.0.0.1', port: this.#port, noDelay: true }, onConnect),
    })
  }

  async createTopic(topic: string, numPartitions: number) {
    const admin = this.client().admin()
    await admin.createTopics({ topics: [{ topic, numPartitions }], waitForLeaders: false })
    await until(`the leaders of ${topic}`, () => admin.fetchTopicOffsets(topic)).finally(() => admin.disconnect())
  }

  /** In place of our own client, which dials the addresses that a broker gives. */
  connect() {
    const admin = this.client().admin()
    return { describe: async (groupId) => (await admin.describeGroups([groupId])).groups[0], close: admin.disconnect }
  }
}
