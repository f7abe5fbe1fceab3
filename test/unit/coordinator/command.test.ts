import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { execaNode } from 'execa'
import kafkajs from 'kafkajs'
import { expect, onTestFinished, test } from 'vitest'
import { metadata } from '../../../protocol/apis/index.ts'
import { Connection } from '../../conformance/connection.ts'
import { cli } from '../../support/cli.ts'

async function start(...args: string[]) {
  const child = execaNode(cli, ['coordinator', '--port=0', ...args], { reject: false })
  onTestFinished(() => void child.kill())
  const lines = createInterface({ input: child.stdout })
  const log: any[] = []
  lines.on('line', (line) => log.push(JSON.parse(line)))
  await once(lines, 'line')
  const { port } = log[0]
  const kafka = new kafkajs.Kafka({ brokers: [`127.0.0.1:${port}`], logLevel: kafkajs.logLevel.NOTHING })
  return { child, log, port, kafka }
}

test('kafkajs produces, consumes, commits and describes, and every transition is logged with its cause', async () => {
  const { child, log, kafka } = await start('--topic=orders:3', '--config=group.initial.rebalance.delay.ms=0')
  const [producer, consumer, admin] = [
    kafka.producer(),
    kafka.consumer({ groupId: 'g', maxWaitTimeInMs: 100 }),
    kafka.admin(),
  ]
  await Promise.all([producer.connect(), admin.connect()])
  const messages = [0, 1, 2].map((partition) => ({ partition, value: `v${partition}` }))
  await producer.send({ topic: 'orders', messages, compression: kafkajs.CompressionTypes.GZIP })
  const values: string[] = []
  await consumer.subscribe({ topic: 'orders', fromBeginning: true })
  await consumer.run({ eachMessage: async ({ message }) => void values.push(String(message.value)) })

  const committed = async () => (await admin.fetchOffsets({ groupId: 'g' }))[0]?.partitions.map(({ offset }) => offset)
  await expect.poll(committed, { timeout: 60_000 }).toEqual(['1', '1', '1'])
  expect(values.sort()).toEqual(['v0', 'v1', 'v2'])
  expect((await admin.describeGroups(['g'])).groups).toMatchObject([{ state: 'Stable', members: [{}] }])

  await Promise.all([producer.disconnect(), consumer.disconnect(), admin.disconnect()])
  child.kill()
  expect((await child).exitCode).toBe(0)
  expect(log.slice(1).map(({ event, cause }) => `${event} ${cause}`)).toEqual([
    'member-added MemberJoined',
    'rebalance-started MemberJoined',
    'rebalanced MemberJoined',
    'assigned MemberJoined',
    'member-removed MemberLeft',
    'rebalance-started MemberLeft',
    'emptied MemberLeft',
  ])
})

test('clients are sent to the advertised address, and a port in use is refused', async () => {
  const { port } = await start('--advertise=kafka.invalid:9092')
  const { brokers } = await new Connection(`127.0.0.1:${port}`).send(metadata, 12, {})
  expect(brokers).toMatchObject([{ host: 'kafka.invalid', port: 9092 }])
  await expect(execaNode(cli, ['coordinator', `--port=${port}`])).rejects.toThrow('Choose another with --port')
})

test.concurrent.for([
  ['--topic=orders', 'NAME:PARTITIONS'],
  ['--topic=a/b:1', 'is no topic name'],
  ['--topic=orders:99999999999', '50000 partitions'],
  ['--host=0.0.0.0', 'Add --advertise'],
  ['--config=colour=1', 'The settings are'],
  ['--config=group.consumer.session.timeout.ms=5', 'must be at least 45000'],
])('%s is refused with its fix', async ([argument, fix], { expect }) => {
  const { exitCode, stderr } = await execaNode(cli, ['coordinator', '--port=0', argument!], { reject: false })
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining(fix!)])
})
