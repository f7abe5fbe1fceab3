import type { App } from './app.ts'
import * as clients from './clients/build.ts'

/** `make test` runs what is marked `always`. `make test-matrix` runs everything. */
export const WHOLE_MATRIX = process.env.MATRIX === 'full'

export interface Row extends Omit<App, 'mode'> {
  client: string
  always?: true
  alwaysWithSpare?: true
  /** Streams takes a second round when it also moves a task between two of the threads that stay. */
  mayRebalanceTwice?: true
  /** It goes on with the records that it has fetched after it has lost their partitions. */
  repeatsInRebalances?: true
  /** How long its own timers may hold it back after a connection breaks. */
  pauseMs?: number
}

const { franzGo, java, java3, kafkaGo, kafkajs, kafkaPython, librdkafka, oldLibrdkafka, platformatic, sarama } = clients

const assignor = (name: string) => ({ args: ['consume', `partition.assignment.strategy=${name}`] })
const javaAssignor = (name: string) => assignor(`org.apache.kafka.clients.consumer.${name}Assignor`)
const KIP_848 = { protocol: 'Consumer', args: ['consume', 'group.protocol=consumer'] } satisfies Partial<Row>
// It stops its fetchers twice, and each time waits out the sleep of one that has no partitions: maxWaitTimeInMs.
const KAFKAJS = { program: kafkajs, assignsLeadersTopics: true, pauseMs: 2 * 5000 } satisfies Partial<Row>
export const STREAMS = {
  program: java,
  args: ['stream', 'num.stream.threads=2'],
  mayRebalanceTwice: true,
  assignsLeadersTopics: true,
} satisfies Partial<Row>
export const SPRING = { program: clients.springBoot, preset: 'SpringBoot', staticSettings: true } satisfies Partial<Row>

export const ENV_ROWS: Row[] = [
  { client: 'Java, eager', program: java, ...javaAssignor('Range') },
  { client: 'Java, cooperative-sticky', program: java, ...javaAssignor('CooperativeSticky') },
  { client: 'Java, KIP-848', program: java, ...KIP_848, always: true },
  { client: 'Java 3.9', program: java3 },
  { client: 'Spring Boot, concurrency 2', ...SPRING, suffixes: ['-0', '-1'] },
  { client: 'Spring Boot, two groups', ...SPRING, suffixes: ['-0', '-1'], second: { suffixes: ['-0'] } },
  { client: 'Kafka Streams, two threads', ...STREAMS, suffixes: ['-1', '-2'] },
  { client: 'librdkafka, eager', program: librdkafka, always: true },
  { client: 'librdkafka, cooperative-sticky', program: librdkafka, ...assignor('cooperative-sticky') },
  { client: 'librdkafka, KIP-848', program: librdkafka, ...KIP_848 },
  { client: 'librdkafka 2.8', program: oldLibrdkafka },
  { client: 'franz-go, JoinGroup 8', program: franzGo, args: ['consume', 'join-group-version=8'] },
  { client: 'franz-go, range', program: franzGo, args: ['consume', 'balancer=range'] },
  { client: 'sarama', program: sarama },
  { client: 'kafka-python', program: kafkaPython },
]

export const PROXY_ROWS: Row[] = [
  { client: 'kafkajs, one consumer', ...KAFKAJS },
  {
    client: 'kafkajs, two consumers of one group',
    ...KAFKAJS,
    suffixes: ['', '-1'],
    second: 'SameTopic',
    always: true,
  },
  { client: 'kafkajs, two groups', ...KAFKAJS, second: { suffixes: [''] }, always: true },
  { client: 'kafkajs, short fetches', ...KAFKAJS, args: ['consume', 'maxWaitTimeInMs=1000'], pauseMs: 0 },
  // If a heartbeat fails and so does the join that follows, it sleeps for JoinGroupBackoff.
  { client: 'segmentio/kafka-go', program: kafkaGo, pauseMs: 5000, repeatsInRebalances: true },
  { client: '@platformatic/kafka', program: platformatic, assignsLeadersTopics: true },
  { client: 'franz-go', program: franzGo, always: true },
  { client: 'sarama', program: sarama },
  { client: 'kafka-python', program: kafkaPython },
  { client: 'Java, classic', program: java },
  { client: 'Java, cooperative-sticky', program: java, ...javaAssignor('CooperativeSticky') },
  { client: 'Java, KIP-848', program: java, ...KIP_848 },
  { client: 'Java, transactional', program: java, args: ['transact'], copies: true, always: true },
  { client: 'Java 3.9', program: java3 },
  { client: 'librdkafka, classic', program: librdkafka },
  {
    client: 'librdkafka, static and unsubscribing',
    program: librdkafka,
    args: ['consume-and-unsubscribe'],
    staticSettings: true,
  },
  { client: 'librdkafka, KIP-848', program: librdkafka, ...KIP_848, always: true, alwaysWithSpare: true },
  { client: 'librdkafka 2.8', program: oldLibrdkafka, always: true },
  { client: 'Spring Boot, concurrency 2', ...SPRING, suffixes: ['', '-1'] },
  { client: 'Spring Boot, two listeners of one group', ...SPRING, suffixes: ['', '-1', '-2'], second: 'SameGroup' },
  { client: 'Kafka Streams, two threads', ...STREAMS, suffixes: ['', '-1'] },
]
