// An ordinary kafkajs consumer. kafkajs has no static membership: the sidecar adds it on the wire.
import kafkajs from 'kafkajs'

const { KAFKA_BOOTSTRAP_SERVERS, KAFKA_GROUP_ID, TOPICS, HOSTNAME } = process.env
const { KAFKA_SESSION_TIMEOUT_MS = 30_000, KAFKA_HEARTBEAT_INTERVAL_MS = 3000 } = process.env
const { CONCURRENCY = 1, KAFKA_METADATA_MAX_AGE_MS = 300_000, KAFKA_FETCH_MAX_WAIT_MS = 1000 } = process.env

const log = (event, details) => console.log(JSON.stringify({ event, ...details }))

const kafka = new kafkajs.Kafka({
  clientId: HOSTNAME,
  brokers: KAFKA_BOOTSTRAP_SERVERS.split(','),
  connectionTimeout: 10_000,
  logLevel: kafkajs.logLevel.WARN,
})

const consumers = Array.from({ length: Number(CONCURRENCY) }, () =>
  kafka.consumer({
    groupId: KAFKA_GROUP_ID,
    sessionTimeout: Number(KAFKA_SESSION_TIMEOUT_MS),
    heartbeatInterval: Number(KAFKA_HEARTBEAT_INTERVAL_MS),
    metadataMaxAge: Number(KAFKA_METADATA_MAX_AGE_MS),
    // kafkajs heartbeats and shuts down only between fetches, so keep them short.
    maxWaitTimeInMs: Number(KAFKA_FETCH_MAX_WAIT_MS),
  }),
)

process.once('SIGTERM', async () => {
  // Finishes the records in hand and commits them.
  await Promise.all(consumers.map((consumer) => consumer.disconnect()))
  log('stopped')
  process.exit()
})

async function consume(consumer) {
  consumer.on(consumer.events.GROUP_JOIN, ({ payload }) => log('assigned', { partitions: payload.memberAssignment }))
  consumer.on(consumer.events.CRASH, ({ payload }) => {
    log('crashed', { error: payload.error.message })
    // A consumer that has given up must not leave a healthy-looking pod behind.
    if (!payload.restart) process.exit(1)
  })
  await consumer.connect()
  await consumer.subscribe({ topics: TOPICS.split(','), fromBeginning: true })
  await consumer.run({
    eachMessage: async ({ topic, partition, message }) => {
      log('processed', { topic, partition, offset: Number(message.offset) })
    },
  })
}

await Promise.all(consumers.map(consume))
