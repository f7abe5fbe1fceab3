import { createHash, randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { createServer, type Socket } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { describe, test } from 'vitest'
import * as apis from '../../../protocol/apis/index.ts'
import { frame } from '../../../protocol/frames.ts'
import { portOf } from '../../../sidecar/brokers/port.ts'
import { bearerToken, sharedKafka, USERS } from '../../lab/kafka/index.ts'
import { numbered, scene } from './pod.ts'

const kafka = sharedKafka('secure')
const trust = `--tls-ca=${kafka.identity('ca').certFile}`
const password = { username: 'app', password: USERS.app }

describe.concurrent('secure brokers', () => {
  test.for([
    { mechanism: 'plain', ...password },
    { mechanism: 'scram-sha-512', ...password },
    { mechanism: 'oauthbearer', oauthBearerProvider: async () => ({ value: bearerToken('app') }) },
  ])("the app's SASL $mechanism passes through TLS that starts at the sidecar", async (sasl: any, t) => {
    const { sidecar, consumer, send, instanceIds } = await scene(t, kafka)
    const proxy = await sidecar('pod', [trust], kafka.servers('SASL_SSL'))
    // By default kafkajs would renew these five-second sessions before every request, which Kafka refuses.
    const client = proxy.client({ sasl, reauthenticationThreshold: 2500 })
    const app = await consumer(client)
    // Large enough to span many TLS records and reads.
    const values = numbered('x'.repeat(200_000), 8)
    await send(values, client)
    await t.expect.poll(() => new Set(app.values).size).toBe(8)
    t.expect([...new Set(app.values)].sort()).toEqual(values)
    t.expect(await instanceIds()).toEqual(['pod'])
    t.expect(JSON.stringify(proxy.logs)).not.toContain(USERS.app)
  })

  test.for([
    ['closes', (socket: Socket) => socket.end()],
    ['stays silent', () => {}],
  ] as const)('a first bootstrap address that %s is passed over, with no retry by the app', async ([, serve], t) => {
    const { sidecar, wire } = await scene(t, kafka, 1)
    const bad = createServer((socket) => serve(socket.on('error', () => {})))
    await once(bad.listen(0, '127.0.0.1'), 'listening')
    t.onTestFinished(() => void bad.close())
    const address = `127.0.0.1:${portOf(bad)}`
    const proxy = await sidecar('pod', [trust], [address, ...kafka.servers('SASL_SSL')])
    const client = await wire(proxy.port)
    // The listener would refuse this if the sidecar had asked its own on the same connection.
    t.expect((await client.ask(apis.apiVersions, 0, {})).errorCode).toBe(0)
    await t.expect.poll(proxy.said).toContain(`Cannot connect to ${address}`)
    t.expect(await proxy.get('/metrics')).toContain('connect_failures_total 1\n')
  })

  test('records fetched over TLS are intact after the app has stalled', async (t) => {
    const { name, sidecar, send, wire } = await scene(t, kafka, 1)
    await send(Array.from({ length: 9 }, () => randomBytes(50_000).toString('hex')))
    const proxy = await sidecar('pod', [trust], kafka.servers('TLS'))
    const { brokers, topics } = await (await wire(proxy.port)).ask(apis.metadata, 1, { topics: [{ name }] })
    const leader = await wire(brokers.find(({ nodeId }) => nodeId === topics[0]!.partitions[0]!.leaderId)!.port)
    async function fetchDigest() {
      const request = { topics: [{ topic: name, partitions: [{ partitionMaxBytes: 1 << 20 }] }] }
      const { records } = (await leader.ask(apis.fetch, 11, request)).responses[0]!.partitions[0]!
      t.expect(records!.length).toBeGreaterThan(900_000)
      return createHash('sha1').update(records!).digest('hex')
    }
    const expected = await fetchDigest()
    leader.socket.pause()
    const stalled = Array.from({ length: 20 }, fetchDigest)
    const readings: string[] = []
    await t.expect
      .poll(async () => {
        readings.unshift(/from="broker"} \d+/.exec(await proxy.get('/metrics'))![0])
        return readings[0] === readings[5]
      })
      .toBe(true)
    leader.socket.resume()
    t.expect(new Set(await Promise.all(stalled))).toEqual(new Set([expected]))
  })

  test('a connection that authenticates again outlives its first session', async (t) => {
    const { sidecar, wire } = await scene(t, kafka, 1)
    const client = await wire((await sidecar('pod', [trust], kafka.servers('SASL_SSL'))).port)
    const authBytes = Buffer.from(`\0app\0${USERS.app}`)
    let sessionEnd: number | undefined
    // Kafka refuses to authenticate a connection again within a second.
    for (let last = false; !last; await new Promise((resolve) => setTimeout(resolve, 1500))) {
      last = Date.now() > (sessionEnd ?? Infinity)
      await client.ask(apis.saslHandshake, 1, { mechanism: 'PLAIN' })
      const { sessionLifetimeMs } = await client.ask(apis.saslAuthenticate, 1, { authBytes })
      sessionEnd ??= Date.now() + Number(sessionLifetimeMs)
      t.expect(sessionLifetimeMs).toBeGreaterThan(0n)
      t.expect((await client.ask(apis.metadata, 8, { topics: [] })).brokers).toHaveLength(2)
    }
  })

  test('the bare tokens of a version 0 SASL handshake pass through', async (t) => {
    const { sidecar, wire } = await scene(t, kafka, 1)
    const proxy = await sidecar('pod', [], kafka.servers('SASL_PLAINTEXT'))
    const client = await wire(proxy.port)
    await client.ask(apis.saslHandshake, 0, { mechanism: 'PLAIN' })
    client.socket.write(frame(Buffer.from(`\0app\0${USERS.app}`)))
    t.expect(await client.next()).toHaveLength(0)
    const { brokers } = await client.ask(apis.metadata, 1, { topics: [] })
    t.expect(await proxy.get('/metrics')).toContain(`seatkeeper_sidecar_brokers ${brokers.length}\n`)
  })

  test('a rotated CA and client certificate take effect on the next connection', async (t) => {
    const { name, sidecar, wire } = await scene(t, kafka, 1)
    const dir = mkdtempSync(join(tmpdir(), 'seatkeeper-rotation-'))
    t.onTestFinished(() => rmSync(dir, { recursive: true }))
    const mount = (ca: string, user: string) => {
      const { cert, key } = kafka.identity(user)
      const files = { ca: kafka.identity(ca).cert, cert, key }
      for (const [file, pem] of Object.entries(files)) writeFileSync(join(dir, file), pem)
    }
    mount('stranger', 'stranger')
    const flags = ['ca', 'cert', 'key'].map((file) => `--tls-${file}=${join(dir, file)}`)
    const proxy = await sidecar('pod', flags, kafka.servers('MTLS'))
    const topicError = async () =>
      (await (await wire(proxy.port)).ask(apis.metadata, 9, { topics: [{ name }] })).topics[0]!.errorCode

    await t.expect(topicError()).rejects.toThrow('closed')
    await t.expect.poll(proxy.said).toContain("Give the brokers' CA")
    mount('ca', 'stranger')
    t.expect(await topicError()).toBe(29)
    mount('ca', 'app')
    await t.expect.poll(topicError).toBe(0)
  })

  test.for([
    ['a client certificate that is missing', 'MTLS', [trust], '127.0.0.1', 'Give a client certificate'],
    ['a private CA that was not given', 'TLS', ['--tls'], '127.0.0.1', "Give the brokers' CA"],
    ['a name that is not in the certificate', 'TLS', [trust], 'localhost', 'Use a name that is in'],
    ['plain text to a TLS listener', 'TLS', [], '127.0.0.1', 'Set spec.kafka.tls'],
  ] as const)('%s gets a log line with the fix', async ([, listener, flags, host, fix], t) => {
    const { sidecar, wire } = await scene(t, kafka, 1)
    const proxy = await sidecar('pod', [...flags], [kafka.servers(listener)[0]!.replace('127.0.0.1', host)])
    // A broker's refusal can be lost to the reset that follows it, so try as a client would.
    await t.expect
      .poll(async () => {
        await t.expect((await wire(proxy.port)).ask(apis.apiVersions, 0, {})).rejects.toThrow('closed')
        return proxy.said()
      })
      .toContain(fix)
  })

  test('an app that still speaks TLS to the sidecar gets a log line with the fix', async (t) => {
    const { sidecar } = await scene(t, kafka, 1)
    const proxy = await sidecar('pod', [trust], kafka.servers('TLS'))
    const admin = proxy.client({ ssl: true, retry: { retries: 0 } }).admin()
    await t.expect(admin.connect()).rejects.toThrow()
    await t.expect.poll(proxy.said).toMatch(/speaks TLS to the sidecar.*KAFKA_SECURITY_PROTOCOL/)
  })
})
