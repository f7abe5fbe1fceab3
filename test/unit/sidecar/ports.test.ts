import dns from 'node:dns'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
import { createServer, type Socket } from 'node:net'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import * as apis from '../../../protocol/apis/index.ts'
import { scratch } from '../../support/scratch.ts'
import { eventually, fakeBroker, refuses, replying, stage } from './stage.ts'

const answering = (errorCode = 0) => replying(apis.heartbeat.response.encode(0, { errorCode }))
const naming = (brokers: object[]) => replying(apis.metadata.response.encode(1, { brokers }))

type Stage = Awaited<ReturnType<typeof stage>>

async function localPorts({ client }: Stage) {
  const app = await client()
  const { brokers } = await app.ask(apis.metadata, 1, {})
  await app.close()
  return brokers.map(({ port }) => port)
}

/** The fake brokers tell themselves apart by an error code. */
const codeAt = async ({ client }: Stage, port?: number) =>
  (await (await client(port)).ask(apis.heartbeat, 0, {})).errorCode

describe('after a restart', () => {
  async function restarted(meanwhile: (ports: number[], stateDir: string) => unknown = () => {}) {
    const stateDir = join(scratch(), 'state')
    const brokers = [(await fakeBroker(answering(1))).address, (await fakeBroker(answering(2))).address]
    const first = await stage(naming(brokers), { stateDir })
    const ports = await localPorts(first)
    await first.sidecar.drain()
    await meanwhile(ports, stateDir)
    return { ports, stateDir, second: await stage(naming(brokers), { stateDir }) }
  }

  test('each port leads to the same broker before any client has asked', async () => {
    const { ports, second } = await restarted()
    expect([await codeAt(second, ports[1]), await codeAt(second, ports[0])]).toEqual([2, 1])
    expect(await localPorts(second)).toEqual(ports)
  })

  test('a broker whose port was taken gets another, and the old one is never used again', async () => {
    const { ports, stateDir, second } = await restarted(async ([taken]) => {
      const squatter = createServer().listen(taken, '127.0.0.1')
      onTestFinished(() => void squatter.close())
      await once(squatter, 'listening')
    })
    const now = await localPorts(second)
    expect([now[0] === ports[0], await codeAt(second, now[0]), now[1]]).toEqual([false, 1, ports[1]])
    expect(JSON.parse(readFileSync(join(stateDir, 'broker-ports.json'), 'utf8')).retired).toEqual([ports[0]])
  })

  test.each(['', '{"brokers":[{"host":"a","port":1,', 'null', '{"brokers":[{"host":1}],"retired":[]}'])(
    'a state file that reads %j is named, and the sidecar serves',
    async (text) => {
      const { second } = await restarted((_, stateDir) => writeFileSync(join(stateDir, 'broker-ports.json'), text))
      expect(await codeAt(second, (await localPorts(second))[0])).toBe(1)
      expect(second.logs.join()).toMatch(/Cannot read .*broker-ports.json/)
    },
  )
})

test('no broker gets a port that the app has declared', async () => {
  const avoidPorts = Array.from({ length: 65_535 }, (_, index) => index + 1).filter((port) => port % 3 > 0)
  const brokers = Array.from({ length: 20 }, (_, index) => ({ host: '127.0.0.1', port: index + 1 }))
  const ports = await localPorts(await stage(naming(brokers), { avoidPorts }))
  expect(ports.map((port) => port % 3)).toEqual(Array(20).fill(0))
})

describe('a bootstrap address', () => {
  test.each<[string, (socket: Socket) => unknown]>([
    ['refuses', () => {}],
    ['accepts and closes', (socket) => socket.end()],
    ['accepts and resets', (socket) => socket.once('data', () => socket.resetAndDestroy())],
    ['accepts and stays silent', () => {}],
  ])('that %s is passed over from then on, with a warning and a count', async (fault, serve) => {
    const bad = await fakeBroker(serve)
    const staged = await stage(answering(7), { before: [bad.address] })
    if (fault === 'refuses') bad.stop()
    expect([await codeAt(staged), await codeAt(staged)]).toEqual([7, 7])
    expect(staged.logs.filter((line) => line.includes(`Cannot connect to 127.0.0.1:${bad.address.port}`))).toHaveLength(
      1,
    )
    expect(await staged.metric('connect_failures_total')).toBe(1)
  })

  test("whose name leads to a mute broker first leads to the other at the client's next try", async ({ skip }) => {
    skip(process.platform !== 'linux', 'only Linux answers on all of 127.0.0.0/8')
    const found = ['127.0.0.2', '127.0.0.1'].map((address) => ({ address, family: 4 }))
    const staged = await stage(answering(7), { host: 'brokers.test' })
    const mute = createServer((socket) => socket.once('data', () => socket.destroy()))
    await once(mute.listen(staged.broker.address.port, '127.0.0.2'), 'listening')
    const real = dns.lookup as any
    const lookup = vi
      .spyOn(dns, 'lookup')
      .mockImplementation(((host: string, ...rest: any[]) =>
        host === 'brokers.test' ? rest.at(-1)(null, found) : real(host, ...rest)) as any)
    syncBuiltinESMExports()
    onTestFinished(() => {
      mute.close()
      lookup.mockRestore()
      syncBuiltinESMExports()
    })
    await expect(codeAt(staged)).rejects.toThrow('closed')
    expect(await codeAt(staged)).toBe(7)
  })
})

describe('while a broker is down', () => {
  test('its ports refuse by the time the app hears of it, and open again when it is back', async () => {
    const staged = await stage((socket) => naming([{ host: '127.0.0.1', port: socket.localPort }])(socket))
    const [port] = await localPorts(staged)
    const app = await staged.client(port)
    await app.ask(apis.metadata, 1, {})
    staged.broker.stop()
    await app.closed
    expect([await refuses(port!), await refuses(staged.sidecar.port)]).toEqual([true, true])
    expect([(await staged.get('/healthz')).status, (await staged.get('/other')).status]).toEqual([200, 404])

    await staged.broker.restart()
    await eventually(async () =>
      expect([await refuses(port!), await refuses(staged.sidecar.port)]).toEqual([false, false]),
    )
    expect(await localPorts(staged)).toEqual([port])
  })

  test("the other brokers' ports stay open, and its own is open as soon as Kafka names it again", async () => {
    const [down, up] = [await fakeBroker(answering(1)), await fakeBroker(answering(2))]
    const staged = await stage(naming([down.address, up.address]))
    const ports = await localPorts(staged)
    down.stop()
    await expect(codeAt(staged, ports[0])).rejects.toThrow()
    expect([await refuses(ports[0]!), await codeAt(staged, ports[1])]).toEqual([true, 2])
    await down.restart()
    expect(await localPorts(staged)).toEqual(ports)
    expect(await codeAt(staged, ports[0])).toBe(1)
  })
})
