import { PROXY_ROWS } from '../rows.ts'

const rowOf = (name: string) => PROXY_ROWS.find(({ client }) => client === name)!

/** One client for each way of letting go. */
export const [KAFKAJS, EAGER, COOPERATIVE, KIP_848] = [
  'kafkajs, one consumer',
  'librdkafka, classic',
  'Java, cooperative-sticky',
  'librdkafka, KIP-848',
].map(rowOf)

export const KINDS = [KAFKAJS, EAGER, COOPERATIVE, KIP_848]
export const JAVA_KIP_848 = rowOf('Java, KIP-848')
