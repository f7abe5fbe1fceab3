// The sidecar's cost beside its peers. Names of rows as arguments run only those. Needs Linux, for /proc.
import { loadavg } from 'node:os'
import { setTimeout as sleep } from 'node:timers/promises'
import { setup as build } from '../../support/build.ts'
import { percentile, REPEATS, save, shown, spreads } from '../results.ts'
import { fetcher } from './fetcher.ts'
import { ensureHaproxy, startBareNode, startHaproxy, startSidecar, startSource } from './processes.ts'
import { throughput } from './throughput.ts'

const MIB = 1 << 20
const WARM_UP_FETCHES = 1000
const FETCHES = 2000
const ROUND_TRIPS = 20_000

type Figures = Record<string, number>

const compared = (what: string, ours: number, peer: string, theirs: number) => ({
  [`${what}: sidecar`]: ours,
  [`${what}: ${peer}`]: theirs,
  [`${what}: ratio`]: ours / theirs,
})

/** The proxies take turns in short rounds, so that whatever else the machine does hits both alike. */
async function cpu(source: string): Promise<Figures> {
  const proxies = [await startSidecar(source), await startHaproxy(source)]
  const clients = await Promise.all(proxies.map(({ port }) => fetcher(port, MIB)))
  for (const client of clients) await client.repeat(WARM_UP_FETCHES)
  const before = proxies.map((proxy) => proxy.cpuSeconds())
  for (let round = 0; round < FETCHES / 100; round++) for (const client of clients) await client.repeat(100)
  const [ours, theirs] = proxies.map((proxy, index) => (proxy.cpuSeconds() - before[index]!) / ((FETCHES * MIB) / 1e9))
  for (const { socket } of clients) socket.destroy()
  await Promise.all(proxies.map((proxy) => proxy.stop()))
  return compared('CPU s per GB', ours!, 'HAProxy', theirs!)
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
  await sleep(2000)
  const [idle, floor] = [sidecar.megabytes('VmRSS'), bare.megabytes('VmRSS')]
  const stalled = await fetcher(sidecar.port, 64 * MIB)
  stalled.socket.pause()
  for (let count = 0; count < 10; count++) void stalled.next()
  const clients = await Promise.all([1, 2, 3, 4].map(() => fetcher(sidecar.port, MIB)))
  await Promise.all(clients.map((client) => client.repeat(FETCHES / 2)))
  const peak = sidecar.megabytes('VmHWM')
  for (const { socket } of [stalled, ...clients]) socket.destroy()
  await Promise.all([sidecar.stop(), bare.stop()])
  return { ...compared('idle MiB', idle, 'Node', floor), ...compared('peak MiB', peak, 'Node', floor) }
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
  for (const [figure, spread] of Object.entries(row)) console.log(figure.padEnd(40), shown(spread))
  Object.assign(figures, row)
}
await source.stop()
console.log(`Load average at the start: ${loadAtStart}`)
if (asked.length === 0) save('sidecar', { loadAtStart, repeats: REPEATS, figures })
