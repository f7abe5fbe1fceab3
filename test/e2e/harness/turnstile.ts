import { once } from 'node:events'
import { type AddressInfo, createServer, type Socket } from 'node:net'
import { preload } from './preload.ts'
import type { Scenario } from './scenario.ts'
import { until } from './until.ts'

/** Listens where pods can reach it, until the scenario ends. */
export async function listenInLab(scenario: Scenario, serve: (socket: Socket) => void, fixedPort = 0) {
  const server = createServer((socket) => {
    socket.on('error', () => {})
    scenario.signal.addEventListener('abort', () => socket.destroy())
    serve(socket)
  })
  await once(server.listen({ host: process.env.LAB_ADDRESS, port: fixedPort, signal: scenario.signal }), 'listening')
  const { address: host, port } = server.address() as AddressInfo
  return { host, port }
}

/** Loaded beforehand, so that a process that is let through joins at once. */
const KAFKAJS = 'file:///app/node_modules/kafkajs/index.js'

const askFirst = ({ host, port }: { host: string; port: number }) => `
  import { once } from 'node:events'
  import { connect } from 'node:net'
  import '${KAFKAJS}'
  process.once('SIGTERM', process.exit)
  const socket = connect(${port}, '${host}')
  socket.write(process.env.HOSTNAME)
  if (String(await once(socket, 'data')) === 'crash') process.exit(1)
  process.off('SIGTERM', process.exit)`

const askInBash = ({ host, port }: { host: string; port: number }, name: string) =>
  `trap exit TERM; exec 3<>/dev/tcp/${host}/${port}; printf ${name} >&3; read -r order <&3; [[ $order != crash ]] || exit 1`

/** Each process of an app that is given `env` or `command` asks here before it starts. So a test decides how slow a start is. */
export async function openTurnstile(scenario: Scenario) {
  const orders = new Map<string, 'wait' | 'crash'>()
  const waiting = new Map<string, Socket>()
  function answer(pod: string) {
    if (orders.get(pod) === 'wait') return
    waiting.get(pod)?.end(orders.get(pod) ?? 'start')
    waiting.delete(pod)
  }
  const address = await listenInLab(scenario, (socket) =>
    socket.once('data', (pod) => {
      waiting.set(String(pod), socket)
      answer(String(pod))
    }),
  )
  return {
    env: preload(askFirst(address)),
    /** For the Java image. The process goes by its pod's name, and then the suffix. */
    command: (script: string, suffix = '') => ['bash', '-c', `${askInBash(address, `$HOSTNAME${suffix}`)}; ${script}`],
    /** The pod's next processes run, but do not consume until `open`. */
    shut: (pod: string) => void orders.set(pod, 'wait'),
    /** The pod's next processes exit before they connect to Kafka. */
    crash: (pod: string) => void orders.set(pod, 'crash'),
    open(pod: string) {
      orders.delete(pod)
      answer(pod)
    },
    untilWaiting: (pod: string) => until(`${pod} at the turnstile`, () => waiting.get(pod)?.destroyed === false),
  }
}
