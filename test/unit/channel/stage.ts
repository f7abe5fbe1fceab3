// Both ends of the channel over real TLS on loopback. Only the API server's answer to a token is made up.
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { type AddressInfo, connect as connectTcp, createServer, type Server, type Socket } from 'node:net'
import { join } from 'node:path'
import { connect } from 'node:tls'
import { onTestFinished, vi } from 'vitest'
import type { Command, Report } from '../../../channel/messages.ts'
import { encode } from '../../../channel/peer.ts'
import type { Caller, Identify } from '../../../operator/channel/identify.ts'
import { Listener } from '../../../operator/channel/listener.ts'
import { Sidecars } from '../../../operator/channel/sidecars.ts'
import { issue } from '../../../operator/webhook/certificates.ts'
import { Reporter, type Reporting } from '../../../sidecar/operator/reporter.ts'
import { scratch } from '../../support/scratch.ts'

export const newPair = (host = 'localhost') => issue(host, Date.now(), 3_600_000)
export const pair = await newPair()
export const until = <T>(check: () => T) => vi.waitUntil(check, { timeout: 30_000, interval: 2 })
export const closing = (socket: Socket) => until(() => socket.destroyed)

export const tokenOf = (uid: string) => `token of ${uid}`

export const reportOf = (uid: string, memberId = 'member', state = 'Connected') =>
  ({ terminating: false, slots: [{ groupId: 'payments', instanceId: `id.${uid}`, memberId, state }] }) as Report

const identify: Identify = async (token) => {
  const uid = /^token of (\w+)$/.exec(token)?.[1]
  return uid ? { namespace: 'shop', name: 'app-0', uid } : 'TokenRefused'
}

const portOf = (server: Server) => (server.address() as AddressInfo).port

export async function startOperator({ port = 0, capacity = 1000, served = pair, ...options }: any = {}) {
  /** Every change that the reconcile loop would hear of. */
  const changes: { uid: string; report?: Report }[] = []
  const refusals: string[] = []
  const sidecars: Sidecars = new Sidecars({
    identify,
    onChange: ({ uid }: Caller) => changes.push({ uid, report: sidecars.reportOf(uid) }),
    onRejection: (reason) => refusals.push(reason),
    ...options,
  })
  const accept = (socket: Socket) => sidecars.accept(socket)
  const listener = new Listener({ accept, capacity, onOverflow: (reason) => refusals.push(reason) })
  listener.present(served)
  sidecars.announce(served.cert)
  const term = new AbortController()
  const resign = () => term.abort()
  onTestFinished(resign)
  return { port: portOf(await listener.open(port, term.signal)), sidecars, listener, changes, refusals, resign }
}

export function startReporter(port: number, uid: string, options: Partial<Reporting> = {}) {
  const tokenFile = join(scratch(), 'token')
  writeFileSync(tokenFile, tokenOf(uid))
  const pod = { report: reportOf(uid), lines: [] as string[], commands: [] as Command[], rounds: 0, tokenFile }
  const reporter = new Reporter({
    address: { host: 'localhost', port },
    authorities: pair.cert,
    tokenFile,
    report: () => pod.report,
    obey: (command) => pod.commands.push(command),
    log: { info: (line) => pod.lines.push(line), problem: (line) => pod.lines.push(line) },
    backoffMs() {
      pod.rounds++
      return 2
    },
    ...options,
  })
  reporter.run()
  onTestFinished(() => reporter.stop())
  function change(report: Report) {
    pod.report = report
    reporter.changed()
  }
  return Object.assign(pod, { reporter, change })
}

/** A connection on which a test writes what it likes. With a UID it has been welcomed as that pod. */
export async function call(port: number, uid?: string) {
  const socket = connect({ host: 'localhost', port, ca: pair.cert }).setNoDelay()
  await once(socket, 'secureConnect')
  socket.on('error', () => {}).resume()
  if (uid) {
    socket.write(encode({ type: 'hello', token: tokenOf(uid) }))
    await once(socket, 'data')
  }
  return socket
}

export async function listen(server: Server) {
  await once(server.listen(0, 'localhost'), 'listening')
  onTestFinished(() => void server.close())
  return portOf(server)
}

/** Something on the path. `wire` joins each caller to the operator, or does not. */
export const startRelay = (port: number, wire: (caller: Socket, operator: Socket) => void) =>
  listen(
    createServer({ noDelay: true }, (caller) => {
      const operator = connectTcp({ port, host: 'localhost', noDelay: true })
      for (const socket of [caller, operator]) socket.on('error', () => {})
      wire(caller, operator)
    }),
  )

export function passOn(caller: Socket, operator: Socket) {
  caller.pipe(operator).pipe(caller)
}
