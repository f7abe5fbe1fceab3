import { createHash, randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { get as httpGet } from 'node:http'
import { connect, type Socket } from 'node:net'
import { join } from 'node:path'
import { Duplex } from 'node:stream'
import { TLSSocket } from 'node:tls'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { issue } from '../../../operator/webhook/certificates.ts'
import * as apis from '../../../protocol/apis/index.ts'
import { FrameSplitter, frame } from '../../../protocol/frames.ts'
import { scratch } from '../../support/scratch.ts'
import { uuid } from './bare-conversation.ts'
import { eventually, replying, stage } from './stage.ts'
import type { WireClient } from './wire-client.ts'

const fetchRequest = (client: WireClient) => client.encode(apis.fetch, 11, {})

// The kernel's socket buffers hold some tens of megabytes at most.
const flood = 96 << 20

const pair = await issue('localhost', Date.now(), 3_600_000)

function trusting() {
  const ca = join(scratch(), 'ca.pem')
  writeFileSync(ca, pair.cert)
  return { host: 'localhost', tls: { ca } }
}

const overTls = (serve) =>
  stage((socket) => serve(new TLSSocket(socket, { isServer: true, ...pair }).on('error', () => {})), trusting())
const transports = [
  ['TCP', stage],
  ['TLS', overTls],
] as const

test.for(transports)('over %s a stalled app stalls the broker, and then gets every byte intact', async ([, stage]) => {
  const block = randomBytes((1 << 20) + 1)
  const parts = Array(flood >> 20).fill(block)
  const { sidecar, plateau } = await stage((socket) => {
    socket.once('data', () => {
      for (const part of parts) socket.write(part)
      socket.end()
    })
  })
  // The whole flood is one response to a ListGroups with correlation id 1.
  const head = Buffer.from('0000000000000001', 'hex')
  head.writeInt32BE(4 + parts.length * block.length)
  parts.unshift(head)
  const app = connect(sidecar.port, '127.0.0.1')
  app.write(frame(Buffer.from('0010000000000001ffff', 'hex')))
  expect(await plateau('bytes_total{from="broker"}')).toBeLessThan(flood / 2)

  const [got, sent] = [createHash('sha1'), createHash('sha1')]
  for await (const chunk of app) got.update(chunk)
  for (const part of parts) sent.update(part)
  expect(got.digest('hex')).toBe(sent.digest('hex'))
})

test('a stalled broker stalls the app, and then gets all that it sent before closing', async () => {
  let upstream: Socket
  const { client, plateau } = await stage((socket) => {
    upstream = socket
  })
  const app = await client()
  const topicData = [{ partitionData: [{ records: Buffer.alloc(1 << 20) }] }]
  const request = app.encode(apis.produce, 7, { acks: 0, topicData })
  for (let count = 0; count < flood >> 20; count++) app.socket.write(request)
  app.socket.end()
  expect(await plateau('bytes_total{from="app"}')).toBeLessThan(flood / 2)
  await once(upstream!.resume(), 'end')
  expect(upstream!.bytesRead).toBe(request.length * (flood >> 20))
})

test.for(transports)('over %s pipelined requests and responses of any size arrive intact', async ([, stage]) => {
  const noise = randomBytes(3 << 20)
  const { client } = await stage((socket) => {
    const splitter = new FrameSplitter(2 ** 31)
    socket.on('data', (chunk) => {
      for (const payload of splitter.push(chunk)) socket.write(frame(payload.subarray(4)))
    })
  })
  const app = await client()
  const size = fc.oneof(fc.nat(40_000), fc.nat(noise.length))
  const echoes = fc.asyncProperty(fc.array(size, { minLength: 1, maxLength: 6 }), async (sizes) => {
    const requests = sizes.map((size) =>
      app.encode(apis.produce, 7, {
        acks: 1,
        topicData: [{ partitionData: [{ records: noise.subarray(noise.length - size) }] }],
      }),
    )
    requests.push(fetchRequest(app))
    const intact = requests.map(async (request) => (await app.next()).equals(request.subarray(8)))
    for (const request of requests) app.socket.write(request)
    expect(await Promise.all(intact)).not.toContain(false)
  })
  await fc.assert(echoes, { seed: 1, numRuns: 20 })
})

test('requests that get no response stop being read', async () => {
  const { client, plateau, metric } = await stage((socket) => socket.resume())
  const app = await client()
  app.socket.write(Buffer.concat(Array(50_000).fill(fetchRequest(app))))
  expect(await plateau('bytes_total{from="app"}')).toBeLessThan(256 << 10)
  expect(await metric('connections')).toBe(1)
})

test('garbage, truncated and oversized frames end their own connection and harm no other', async () => {
  const { client, metric } = await stage(replying(Buffer.alloc(2)))
  const bystander = await client()
  const valid = bystander.encode(apis.joinGroup, 5, { groupId: 'g' })
  const noise = fc.uint8Array({ maxLength: 60 }).map((bytes) => Buffer.from(bytes))
  const faults = fc.oneof(
    noise,
    noise.map((bytes) => frame(bytes)),
    noise.map((bytes) => frame(valid.subarray(4, 23), bytes)),
    fc.nat(valid.length).map((length) => valid.subarray(0, length)),
    fc.integer({ min: 2 ** 20, max: 2 ** 32 - 1 }).map((size) => {
      const bytes = Buffer.concat([valid, Buffer.alloc(5000)])
      bytes.writeUInt32BE(size)
      return bytes
    }),
  )
  const property = fc.asyncProperty(faults, async (bytes) => {
    const { socket, closed } = await client()
    socket.removeAllListeners('data').end(bytes)
    await closed
    expect((await bystander.ask(apis.heartbeat, 0, { groupId: 'other' })).errorCode).toBe(0)
  })
  await fc.assert(property, { seed: 20_240_229, numRuns: 150 })
  await eventually(async () => expect(await metric('connections')).toBe(1))
  expect(await metric('protocol_errors_total{from="app"}')).toBeGreaterThan(20)
})

test("a broker's last response reaches the app before the close", async () => {
  const { client } = await stage((socket) => {
    replying(apis.metadata.response.encode(1, { brokers: [{ host: '127.0.0.1', port: socket.localPort }] }))(socket)
    socket.once('data', () => socket.end())
  })
  const app = await client()
  expect((await app.ask(apis.metadata, 1, {})).brokers).toHaveLength(1)
  await app.closed
})

test('a TLS failure after the handshake closes both sides, though the broker does not', async () => {
  const undecryptable = Buffer.concat([Buffer.from('1703030020', 'hex'), Buffer.alloc(32)])
  function serve(socket: Socket) {
    const secure = new TLSSocket(Duplex.from({ readable: socket, writable: socket }), { isServer: true, ...pair })
    secure.on('error', () => {}).once('data', () => socket.write(undecryptable))
  }
  const { client, logs, metric } = await stage(serve, trusting())
  await expect((await client()).ask(apis.heartbeat, 0, {})).rejects.toThrow('closed')
  await eventually(async () => expect(await metric('connections')).toBe(0))
  expect(logs.join()).toContain('bad record mac')
})

test('/terminating is noted, and a drain lasts until the app has closed', async () => {
  const { sidecar, client, get, metric } = await stage(replying(Buffer.alloc(2)))
  const app = await client()
  await app.ask(apis.leaveGroup, 0, { groupId: 'g', memberId: `pod-${uuid}` })
  await get('/terminating')
  expect(await metric('terminating')).toBe(1)
  expect(await metric('group_events_total{group="g",event="leave_held"}')).toBe(1)
  const drained = sidecar.drain()
  const late = await client()
  await late.ask(apis.heartbeat, 0, {})
  await Promise.all([app.close(), late.close(), drained])
  await expect(client()).rejects.toThrow('ECONNREFUSED')
})

test('the app port is not open on other addresses of this machine', async ({ skip }) => {
  skip(process.platform !== 'linux', 'only Linux answers on all of 127.0.0.0/8')
  const { sidecar } = await stage(() => {})
  await expect(once(connect(sidecar.port, '127.0.0.2'), 'connect')).rejects.toThrow('ECONNREFUSED')
  expect((await fetch(`http://127.0.0.2:${sidecar.httpPort}/healthz`)).status).toBe(200)
})

test.for([
  ['another address of the pod', '127.0.0.1', '127.0.0.2'],
  ["a mesh's proxy", '127.0.0.6', '127.0.0.1'],
])('/terminating is refused by way of %s', async ([, localAddress, host], { skip }) => {
  skip(process.platform !== 'linux', 'only Linux answers on all of 127.0.0.0/8')
  const { sidecar, metric } = await stage(() => {})
  const [response] = await once(
    httpGet({ host, localAddress, port: sidecar.httpPort, path: '/terminating' }),
    'response',
  )
  expect([response.resume().statusCode, await metric('terminating')]).toEqual([403, 0])
})

test.for(transports)('over %s more readers than large buffers each get their own bytes', async ([, stage]) => {
  const size = 5 << 20
  const noise = randomBytes(size + 100)
  let served = 0
  const { client, plateau } = await stage((socket) => replying(noise.subarray(served, size + served++))(socket))
  const apps: WireClient[] = []
  for (let count = 1; count <= 20; count++) {
    apps.push(await client())
    await eventually(() => expect(served).toBe(count))
  }
  const intact = apps.map(async (app, index) => {
    app.socket.pause().write(fetchRequest(app))
    return (await app.next()).subarray(4).equals(noise.subarray(index, size + index))
  })
  await plateau('bytes_total{from="broker"}')
  for (const app of apps) app.socket.resume()
  expect(await Promise.all(intact)).toEqual(apps.map(() => true))
})

test('large responses that must be rewritten take turns, and one that never ends gives way when its app closes', async () => {
  const topics = Array(40_000).fill({ name: 'x'.repeat(150) })
  const body = apis.metadata.response.encode(1, { brokers: [{ host: 'kafka', port: 1 }], topics })
  let connections = 0
  const { client, plateau } = await stage((socket) => {
    if (connections++ > 0) return replying(body)(socket)
    socket.once('data', (request) => socket.write(frame(request.subarray(8, 12), body).subarray(0, 100)))
  })
  const stuck = await client()
  stuck.socket.write(stuck.encode(apis.metadata, 1, {}))
  await plateau('bytes_total{from="broker"}')
  const answers = [1, 2, 3].map(async () => (await client()).ask(apis.metadata, 1, {}))
  expect(await plateau('bytes_total{from="broker"}')).toBeLessThan(body.length)
  await stuck.close()
  for (const answer of await Promise.all(answers))
    expect([answer.brokers[0]!.host, answer.topics.length]).toEqual(['127.0.0.1', topics.length])
})
