import { expect, test } from 'vitest'
import { connectionOf } from '../../../seats/model/connection.ts'

const pem = (name) => `-----BEGIN ${name}-----`
const servers = { bootstrapServers: ['kafka:9093'] }
const connect = (kafka, secrets): any =>
  connectionOf(
    kafka,
    new Map(Object.entries(secrets).map(([name, data]: any) => [name, new Map(Object.entries(data))])) as any,
  )

test('a Kafka Access Operator Secret is a whole connection', () => {
  const binding = {
    'bootstrap.servers': 'a:9093, b:9093',
    'security.protocol': 'SASL_SSL',
    'ssl.truststore.crt': pem('CA'),
    'sasl.mechanism': 'SCRAM-SHA-512',
    username: 'payments',
    password: 'secret',
  }
  expect(connect({ secretName: 'binding' }, { binding })).toMatchObject({
    bootstrapServers: ['a:9093', 'b:9093'],
    tls: { ca: { text: pem('CA') } },
    sasl: { mechanism: 'SCRAM-SHA-512', username: 'payments', password: 'secret' },
  })
})

test("a KafkaUser's own ca.crt is never trusted for brokers", () => {
  const user = { 'user.crt': pem('CERT'), 'user.key': pem('KEY'), 'ca.crt': pem('CLIENTS'), 'user.password': 'p12' }
  const secrets = { user, cluster: { 'ca.crt': pem('CLUSTER') } }
  expect(connect({ ...servers, secretName: 'user' }, secrets)).toMatchObject({
    tls: { ca: undefined },
    sasl: undefined,
  })
  expect(connect({ ...servers, secretName: 'user', tls: { caSecretName: 'cluster' } }, secrets).tls.ca.text).toBe(
    pem('CLUSTER'),
  )
})

test('every CA in the Secret is trusted, and nothing else in it', () => {
  const strimzi = { 'ca.crt': pem('NEW'), 'ca-2026-01-31T10-00-00Z.crt': pem('OLD'), 'ca.p12': '0', 'ca.password': 'p' }
  const caIn = (cluster) => connect({ ...servers, tls: { caSecretName: 'cluster' } }, { cluster }).tls.ca
  const text = `${pem('OLD')}\n${pem('NEW')}`
  expect(caIn(strimzi)).toMatchObject({ text, directory: { holdsMore: false } })
  const more = { 'tls.crt': pem('LEAF'), 'tls.key': pem('KEY'), 'binary.crt': '0' }
  expect(caIn({ ...strimzi, ...more })).toMatchObject({ text, directory: { holdsMore: true } })
})

test('a SCRAM KafkaUser is named by its JAAS line', () => {
  const user = { password: 'secret', 'sasl.jaas.config': 'Module required username="payments" password="secret";' }
  const kafka = { ...servers, secretName: 'user', sasl: { mechanism: 'SCRAM-SHA-512' } }
  expect(connect(kafka, { user }).sasl.username).toBe('payments')
})

test.each(['secret\n', 'secret\r\n', '\uFEFFsecret'])('a password saved as %j reads clean', (password) => {
  const kafka = { ...servers, secretName: 'user', sasl: { mechanism: 'PLAIN', username: 'u' } }
  expect(connect(kafka, { user: { password } }).sasl.password).toBe('secret')
})

test.each([
  [{}, 'does not exist'],
  [{ user: { password: 'hunter2' } }, 'spec.kafka.sasl.mechanism'],
  [{ user: { password: 'hunter2', 'sasl.mechanism': 'hunter2' } }, 'spec.kafka.sasl.mechanism'],
  [{ user: { password: 'hunter2', 'sasl.mechanism': 'PLAIN' } }, 'no username'],
  [{ user: { 'tls.key': 'hunter2' } }, 'half of a client certificate'],
  [{ user: { 'tls.crt': 'hunter2', 'tls.key': 'hunter2' } }, 'not PEM'],
])('the Secrets %j are refused with the fix and no value', (secrets, words) => {
  const { message } = connect({ ...servers, secretName: 'user' }, secrets)
  expect(message).toContain(words)
  expect(message).not.toContain('hunter2')
})
