// The sidecar's cost beside its peers. Names of rows as arguments run only those. Needs Linux, for /proc.
import { loadavg } from 'node:os'
import { setTimeout as sleep } from 'node:timers/promises'
import { setup as build } from '../../support/build.ts'
import { chosen } from '../apps.ts'
import { percentile, REPEATS, save, shown, spreads } from '../results.ts'
import { fetcher, producer } from './fetcher.ts'
import { credentials, startOperator } from './operator.ts'
import { ensureHaproxy, startBareNode, startHaproxy, startSidecar, startSource } from './processes.ts'
import { throughput } from './throughput.ts'

const MIB = 1 << 20
const FETCHES = 2000
const ROUND_TRIPS = 20_000

type Figures = Record<string, number>

const compared = (what: string, ours: number, peer: string, theirs: number) => ({
  [`${what}: sidecar`]: ours,
  [`${what}: ${peer}`]: theirs,
  [`${what}: ratio`]: ours / theirs,
})

const keys = await credentials()

/** `requests` is for each connection in each round. */
const TRAFFIC = {
  '1 MiB fetches': { open: fetcher, bytes: MIB, requests: 100, connections: 1 },
  '1 MiB fetches, TLS': { open: fetcher, bytes: MIB, requests: 30, connections: 1, tls: true },
  'producing 1 MiB': { open: producer, bytes: MIB, requests: 50, connections: 1 },
  'producing 16 KiB': { open: producer, bytes: 16 << 10, requests: 500, connections: 1 },
  '1 KiB fetches': { open: fetcher, bytes: 1 << 10, requests: 500, connections: 1 },
  '200 connections': { open: fetcher, bytes: 256 << 10, requests: 1, connections: 200 },
}
const ROUNDS = 20

/** The proxies take turns in short rounds, so that whatever else the machine does hits both alike. */
async function cpuOf(plain: string, { open, bytes, requests, connections, tls }: any) {
  const secure = tls && (await startSource(keys.pem))
  const source = secure ? `localhost:${secure.port}` : plain
  const proxies = [
    await startSidecar(source, undefined, tls && [`--tls-ca=${keys.ca}`]),
    await startHaproxy(source.replace('localhost', '127.0.0.1'), tls && `ssl ca-file ${keys.ca} verifyhost localhost`),
  ]
  const crowds: any[][] = await Promise.all(
    proxies.map(({ port }) => Promise.all(Array.from({ length: connections }, () => open(port, bytes)))),
  )
  async function rounds(count: number) {
    for (let round = 0; round < count; round++)
      for (const clients of crowds) await Promise.all(clients.map((client) => client.repeat(requests)))
  }
  await rounds(ROUNDS / 2)
  const before = proxies.map((proxy) => proxy.cpuSeconds())
  await rounds(ROUNDS)
  const gigabytes = (ROUNDS * connections * requests * bytes) / 1e9
  const perGigabyte = proxies.map((proxy, index) => (proxy.cpuSeconds() - before[index]!) / gigabytes)
  for (const { socket } of crowds.flat()) socket.destroy()
  await Promise.all([...proxies, ...(secure ? [secure] : [])].map((each) => each.stop()))
  return perGigabyte
}

async function cpu(source: string): Promise<Figures> {
  const figures: Figures = {}
  for (const name of chosen(TRAFFIC, process.env.TRAFFIC)) {
    const [ours, theirs] = await cpuOf(source, TRAFFIC[name])
    Object.assign(figures, compared(`CPU s per GB, ${name}`, ours!, 'HAProxy', theirs!))
  }
  return figures
}

async function latency(source: string): Promise<Figures> {
  const proxies = [await startSidecar(source), await startHaproxy(source)]
  const ports = [Number(source.split(':')[1]), ...proxies.map(({ port }) => port)]
  const paths = await Promise.all(ports.map(async (port) => ({ ...(await fetcher(port, 100)), us: [] as number[] })))
  for (const path of paths) await path.repeat(ROUND_TRIPS / 2)
  for (let round = 0; round < ROUND_TRIPS / 100; round++) {
    for (const path of paths) {
      for (let trip = 0; trip < 100; trip++) {
        const began = performance.now()
        await path.next()
        path.us.push(1000 * (performance.now() - began))
      }
    }
  }
  for (const { socket } of paths) socket.destroy()
  await Promise.all(proxies.map((proxy) => proxy.stop()))
  function added(rank: number) {
    const [direct, ours, theirs] = paths.map(({ us }) => percentile(us, rank / 100))
    return compared(`added round trip µs, p${rank}`, ours! - direct!, 'HAProxy', theirs! - direct!)
  }
  return { ...added(50), ...added(99) }
}

/** The peak is over four connections at full speed, while a fifth has asked for 640 MiB and reads nothing. */
async function memory(source: string): Promise<Figures> {
  const [sidecar, bare] = [await startSidecar(source), await startBareNode()]
  const operator = await startOperator(keys)
  const spare = await startSidecar(source, undefined, operator.flags)
  await operator.reported
  await sleep(2000)
  const [idle, reporting, floor] = [sidecar, spare, bare].map((each) => each.megabytes('VmRSS')) as [
    number,
    number,
    number,
  ]
  await spare.stop()
  const stalled = await fetcher(sidecar.port, 64 * MIB)
  stalled.socket.pause()
  for (let count = 0; count < 10; count++) void stalled.next()
  const clients = await Promise.all([1, 2, 3, 4].map(() => fetcher(sidecar.port, MIB)))
  await Promise.all(clients.map((client) => client.repeat(FETCHES / 2)))
  const peak = sidecar.megabytes('VmHWM')
  for (const { socket } of [stalled, ...clients]) socket.destroy()
  await Promise.all([sidecar.stop(), bare.stop()])
  return {
    ...compared('idle MiB', idle, 'Node', floor),
    ...compared('idle MiB as a spare that reports', reporting, 'Node', floor),
    ...compared('peak MiB', peak, 'Node', floor),
  }
}

/** Each consumer has a connection that idles and one that fetches 8 MB at a time, and stalls now and then. */
async function crowd(source: string): Promise<Figures> {
  const figures: Figures = {}
  for (const consumers of [48, 480]) {
    const sidecar = await startSidecar(source)
    const open = (bytes: number) => Promise.all(Array.from({ length: consumers }, () => fetcher(sidecar.port, bytes)))
    const [idlers, readers] = [await open(100), await open(8e6)]
    await Promise.all(idlers.map((idler) => idler.next()))
    const began = performance.now()
    const reading = readers.map(async ({ socket, next }, index) => {
      for (let round = 0; round < 4; round++) {
        if ((index + round) % 2 === 0) setTimeout(socket.pause().resume.bind(socket), 200)
        await next()
      }
    })
    await Promise.all(reading)
    figures[`${consumers} consumers: MB/s`] = (consumers * 4 * 8 * 1000) / (performance.now() - began)
    figures[`${consumers} consumers: peak MiB`] = sidecar.megabytes('VmHWM')
    for (const { socket } of [...idlers, ...readers]) socket.destroy()
    await sidecar.stop()
  }
  return figures
}

async function start(source: string): Promise<Figures> {
  const [ours, theirs] = [[] as number[], [] as number[]]
  for (let count = 0; count < 7; count++) {
    const [sidecar, bare] = [await startSidecar(source), await startBareNode()]
    ours.push(sidecar.startMs)
    theirs.push(bare.startMs)
    await Promise.all([sidecar.stop(), bare.stop()])
  }
  return compared('start ms', percentile(ours, 0.5), 'Node', percentile(theirs, 0.5))
}

const rows = { cpu, latency, memory, crowd, start, throughput }
const asked = process.argv.slice(2)
if (asked.some((name) => !Object.hasOwn(rows, name))) throw new Error(`The rows are ${Object.keys(rows).join(', ')}.`)

await Promise.all([ensureHaproxy(), build()])
const source = await startSource()
const loadAtStart = loadavg()[0]
const figures = {}
for (const [name, measure] of Object.entries(rows)) {
  if (asked.length > 0 && !asked.includes(name)) continue
  const repeats: Figures[] = []
  for (let count = 0; count < REPEATS; count++) repeats.push(await measure(`127.0.0.1:${source.port}`))
  const row = spreads(repeats)
  for (const [figure, spread] of Object.entries(row)) console.log(figure.padEnd(50), shown(spread))
  Object.assign(figures, row)
}
await source.stop()
console.log(`Load average at the start: ${loadAtStart}`)
if (asked.length === 0) save('sidecar', { loadAtStart, repeats: REPEATS, figures })
