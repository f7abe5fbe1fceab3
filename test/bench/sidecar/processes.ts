import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { connect } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { execa } from 'execa'
import { freePort } from '../../lab/kafka/index.ts'
import { cli } from '../../support/cli.ts'

// By default a signal ends Node without its exit handlers.
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1))

export const cpuSecondsOf = (pid: number) =>
  readdirSync(`/proc/${pid}/task`).reduce(
    (sum, task) => sum + Number.parseInt(readFileSync(`/proc/${pid}/task/${task}/schedstat`, 'utf8'), 10) / 1e9,
    0,
  )

/** A process that ends with this one, and what Linux has counted for it. */
function launch(program: string, args: string[]) {
  const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'inherit'] })
  const kill = () => child.kill('SIGKILL')
  process.once('exit', kill)
  const proc = (file: string) => readFileSync(`/proc/${child.pid}/${file}`, 'utf8')
  return {
    output: child.stdout,
    cpuSeconds: () => cpuSecondsOf(child.pid!),
    /** VmRSS is the resident memory now, and VmHWM its peak. */
    megabytes: (field: 'VmRSS' | 'VmHWM') => Number(new RegExp(`${field}:\\s*(\\d+)`).exec(proc('status'))![1]) / 1024,
    async stop() {
      process.off('exit', kill)
      kill()
      await once(child, 'exit')
    },
  }
}

/** Resolves at the first line of output, which these programs print once they listen. */
async function launchNode(...args: string[]) {
  const began = performance.now()
  const node = launch(process.execPath, args)
  const [line] = await once(createInterface(node.output), 'line')
  return { ...node, said: JSON.parse(line), startMs: performance.now() - began }
}

export const startBareNode = () =>
  launchNode('-e', "require('net').createServer().listen(0, '127.0.0.1', () => console.log(0))")

export async function startSource(...pem: string[]) {
  const source = await launchNode('--import', 'tsx', fileURLToPath(new URL('source.ts', import.meta.url)), ...pem)
  return { ...source, port: source.said as number }
}

export async function startSidecar(upstream: string, groups = ['bench'], more: string[] = []) {
  const flags = [`--upstream=${upstream}`, '--listen=0', '--http-port=0', '--instance-id=bench']
  const sidecar = await launchNode(cli, 'sidecar', ...flags, ...more, ...groups.map((group) => `--group=${group}`))
  return { ...sidecar, port: sidecar.said.port as number }
}

/** TCP mode, and otherwise HAProxy's defaults. */
export async function startHaproxy(upstream: string, serverOptions = '') {
  const port = await freePort()
  const dir = mkdtempSync(join(tmpdir(), 'seatkeeper-haproxy-'))
  const timeouts = ['connect', 'client', 'server'].map((side) => `timeout ${side} 10m`)
  const lines = ['global', 'maxconn 500', 'listen kafka', 'mode tcp', ...timeouts, `bind 127.0.0.1:${port}`]
  writeFileSync(join(dir, 'config'), `${[...lines, `server source ${upstream} ${serverOptions}`].join('\n')}\n`)
  const haproxy = launch('haproxy', ['-db', '-f', join(dir, 'config')])
  for (let tries = 0; !(await accepts(port)); tries++) {
    if (tries === 600) throw new Error('HAProxy did not start.')
    await sleep(50)
  }
  rmSync(dir, { recursive: true })
  return { ...haproxy, port }
}

async function accepts(port: number) {
  const socket = connect(port, '127.0.0.1')
  return once(socket, 'connect')
    .then(Boolean, () => false)
    .finally(() => socket.destroy())
}

export async function ensureHaproxy() {
  if (!(await execa({ reject: false })`haproxy -v`).failed) return
  if (process.getuid?.() !== 0) throw new Error('The benchmark compares with HAProxy. Put haproxy on the PATH.')
  console.error('Installing HAProxy with apt')
  const apt = execa({ env: { DEBIAN_FRONTEND: 'noninteractive' } })
  await apt`apt-get update -qq`
  await apt`apt-get install -qq --no-install-recommends haproxy`
}
