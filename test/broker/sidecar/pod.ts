import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import kafkajs, { type ConsumerConfig, type KafkaConfig } from 'kafkajs'
import type { TestContext } from 'vitest'
import { consumerGroupDescribe, describeGroups, findCoordinator } from '../../../protocol/apis/index.ts'
import { isKafkaSince, type Kafka } from '../../lab/kafka/index.ts'
import { cli } from '../../support/cli.ts'
import { WireClient } from '../../unit/sidecar/wire-client.ts'

export const portOf = (address: string) => Number(address.split(':')[1])

/** A group and a topic of the same name, with sidecars and consumers that end with the test. */
export async function scene({ onTestFinished, expect }: TestContext, kafka: Kafka, partitions = 4) {
  const name = `sidecar-${randomUUID()}`
  await kafka.createTopic(name, partitions)

  /** The built command line, as a process. */
  async function sidecar(instanceId: string, flags: string[] = [], upstream = kafka.servers()) {
    const args = ['--listen=0', '--http-port=0', `--group=${name}`, `--instance-id=${instanceId}`, ...flags]
    const child = spawn(process.execPath, [cli, 'sidecar', `--upstream=${upstream}`, ...args], {
      stdio: ['ignore', 'pipe', 'inherit'],
    })
    const exited = once(child, 'exit')
    onTestFinished(() => void child.kill('SIGKILL'))
    const logs: any[] = []
    const lines = createInterface(child.stdout).on('line', (line) => logs.push(JSON.parse(line)))
    await once(lines, 'line')
    const { port, httpPort } = logs[0]
    const get = async (path: string) => (await fetch(`http://127.0.0.1:${httpPort}${path}`)).text()
    const client = (config: Partial<KafkaConfig> = {}) =>
      new kafkajs.Kafka({
        brokers: [`127.0.0.1:${port}`],
        logLevel: kafkajs.logLevel.NOTHING,
        connectionTimeout: 30_000,
        retry: { retries: 30, initialRetryTime: 100, maxRetryTime: 1000 },
        ...config,
      })
    const said = () => logs.map(({ msg }) => msg).join('\n')
    return { child, exited, port, logs, said, get, client }
  }

  /** Resolves when it has joined. */
  async function consumer(client: kafkajs.Kafka, { topic = name, ...config }: Partial<ConsumerConfig> & any = {}) {
    const member = client.consumer({ groupId: name, maxWaitTimeInMs: 100, heartbeatInterval: 200, ...config })
    const seen = { values: [] as string[], joins: [] as any[], crashes: [] as any[] }
    member.on(member.events.GROUP_JOIN, ({ payload }) => seen.joins.push(payload))
    member.on(member.events.CRASH, ({ payload }) => seen.crashes.push(payload.error))
    onTestFinished(() => member.disconnect().catch(() => {}))
    await member.subscribe({ topic, fromBeginning: true })
    const run = () => member.run({ eachMessage: async ({ message }) => void seen.values.push(String(message.value)) })
    await run()
    await expect.poll(() => seen.joins.length).toBeGreaterThan(0)
    return { ...seen, member, run, assigned: () => seen.joins.at(-1).memberAssignment }
  }

  async function wire(port: number, clientId?: string) {
    const client = await WireClient.connect(port, clientId)
    onTestFinished(() => void client.close())
    return client
  }

  /** A connection to the group's coordinator: through a sidecar's port, or else direct. */
  async function coordinator(port = portOf(kafka.brokers.find(({ pid }) => pid)!.address)) {
    const bootstrap = await wire(port)
    const find = () => bootstrap.ask(findCoordinator, 2, { key: name })
    await expect.poll(async () => (await find()).errorCode).toBe(0)
    const found = await find()
    await bootstrap.close()
    return wire(found.port)
  }

  /** The broker's own word on the group, with no sidecar in between. */
  async function described() {
    const direct = await coordinator()
    const [classic] = (await direct.ask(describeGroups, 4, { groups: [name] })).groups
    const [modern] = isKafkaSince('4.0')
      ? (await direct.ask(consumerGroupDescribe, 0, { groupIds: [name] })).groups
      : [{ members: [] }]
    await direct.close()
    return { classic: classic!, modern: modern! }
  }

  async function instanceIds() {
    const { classic, modern } = await described()
    return [...classic.members.map((m) => m.groupInstanceId), ...modern.members.map((m) => m.instanceId)].sort()
  }

  async function send(values: string[], client = kafka.client()) {
    const producer = client.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner })
    await producer.connect()
    await producer.send({ topic: name, messages: values.map((value, i) => ({ value, partition: i % partitions })) })
    await producer.disconnect()
  }

  const rebalances = () => kafka.rebalances(name)
  return { name, sidecar, consumer, wire, coordinator, described, instanceIds, send, rebalances }
}

export const numbered = (prefix: string, count: number) => Array.from({ length: count }, (_, i) => `${prefix}${i}`)
