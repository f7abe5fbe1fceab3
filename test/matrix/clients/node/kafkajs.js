import { setTimeout as sleep } from 'node:timers/promises'
import { Kafka, logLevel } from 'kafkajs'

const { GROUP, TOPIC, SECOND_GROUP, SECOND_TOPIC, LATER_TOPIC, HANDLER_MS } = process.env
const { KAFKA_BOOTSTRAP_SERVERS, SASL_USERNAME, SASL_PASSWORD } = process.env

const kafka = new Kafka({
  brokers: KAFKA_BOOTSTRAP_SERVERS.split(','),
  sasl: SASL_USERNAME && { mechanism: 'scram-sha-512', username: SASL_USERNAME, password: SASL_PASSWORD },
  logLevel: logLevel.WARN,
})

const options = process.argv.includes('maxWaitTimeInMs=1000') ? { maxWaitTimeInMs: 1000 } : {}
const first = kafka.consumer({ groupId: GROUP, ...options })
const second = SECOND_GROUP && kafka.consumer({ groupId: SECOND_GROUP, ...options })

async function consume(consumer, topics) {
  await consumer.connect()
  await consumer.subscribe({ topics: topics.split(','), fromBeginning: true })
  await consumer.run({
    eachMessage: async ({ partition, message }) => {
      if (HANDLER_MS) await sleep(Number(HANDLER_MS))
      console.log(`record ${partition} ${message.offset} ${message.value}`)
    },
  })
}

process.once('SIGTERM', async () => {
  await Promise.all([first.disconnect(), second?.disconnect()])
  // Once a connection has broken, kafkajs can leave something open that keeps Node running.
  process.exit()
})
// A running consumer takes no new subscription.
process.once('SIGUSR2', () => first.stop().then(() => consume(first, LATER_TOPIC)))

await Promise.all([consume(first, TOPIC), second && consume(second, SECOND_TOPIC)])
