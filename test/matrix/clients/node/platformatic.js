import { Consumer, stringDeserializers } from '@platformatic/kafka'

const { GROUP, TOPIC, KAFKA_BOOTSTRAP_SERVERS } = process.env

const consumer = new Consumer({
  clientId: 'platformatic',
  groupId: GROUP,
  bootstrapBrokers: KAFKA_BOOTSTRAP_SERVERS.split(','),
  deserializers: stringDeserializers,
})
const stream = await consumer.consume({ topics: TOPIC.split(','), mode: 'committed', fallbackMode: 'earliest' })
process.once('SIGTERM', () => stream.close())

for await (const message of stream) console.log(`record ${message.partition} ${message.offset} ${message.value}`)
await consumer.close()
