import { once } from 'node:events'
import { connect, createServer, type Socket } from 'node:net'
import { expect, onTestFinished, vi } from 'vitest'
import { FrameSplitter, frame } from '../../../protocol/frames.ts'
import { portOf } from '../../../sidecar/brokers/port.ts'
import { startSidecar } from '../../../sidecar/sidecar.ts'
import { WireClient } from './wire-client.ts'

export const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 60_000, interval: 20 })

/** Answers every request with its correlation id and then `body`. */
export const replying = (body: Buffer) => (socket: Socket) => {
  const splitter = new FrameSplitter(2 ** 31)
  socket.on('data', (chunk) => {
    for (const payload of splitter.push(chunk)) socket.write(frame(payload.subarray(4, 8), body))
  })
}

/** A broker that does as it is told. */
export async function fakeBroker(serve: (socket: Socket) => void) {
  const sockets = new Set<Socket>()
  const server = createServer((socket) => {
    sockets.add(socket.on('error', () => {}))
    serve(socket)
  })
  const start = (port: number) => once(server.listen(port, '127.0.0.1'), 'listening')
  await start(0)
  const address = { host: '127.0.0.1', port: portOf(server) }
  onTestFinished(() => void server.close())
  function stop() {
    server.close()
    for (const socket of sockets) socket.destroy()
  }
  return { address, stop, restart: () => start(address.port) }
}

export async function refuses(port: number) {
  const socket = connect(port, '127.0.0.1')
  const error = await once(socket, 'connect').catch((error) => error)
  socket.destroy()
  return error.code === 'ECONNREFUSED'
}

/** A sidecar in front of a fake broker. Any brokers in `before` are tried first. */
export async function stage(serve: (socket: Socket) => void, { before = [], host = '127.0.0.1', ...own }: any = {}) {
  const broker = await fakeBroker(serve)
  const logs: string[] = []
  const upstream = [...before, { ...broker.address, host }]
  const options = { upstream, listen: 0, httpPort: 0, groups: ['g'], instanceId: 'pod', leaveGraceMs: 60_000, ...own }
  const sidecar = await startSidecar(options, { write: (line) => void logs.push(line) })
  const clients: WireClient[] = []
  onTestFinished(async () => {
    await Promise.all(clients.map((each) => each.close()))
    void sidecar.drain()
  })
  const get = (path: string) => fetch(`http://127.0.0.1:${sidecar.httpPort}${path}`)
  const metric = async (name: string) =>
    Number((await (await get('/metrics')).text()).split(`\nseatkeeper_sidecar_${name} `)[1]!.split('\n')[0])
  const client = async (port = sidecar.port) => clients[clients.push(await WireClient.connect(port)) - 1]!

  /** The value at which a counter comes to rest. */
  async function plateau(name: string) {
    const readings: number[] = []
    await eventually(async () => {
      readings.unshift(await metric(name))
      expect(readings[0]! > 0 && readings[0] === readings[10]).toBe(true)
    })
    return readings[0]!
  }
  return { sidecar, broker, logs, get, metric, plateau, client }
}
