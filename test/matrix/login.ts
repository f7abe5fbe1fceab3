// How each program of clients/ logs in to a secure cluster.
import { type Kafka, USERS } from '../lab/kafka/index.ts'

const LOGIN = { mechanism: 'SCRAM-SHA-512', username: 'app', password: USERS.app } as const
const JAAS = `org.apache.kafka.common.security.scram.ScramLoginModule required username="app" password="${USERS.app}";`

export const JAVA_LOGIN = [`sasl.mechanism=${LOGIN.mechanism}`, `sasl.jaas.config=${JAAS}`]
export const LIBRDKAFKA_LOGIN = Object.entries(LOGIN).map(([name, value]) => `sasl.${name}=${value}`)
export const KAFKAJS_LOGIN = { SASL_USERNAME: LOGIN.username, SASL_PASSWORD: LOGIN.password }

/** The settings of the operator and the sidecar. */
export const loginTo = (kafka: Kafka) => ({
  bootstrapServers: kafka.servers('SASL_SSL'),
  tls: { ca: kafka.identity('ca').cert },
  sasl: LOGIN,
})
