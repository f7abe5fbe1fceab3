import { execaNode } from 'execa'
import { test, vi } from 'vitest'
import { serve } from '../../../coordinator/server/server.ts'
import { faults, serverWith } from '../../conformance/faults.ts'
import { isKafkaSince, sharedKafka, USERS } from '../../lab/kafka/index.ts'
import { cli } from '../../support/cli.ts'

vi.setConfig({ maxConcurrency: 12 })

const settings = { 'group.initial.rebalance.delay.ms': 0 }
const verify = (...args: string[]) =>
  execaNode(cli, ['verify', ...args], { reject: false, env: { KAFKA_SASL_PASSWORD: '' } })

const timer = (wrong: string) => ({ file: 'classic/rebalance.ts', right: 'ms ?? member.sessionTimeoutMs', wrong })
const fault = (name: string) => faults.find((each) => each.name === name)!

test.concurrent('the bundled coordinator passes, and the scratch group is deleted', async ({ expect }) => {
  const server = await serve({ settings })
  const { exitCode, stdout } = await verify(`--broker=127.0.0.1:${server.port}`).finally(server.close)
  expect([exitCode, stdout.match(/ passed /g)?.length, server.engine.groupIds.size], stdout).toEqual([0, 6, 0])
})

test.concurrent.for([
  ['rebalances on a restart', fault('a static rejoin rebalances'), /restart +failed.*\n +duplicate +not run/],
  ['does not fence', fault('a replaced member is unknown, not fenced'), /duplicate +failed .*UNKNOWN_MEMBER_ID/],
  ['removes a successor', fault('a removal ignores the member id'), /removal +failed/],
  ['expires members late', timer('ms ?? 10 * member.sessionTimeoutMs'), /expiry +failed .*outlived/],
] as const)('a broker that %s fails', async ([, change, line], { expect }) => {
  const server = await (await serverWith(change))({ settings })
  const { exitCode, stdout } = await verify(`--broker=127.0.0.1:${server.port}`).finally(server.close)
  expect([exitCode, stdout]).toEqual([2, expect.stringMatching(line)])
})

test.concurrent.for([
  ['--session-timeout=1s', 'within its bounds'],
  ['--sasl-username=app', 'set KAFKA_SASL_PASSWORD'],
  ['--tls-cert=cert.pem', 'together'],
  ['payments', 'not both'],
])('%s is refused with its fix', async ([argument, fix], { expect }) => {
  const server = await serve({ settings })
  const { exitCode, stderr } = await verify(`--broker=127.0.0.1:${server.port}`, argument!).finally(server.close)
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining(fix!)])
})

function verifySecure(listener: string, args: string[], password = '') {
  const kafka = sharedKafka('secure')
  const broker = [`--broker=${kafka.servers(listener)}`, `--tls-ca=${kafka.identity('ca').certFile}`]
  return execaNode(cli, ['verify', ...broker, ...args], {
    reject: false,
    all: true,
    env: { KAFKA_SASL_PASSWORD: password },
  })
}

const PASSING = isKafkaSince('3.3.2') ? 6 : 5
const scram = (user: string) => ['--sasl-mechanism=SCRAM-SHA-512', `--sasl-username=${user}`]

test.concurrent('Apache Kafka passes every check over TLS and SCRAM', async ({ expect }) => {
  const { exitCode, all } = await verifySecure('SASL_SSL', scram('app'), USERS.app)
  expect([exitCode, all.match(/ passed /g)?.length], all).toEqual([0, PASSING])
  expect(/timeout +unsupported .*first timeout/.test(all)).toBe(!isKafkaSince('3.3.2'))
})

test.concurrent('Apache Kafka passes every check with a client certificate', async ({ expect }) => {
  const { certFile, keyFile } = sharedKafka('secure').identity('app')
  const { exitCode, all } = await verifySecure('MTLS', [`--tls-cert=${certFile}`, `--tls-key=${keyFile}`])
  expect([exitCode, all.match(/ passed /g)?.length], all).toEqual([0, PASSING])
})

test.concurrent('a missing permission is named, and is no verdict on the broker', async ({ expect }) => {
  const { exitCode, all } = await verifySecure(
    'SASL_SSL',
    [...scram('stranger'), '--group-prefix=mine'],
    USERS.stranger,
  )
  expect([exitCode, all]).toEqual([1, expect.stringContaining('Describe on group mine-')])
})
