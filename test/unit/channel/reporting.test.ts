import { once } from 'node:events'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import type { Socket } from 'node:net'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { encode, maxMessageBytes } from '../../../channel/peer.ts'
import { capacityUnder } from '../../../operator/channel/listener.ts'
import { FrameSplitter } from '../../../protocol/frames.ts'
import { backoffMs } from '../../../sidecar/operator/reporter.ts'
import { scratch } from '../../support/scratch.ts'
import {
  call,
  closing,
  newPair,
  pair,
  passOn,
  reportOf,
  startOperator,
  startRelay,
  startReporter,
  tokenOf,
  until,
} from './stage.ts'

test('a report arrives, follows each change, and goes with its sidecar', async () => {
  const { port, changes } = await startOperator()
  const pod = startReporter(port, 'a')
  await until(() => changes.length === 1)
  expect(pod.reporter.connected).toBe(true)

  pod.change(reportOf('a', 'member', 'Left'))
  await until(() => changes.length === 2)
  pod.reporter.stop()
  await until(() => changes.length === 3)

  expect(changes.map(({ report }) => report)).toEqual([reportOf('a'), reportOf('a', 'member', 'Left'), undefined])
})

test('a burst of changes ends in the last one, on the same connection', async () => {
  const { port, sidecars, changes } = await startOperator()
  const pod = startReporter(port, 'a')
  await until(() => changes.length === 1)
  for (let count = 1; count <= 2000; count++) {
    pod.change(reportOf('a', `member-${count}`))
    await new Promise(setImmediate)
  }
  await until(() => sidecars.reportOf('a')?.slots[0]?.memberId === 'member-2000')
  expect(pod.rounds).toBe(0)
})

test("a new leader gets the present report with the pod's present token, and the old one keeps none", async () => {
  const first = await startOperator()
  const pod = startReporter(first.port, 'a')
  await until(() => first.changes.length === 1)

  first.resign()
  await until(() => !pod.reporter.connected && !first.sidecars.reportOf('a'))
  pod.change(reportOf('a', 'next'))
  writeFileSync(pod.tokenFile, 'renewed')
  const caller = { namespace: 'shop', name: 'app-0', uid: 'a', instanceId: 'id.a' }
  const identify = async (token: string) => (token === 'renewed' ? caller : 'TokenRefused')
  const second = await startOperator({ port: first.port, identify })

  await until(() => second.changes.length === 1)
  expect(second.sidecars.reportOf('a')).toEqual(reportOf('a', 'next'))
})

test('a sidecar that a follower turns away calls again without waiting', async () => {
  const { port, changes } = await startOperator()
  let calls = 0
  const service = await startRelay(port, (caller, operator) => {
    if (++calls > 4) return passOn(caller, operator)
    caller.destroy()
    operator.destroy()
  })
  const pod = startReporter(service, 'a')
  await until(() => changes.length === 1)
  expect(pod.rounds).toBe(0)
})

test('when the path goes silent both ends notice, and while it lives pings keep a report', async () => {
  const pingMs = 800
  const { port, changes } = await startOperator({ pingMs })
  const paths: [Socket, Socket][] = []
  let cut = false
  let packets = 0
  const relay = await startRelay(port, (caller, operator) => {
    paths.push([caller, operator])
    caller.on('data', (bytes) => cut || (++packets && operator.write(bytes)))
    operator.on('data', (bytes) => cut || caller.write(bytes))
  })
  const pod = startReporter(relay, 'a', { pingMs })
  await until(() => changes.length === 1)
  packets = 0
  await until(() => packets >= 4)
  expect([changes.length, paths.length]).toEqual([1, 1])

  cut = true
  await until(() => changes.length === 2 && !pod.reporter.connected)
  expect(changes[1]).toEqual({ uid: 'a', report: undefined })
  cut = false
  await until(() => changes.length === 3)
})

test('an end pings again only once it is answered, and reports are no answer', async () => {
  const { port, sidecars } = await startOperator({ pingMs: 400 })
  const socket = await call(port, 'a')
  const received: Buffer[] = []
  socket.on('data', (chunk) => received.push(chunk))
  const reports = setInterval(() => socket.write(encode({ type: 'report', report: reportOf('a') })), 100)
  await closing(socket).finally(() => clearInterval(reports))
  await until(() => !sidecars.reportOf('a'))
  const payloads = new FrameSplitter(maxMessageBytes).push(Buffer.concat(received))
  expect(payloads.filter(({ length }) => length === 0)).toHaveLength(1)
})

test("a restarted sidecar's connection ends the last one's report, though that one never closed", async () => {
  const { port, sidecars, changes } = await startOperator()
  const old = await call(port, 'a')
  old.write(encode({ type: 'report', report: reportOf('a', 'old') }))
  await until(() => changes.length === 1)

  startReporter(port, 'a')
  await closing(old)
  await until(() => changes.length === 3)
  expect(changes[1]!.report).toBeUndefined()
  expect(sidecars.reportOf('a')).toEqual(reportOf('a'))
})

test.for([
  [
    'nothing listens',
    'ECONNREFUSED',
    async () => {
      const { port, resign } = await startOperator()
      resign()
      return port
    },
  ],
  [
    'the token is refused',
    'TokenRefused',
    async () => (await startOperator({ identify: async () => 'TokenRefused' })).port,
  ],
  [
    'the API server fails',
    'ReviewFailed',
    async () => (await startOperator({ identify: () => Promise.reject(new Error()) })).port,
  ],
] as const)('when %s, the sidecar says so once', async ([, cause, start]) => {
  const pod = startReporter(await start(), 'a')
  await until(() => pod.rounds > 25)
  expect(pod.lines).toEqual([expect.stringContaining(cause)])
  expect(pod.reporter.connected).toBe(false)
})

test('a missing token file is one more failure', async () => {
  const pod = startReporter((await startOperator()).port, 'a', { tokenFile: '/nowhere/token' })
  await until(() => pod.rounds > 25)
  expect(pod.lines).toEqual([expect.stringContaining('/nowhere/token')])
})

test('the wait grows from half a second to a minute, and is spread', () => {
  expect([0, 5, 12, 1e6].map((failures) => Math.round(backoffMs(failures, 1)))).toEqual([500, 3797, 60_000, 60_000])
  expect(backoffMs(1e6, 0)).toBe(30_000)
})

test.for([
  ['a certificate from nobody it trusts', async () => ({ served: await newPair(), authorities: pair.cert })],
  [
    'a trusted certificate for another name',
    async () => {
      const served = await newPair('other.example')
      return { served, authorities: served.cert }
    },
  ],
] as const)('a server with %s never sees the token', async ([, make]) => {
  const { served, authorities } = await make()
  const tokens: string[] = []
  const { port } = await startOperator({
    served,
    identify: async (token: string) => tokens.push(token) && 'PodUnknown',
  })
  const pod = startReporter(port, 'a', { authorities })
  await until(() => pod.lines.length > 0)
  expect(pod.lines).toEqual([expect.stringMatching(/certificate|altnames/)])
  expect(tokens).toEqual([])
})

test("a sidecar follows the operator's renewals, also across its own restart, and drops what was retired", async () => {
  const stateDir = scratch()
  const [second, third] = [await newPair(), await newPair()]
  const operator = await startOperator()
  const stored = (pem: string) =>
    until(
      () =>
        existsSync(join(stateDir, 'operator-ca.pem')) &&
        readFileSync(join(stateDir, 'operator-ca.pem'), 'utf8') === pem,
    )
  let pod = startReporter(operator.port, 'a', { stateDir })
  async function restart() {
    pod.reporter.stop()
    pod = startReporter(operator.port, 'a', { stateDir })
    await until(() => pod.lines.length > 0)
    return pod.reporter.connected
  }
  await stored(pair.cert)

  operator.sidecars.announce(pair.cert + second.cert)
  await stored(pair.cert + second.cert)
  operator.listener.present(second)
  expect(await restart()).toBe(true)

  operator.sidecars.announce(second.cert + third.cert)
  await stored(second.cert + third.cert)
  operator.listener.present(third)
  expect(await restart()).toBe(true)

  operator.listener.present(pair)
  expect(await restart()).toBe(false)
})

test('a certificate that does not match its key is refused, and the last pair is served on', async () => {
  const { port, listener, changes } = await startOperator()
  const { key } = await newPair()
  expect(() => listener.present({ cert: pair.cert, key })).toThrow()
  startReporter(port, 'a')
  await until(() => changes.length === 1)
})

test('a full operator keeps those that it has, and takes the next when one goes', async () => {
  const { port, sidecars, refusals } = await startOperator({ capacity: 1 })
  const first = startReporter(port, 'a')
  await until(() => sidecars.reportOf('a'))
  startReporter(port, 'b')
  await until(() => refusals.includes('Full'))
  expect([first.rounds, sidecars.reportOf('b')]).toEqual([0, undefined])

  first.reporter.stop()
  await until(() => sidecars.reportOf('b'))
})

test("the operator's memory limit sets how many sidecars it takes", () => {
  const limits = [256 * 2 ** 20, 512 * 2 ** 20, 2 ** 30, 0, undefined]
  expect(limits.map(capacityUnder)).toEqual([1024, 2048, 10_240, Infinity, Infinity])
})

test("a later release's messages and fields are passed over", async () => {
  const { port, changes } = await startOperator()
  const socket = await call(port)
  socket.write(encode({ type: 'hello', token: tokenOf('a'), features: ['more'] }))
  await once(socket, 'data')
  socket.write(encode({ type: 'novelty' }))
  socket.write(encode({ type: 'report', report: { ...reportOf('a'), epoch: 7 } }))
  await until(() => changes.length === 1)
  expect(changes[0]!.report).toEqual(reportOf('a'))
})
