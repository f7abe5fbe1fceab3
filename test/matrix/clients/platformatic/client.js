import { Consumer, stringDeserializers } from '@platformatic/kafka'

const { GROUP, TOPIC, KAFKA_BOOTSTRAP_SERVERS } = process.env

const consumer = new Consumer({
  clientId: 'platformatic',
  groupId: GROUP,
  bootstrapBrokers: KAFKA_BOOTSTRAP_SERVERS.split(','),
  deserializers: stringDeserializers,
})

// A commit that is sent during a rebalance fails and joins the group again, which starts the next rebalance.
const autocommit = process.argv.includes('autocommit=true')
let rebalancing = false
consumer.on('consumer:group:rebalance', () => (rebalancing = true))
consumer.on('consumer:group:join', () => (rebalancing = false))

const topics = TOPIC.split(',')
const stream = await consumer.consume({ topics, mode: 'committed', fallbackMode: 'earliest', autocommit })
process.once('SIGTERM', () => stream.close())

for await (const message of stream) {
  console.log(`record ${message.partition} ${message.offset} ${message.value}`)
  if (!autocommit && !rebalancing) await message.commit()
}
await consumer.close()
