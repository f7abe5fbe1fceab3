import { randomBytes } from 'node:crypto'
import { mkdir, mkdtemp, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { execa } from 'execa'
import type { BrokerLayout } from './broker.ts'
import { isKafkaSince, JVM_FLAGS, KAFKA_VERSION, kafkaClasspath } from './jars.ts'
import { Kafka } from './kafka.ts'
import { freePort } from './ports.ts'
import { prepareSecurity, SCRAM_ARGUMENTS, SECURE_LISTENERS } from './security.ts'
import { LOG_FLAGS, labSettings } from './settings.ts'
import { startZooKeeper } from './zookeeper.ts'

export interface KafkaOptions {
  /** With three or more, any one may be down. With fewer, broker 1 is the only controller. */
  brokers?: number
  version?: string
  /** Adds the listeners and users of security.ts, the authorizer, and re-authentication every 5 s. */
  secure?: boolean
  /** An empty directory for data, settings and the log. By default a temporary one, removed by `stop()`. */
  dir?: string
  /** The address to listen on. */
  host?: string
  advertisedHost?: string
  /** Broker 1 takes this port for PLAINTEXT, the next for its controller, then one per secure listener. Broker 2 starts 10 higher. */
  port?: number
  /** A command that execs its arguments, such as `ip netns exec lab`. */
  wrapper?: string[]
  /** Leaves the brokers running when this process ends. */
  detached?: boolean
  config?: Record<string, string | number | boolean>
}

/** Starts Apache Kafka, from 3.5 on in KRaft mode, and resolves when every broker serves clients. */
export async function startKafka(options: KafkaOptions = {}) {
  const { brokers = 1, version = KAFKA_VERSION, secure = false, host = '127.0.0.1', wrapper = [] } = options
  const { advertisedHost = host } = options
  const classpath = await kafkaClasspath(version)
  const dir = resolve(options.dir ?? (await mkdtemp(join(tmpdir(), 'seatkeeper-kafka-'))))
  await mkdir(dir, { recursive: true })
  const logFile = join(dir, 'kafka.log')
  const java = ['java', ...JVM_FLAGS, '-Xms128m', '-Xmx768m', ...LOG_FLAGS, '-cp', `${classpath}:${dir}/tls`]
  // A leading dash would read as an option.
  const clusterId = Buffer.concat([Buffer.of(0x10), randomBytes(15)]).toString('base64url')

  const zooKeeper = isKafkaSince('3.5', version) ? undefined : await startZooKeeper(java, dir, secure)
  const protocols = { PLAINTEXT: 'PLAINTEXT', CONTROLLER: 'PLAINTEXT', ...(secure && SECURE_LISTENERS) }
  const nodes = await assignPorts(brokers, Object.keys(protocols), options.port)
  const voters = zooKeeper ? [] : nodes.slice(0, brokers >= 3 ? 3 : 1)
  const bindHost = (listener: string) => (listener === 'CONTROLLER' ? '127.0.0.1' : host)
  const shared = {
    ...labSettings(brokers),
    ...(secure && (await prepareSecurity(join(dir, 'tls'), [advertisedHost], classpath))),
    ...(zooKeeper?.settings ?? {
      'controller.quorum.voters': voters.map(({ id, ports }) => `${id}@127.0.0.1:${ports.CONTROLLER}`),
      'controller.listener.names': 'CONTROLLER',
    }),
    'inter.broker.listener.name': 'PLAINTEXT',
    'listener.security.protocol.map': Object.entries(protocols).map((entry) => entry.join(':')),
  }

  async function prepare(node: (typeof nodes)[number]): Promise<BrokerLayout> {
    const { id, ports } = node
    const clientPorts = Object.entries(ports).filter(([name]) => name !== 'CONTROLLER')
    const boundPorts = voters.includes(node) ? Object.entries(ports) : clientPorts
    const listeners = Object.fromEntries(clientPorts.map(([name, port]) => [name, `${advertisedHost}:${port}`]))
    const configFile = join(dir, `broker-${id}.properties`)
    const settings = Object.entries({
      ...shared,
      ...(zooKeeper
        ? { 'broker.id': id }
        : { 'node.id': id, 'process.roles': voters.includes(node) ? 'broker,controller' : 'broker' }),
      'log.dirs': join(dir, `data-${id}`),
      listeners: boundPorts.map(([name, port]) => `${name}://${bindHost(name)}:${port}`),
      'advertised.listeners': Object.entries(listeners).map((entry) => entry.join('://')),
      ...options.config,
    })
    await writeFile(configFile, settings.map(([name, value]) => `${name}=${value}\n`).join(''))
    const format = ['kafka.tools.StorageTool', 'format', '-t', clusterId, '-c', configFile]
    if (!zooKeeper) await execa('java', [...java.slice(1), ...format, ...(secure ? SCRAM_ARGUMENTS : [])])
    const command = [...wrapper, ...java, 'kafka.Kafka', configFile]
    const pidFile = join(dir, `broker-${id}.pid`)
    return { id, address: listeners.PLAINTEXT!, listeners, configFile, pidFile, logFile, command }
  }

  const layout = { clusterId: zooKeeper ? undefined : clusterId, logFile, temporary: !options.dir }
  await writeFile(
    join(dir, 'layout.json'),
    JSON.stringify({ ...layout, brokers: await Promise.all(nodes.map(prepare)) }),
  )
  const kafka = new Kafka(dir, zooKeeper?.stop)
  try {
    await Promise.all(kafka.brokers.map((broker) => broker.start({ detached: options.detached })))
  } catch (error) {
    await kafka.stop()
    throw error
  }
  return kafka
}

async function assignPorts(brokers: number, listeners: string[], first?: number) {
  const nodes = []
  for (let index = 0; index < brokers; index++) {
    const ports: Record<string, number> = {}
    for (const [offset, name] of listeners.entries()) {
      ports[name] = first === undefined ? await freePort() : first + 10 * index + offset
    }
    nodes.push({ id: index + 1, ports })
  }
  return nodes
}
