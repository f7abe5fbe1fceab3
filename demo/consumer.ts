import kafkajs from 'kafkajs'

export const topic = { name: 'orders', partitions: 12 }

export type Report =
  | { event: 'assigned'; partitions: number[] }
  | { event: 'rebalancing' }
  | { event: 'processed'; partition: number; offset: string; producedAt: number }

export function client(port: number, clientId: string): kafkajs.Kafka {
  return new kafkajs.Kafka({
    clientId,
    brokers: [`127.0.0.1:${port}`],
    connectionTimeout: 10_000,
    logLevel: kafkajs.logLevel.NOTHING,
  })
}

/** An ordinary kafkajs app, the same on both sides. Only the port that it is given differs. */
export async function consume(port: number, groupId: string, name: string): Promise<void> {
  const report = (line: Report): void => console.log(JSON.stringify(line))
  const consumer = client(port, name).consumer({ groupId, heartbeatInterval: 1000, maxWaitTimeInMs: 200 })
  process.once('SIGTERM', () => consumer.disconnect())
  consumer.on(consumer.events.REBALANCING, () => report({ event: 'rebalancing' }))
  consumer.on(consumer.events.GROUP_JOIN, ({ payload }) =>
    report({ event: 'assigned', partitions: payload.memberAssignment[topic.name] ?? [] }),
  )
  await consumer.subscribe({ topic: topic.name, fromBeginning: true })
  await consumer.run({
    eachMessage: async ({ partition, message: { offset, timestamp } }) =>
      report({ event: 'processed', partition, offset, producedAt: Number(timestamp) }),
  })
}
