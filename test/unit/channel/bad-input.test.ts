import { once } from 'node:events'
import { connect, type Socket } from 'node:net'
import { createServer } from 'node:tls'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { encode, maxMessageBytes } from '../../../channel/peer.ts'
import { frame } from '../../../protocol/frames.ts'
import {
  call,
  closing,
  listen,
  pair,
  reportOf,
  startOperator,
  startRelay,
  startReporter,
  tokenOf,
  until,
} from './stage.ts'

const runs = { seed: 12, numRuns: 60 }

const bytes = fc.uint8Array({ minLength: 1, maxLength: 200 }).map((array) => Buffer.from(array))
const json = (value: unknown) => frame(Buffer.from(JSON.stringify(value)))
const oversized = fc.integer({ min: maxMessageBytes + 1, max: 2 ** 32 - 1 }).map((size) => {
  const header = Buffer.alloc(4)
  header.writeUInt32BE(size)
  return header
})
const garbage = fc.oneof(
  bytes,
  bytes.map((each) => frame(each)),
  fc.jsonValue().map(json),
  oversized,
)
const noText = fc.jsonValue().filter((value) => typeof value !== 'string')
const malformedReport = fc
  .oneof(
    fc.jsonValue(),
    fc.record({ terminating: fc.string(), slots: fc.constant([]) }),
    fc.tuple(fc.constantFrom('groupId', 'instanceId', 'memberId', 'state'), noText).map(([field, value]) => ({
      terminating: false,
      slots: [{ ...reportOf('b').slots[0], [field]: value }],
    })),
    fc.string().map((state) => reportOf('b', 'member', state)),
  )
  .map((report) => json({ type: 'report', report }))
const operatorsOwn = fc
  .constantFrom(
    { type: 'welcome' },
    { type: 'trust', authorities: pair.cert },
    { type: 'refusal', reason: 'PodUnknown' },
  )
  .map(encode)
const forged = encode({ type: 'report', report: reportOf('a', 'member', 'Left') })
const badHello = fc.oneof(fc.string(), noText).map((token) => json({ type: 'hello', token }))

/** An operator to which the pod `a` reports. Nothing that follows may disturb that. */
async function withHonestPod(options?: object) {
  const operator = await startOperator(options)
  const pod = startReporter(operator.port, 'a')
  await until(() => operator.changes.length === 1)
  operator.changes.length = 0
  function expectUndisturbed() {
    expect(operator.changes.filter(({ uid }) => uid === 'a')).toEqual([])
    expect(operator.sidecars.reportOf('a')).toEqual(reportOf('a'))
    expect(pod.rounds).toBe(0)
  }
  return { ...operator, expectUndisturbed }
}

/** The operator has dealt with all of it once it has closed its side too. */
function sendAll(socket: Socket, messages: Buffer[]) {
  socket.end(Buffer.concat(messages))
  return closing(socket)
}

test('nothing that is sent without TLS changes anything', async () => {
  const { port, changes, expectUndisturbed } = await withHonestPod()
  const plain = fc.constantFrom(encode({ type: 'hello', token: tokenOf('a') }), forged)
  await fc.assert(
    fc.asyncProperty(fc.array(fc.oneof(garbage, plain)), async (messages) => {
      await sendAll(
        connect(port, 'localhost')
          .on('error', () => {})
          .resume(),
        messages,
      )
      expect(changes).toEqual([])
    }),
    runs,
  )
  expectUndisturbed()
})

test('nothing that is sent without a good token changes anything', async () => {
  const { port, changes, expectUndisturbed } = await withHonestPod()
  await fc.assert(
    fc.asyncProperty(fc.array(fc.oneof(garbage, badHello, operatorsOwn, fc.constant(forged))), async (messages) => {
      await sendAll(await call(port), messages)
      expect(changes).toEqual([])
    }),
    runs,
  )
  expectUndisturbed()
})

test("a pod's garbage, its second hello and the operator's own words never become a report", async () => {
  const { port, changes, expectUndisturbed } = await withHonestPod()
  const secondHello = fc.constant(encode({ type: 'hello', token: tokenOf('a') }))
  await fc.assert(
    fc.asyncProperty(fc.array(fc.oneof(garbage, malformedReport, operatorsOwn, secondHello)), async (messages) => {
      await sendAll(await call(port, 'b'), messages)
      expect(changes).toEqual([])
    }),
    { ...runs, numRuns: 150 },
  )
  expectUndisturbed()
})

test('a report counts for the pod that was identified, whatever it says of itself', async () => {
  const { port, changes, expectUndisturbed } = await withHonestPod()
  const report = reportOf('a', 'member', 'Left')
  await sendAll(await call(port, 'b'), [encode({ type: 'report', uid: 'a', report })])
  await until(() => changes.length === 2)
  expect(changes.splice(0)).toEqual([
    { uid: 'b', report },
    { uid: 'b', report: undefined },
  ])
  expectUndisturbed()
})

test('records that are replayed, reordered, reflected, dropped or altered on the path end the connection', async () => {
  const { port, changes, expectUndisturbed } = await withHonestPod()
  let path: { operator: Socket; held?: Buffer[]; fromOperator: Buffer[]; fromCaller: Buffer[] }
  const relay = await startRelay(port, (caller, operator) => {
    const own: typeof path = { operator, fromOperator: [], fromCaller: [] }
    path = own
    caller.on('data', (record) =>
      own.held ? own.held.push(record) : own.fromCaller.push(record) && operator.write(record),
    )
    operator.on('data', (record) => own.fromOperator.push(record)).pipe(caller)
  })
  const sent = [0, 1, 2].map((index) => reportOf('b', `member-${index}`))
  const step = fc.oneof(
    { weight: 6, arbitrary: fc.nat(2) },
    fc.constant('reflected'),
    fc.constant('of an earlier connection'),
    fc.record({ altered: fc.nat(2), at: fc.nat() }),
  )
  let earlier: Buffer = Buffer.from('none yet')

  await fc.assert(
    fc.asyncProperty(fc.nat(3), fc.array(step, { maxLength: 5 }), async (honest, more) => {
      const steps = [...[0, 1, 2].slice(0, honest), ...more]
      const socket = await call(relay, 'b')
      const held: Buffer[] = []
      path.held = held
      for (const [index, report] of sent.entries()) {
        socket.write(encode({ type: 'report', report }))
        await until(() => held.length > index)
      }
      const records = steps.map((each) => {
        if (typeof each === 'number') return held[each]!
        if (typeof each === 'string') return each === 'reflected' ? path.fromOperator.at(-1)! : earlier
        // Past the record's header, whose version TLS 1.3 does not read.
        const record = Buffer.from(held[each.altered]!)
        record[5 + (each.at % (record.length - 5))]! ^= 1
        return record
      })
      earlier = held[0]!
      await sendAll(path.operator, records)
      socket.destroy()
      await until(() => changes.at(-1)?.report === undefined)

      // Only what came in its right place before the first fault is heard.
      const firstFault = steps.findIndex((each, index) => each !== index)
      const heard = changes.splice(0).flatMap(({ report }) => report ?? [])
      expect(heard).toEqual(sent.slice(0, firstFault < 0 ? steps.length : firstFault))

      // Nor does the whole conversation work a second time.
      const again = connect(port, 'localhost')
        .on('error', () => {})
        .resume()
      await sendAll(again, [...path.fromCaller, ...held])
      expect(changes).toEqual([])
    }),
    runs,
  )
  expectUndisturbed()
})

test('a report that is sent before the welcome is not heard, even with a good token', async () => {
  const { port, changes } = await startOperator()
  await sendAll(await call(port), [encode({ type: 'hello', token: tokenOf('a') }), forged])
  expect(changes).toEqual([])
})

test.for([
  ['floods', 'b', Buffer.alloc(4 * 1000)],
  ['is a stranger with much to say', undefined, frame(Buffer.alloc(maxMessageBytes)).subarray(0, 20_000)],
] as const)('a caller that %s is cut off at once', async ([, uid, message]) => {
  const { port } = await startOperator({ pingMs: 600_000 })
  const socket = await call(port, uid)
  socket.write(message)
  await closing(socket)
})

test('a stranger that only pings is cut off', async () => {
  const socket = await call((await startOperator({ pingMs: 100 })).port)
  const pings = setInterval(() => socket.write(frame()), 20)
  await closing(socket).finally(() => clearInterval(pings))
})

test("garbage and the sidecar's own words neither welcome it nor change whom it trusts", async () => {
  const callers: Socket[] = []
  const port = await listen(createServer(pair, (socket) => callers.push(socket.on('error', () => {}))))
  const pod = startReporter(port, 'a')
  const badTrust = fc.jsonValue().map((authorities) => json({ type: 'trust', authorities }))
  await fc.assert(
    fc.asyncProperty(fc.array(fc.oneof(garbage, badTrust, badHello, fc.constant(forged))), async (messages) => {
      // That it calls again, and trusts this server, is the proof.
      const socket = await until(() => callers.shift())
      await once(socket, 'data')
      await sendAll(socket, messages)
      expect(pod.lines).not.toContain('Reporting to the operator.')
    }),
    runs,
  )
  await until(() => callers.length > 0)
})
