export { allow } from './acls.ts'
export { createAuthority, issueCertificate } from './certificates.ts'
export {
  ensureJava,
  isKafkaSince,
  JVM_FLAGS,
  KAFKA_VERSION,
  kafkaClasspath,
  mavenClasspath,
  OLDER_KAFKA,
} from './jars.ts'
export { Kafka } from './kafka.ts'
export { startKafka } from './launch.ts'
export { countRebalances, expiries, loggedGeneration, rebalanceReasons } from './log.ts'
export { freePort } from './ports.ts'
export { bearerToken, USERS } from './security.ts'
export { sharedKafka, shareKafka } from './shared.ts'
