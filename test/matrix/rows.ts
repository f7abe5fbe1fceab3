import type { App } from './app.ts'
import {
  franzGo,
  java,
  java3,
  kafkaGo,
  kafkajs,
  kafkaPython,
  librdkafka,
  oldLibrdkafka,
  platformatic,
  sarama,
  springBoot,
} from './clients/build.ts'

/** `make test` runs what is marked `always`. `make test-matrix` runs everything. */
export const WHOLE_MATRIX = process.env.MATRIX === 'full'

interface Row extends App {
  client: string
  always?: true
  /** Streams takes a second round when it also moves a task between two of the threads that stay. */
  mayRebalanceTwice?: true
}

const assignor = (name: string) => ({ args: ['consume', `partition.assignment.strategy=${name}`] })
const javaAssignor = (name: string) => assignor(`org.apache.kafka.clients.consumer.${name}Assignor`)
const KIP_848 = { protocol: 'Consumer', args: ['consume', 'group.protocol=consumer'] } satisfies Partial<App>
const STREAMS = { program: java, args: ['stream', 'num.stream.threads=2'], mayRebalanceTwice: true as const }
export const SPRING = { program: springBoot, preset: 'SpringBoot' } satisfies Partial<App>

export const ROWS: Row[] = [
  { mode: 'Env', client: 'Java, eager', program: java, ...javaAssignor('Range') },
  { mode: 'Env', client: 'Java, cooperative-sticky', program: java, ...javaAssignor('CooperativeSticky') },
  { mode: 'Env', client: 'Java, KIP-848', program: java, ...KIP_848, always: true },
  { mode: 'Env', client: 'Spring Boot, concurrency 2', ...SPRING, suffixes: ['-0', '-1'] },
  { mode: 'Env', client: 'Spring Boot, two groups', ...SPRING, suffixes: ['-0', '-1'], second: { suffixes: ['-0'] } },
  { mode: 'Env', client: 'Kafka Streams, two threads', ...STREAMS, suffixes: ['-1', '-2'] },
  { mode: 'Env', client: 'librdkafka, eager', program: librdkafka, always: true },
  { mode: 'Env', client: 'librdkafka, cooperative-sticky', program: librdkafka, ...assignor('cooperative-sticky') },
  { mode: 'Env', client: 'librdkafka, KIP-848', program: librdkafka, ...KIP_848 },
  { mode: 'Env', client: 'librdkafka 2.8', program: oldLibrdkafka },
  { mode: 'Env', client: 'Java 3.9', program: java3 },
  { mode: 'Env', client: 'franz-go, range', program: franzGo, args: ['consume', 'balancer=range'] },
  { mode: 'Env', client: 'sarama', program: sarama },
  { mode: 'Env', client: 'kafka-python', program: kafkaPython },

  { mode: 'Proxy', client: 'kafkajs', program: kafkajs },
  {
    mode: 'Proxy',
    client: 'kafkajs, two consumers of one group',
    program: kafkajs,
    suffixes: ['', '-1'],
    second: 'SameTopic',
    always: true,
  },
  { mode: 'Proxy', client: 'kafkajs, two groups', program: kafkajs, second: { suffixes: [''] }, always: true },
  { mode: 'Proxy', client: 'segmentio/kafka-go', program: kafkaGo },
  { mode: 'Proxy', client: '@platformatic/kafka', program: platformatic },
  { mode: 'Proxy', client: 'Java with no static config, classic', program: java, dynamic: true },
  { mode: 'Proxy', client: 'Java with no static config, KIP-848', program: java, dynamic: true, ...KIP_848 },
  {
    mode: 'Proxy',
    client: 'Java, transactional',
    program: java,
    args: ['transact'],
    dynamic: true,
    copies: true,
    always: true,
  },
  { mode: 'Proxy', client: 'librdkafka that unsubscribes', program: librdkafka, args: ['consume-and-unsubscribe'] },
  { mode: 'Proxy', client: 'librdkafka, KIP-848', program: librdkafka, dynamic: true, ...KIP_848, always: true },
  { mode: 'Proxy', client: 'Spring Boot, concurrency 2', ...SPRING, suffixes: ['', '-1'] },
  {
    mode: 'Proxy',
    client: 'Spring Boot, two listeners of one group',
    ...SPRING,
    suffixes: ['', '-1', '-2'],
    second: 'SameGroup',
  },
  { mode: 'Proxy', client: 'Kafka Streams, two threads', ...STREAMS, suffixes: ['', '-1'] },
]
