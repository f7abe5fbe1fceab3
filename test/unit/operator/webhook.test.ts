import { createPrivateKey, generateKeyPairSync, X509Certificate } from 'node:crypto'
import { once } from 'node:events'
import { Agent, request } from 'node:https'
import { json } from 'node:stream/consumers'
import { connect } from 'node:tls'
import { pino } from 'pino'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { Metrics } from '../../../operator/metrics.ts'
import { issue } from '../../../operator/webhook/certificates.ts'
import { ownerFinder } from '../../../operator/webhook/owners.ts'
import { serveWebhook } from '../../../operator/webhook/server.ts'
import { keepTrust } from '../../../operator/webhook/trust.ts'
import { freePort } from '../../lab/kafka/ports.ts'

test('a replica leaves it to the caller to close a connection, and still answers on it while it stops', async () => {
  const [port, pair, ended] = [await freePort(), await issue('webhook', Date.now(), 3_600_000), new AbortController()]
  onTestFinished(() => ended.abort())
  const serving = { port, keyPair: async () => pair, refreshMs: 60_000, metrics: new Metrics() }
  const admit = async () => ({ instanceId: 'app-0', patch: [] })
  const stop = await serveWebhook({ ...serving, admit, log: pino({ enabled: false }) }, ended.signal)
  const agent = new Agent({ keepAlive: true, ca: pair.cert, servername: 'webhook' })
  async function ask() {
    const options = { agent, method: 'POST', headers: { 'content-type': 'application/json' } }
    const review = JSON.stringify({ request: { uid: 'u', namespace: 'shop', object: { metadata: {} } } })
    const answer: any = await new Promise((resolve, reject) =>
      request(`https://127.0.0.1:${port}/inject`, options, resolve).on('error', reject).end(review),
    )
    const { response }: any = await json(answer)
    return { patchType: response.patchType, ...answer.headers }
  }

  const first = await ask()
  expect(first).toMatchObject({ patchType: 'JSONPatch', connection: 'keep-alive' })
  // The API server has Go's default idle timeout.
  expect(Number(first['keep-alive'].replace('timeout=', ''))).toBeGreaterThan(90)
  const stopped = stop()
  expect(await ask()).toMatchObject({ patchType: 'JSONPatch', connection: 'close' })
  await stopped
})

describe('a certificate that cannot be served', () => {
  const newPair = () => issue('webhook', Date.now(), 3_600_000)
  const rsaKey = () =>
    generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ type: 'pkcs8', format: 'pem' })

  test.concurrent.for<[string, () => Promise<object>]>([
    ["has another's key", async () => ({ key: (await newPair()).key })],
    ['has a key of another type', async () => ({ key: rsaKey() })],
    ['has half a key', async () => ({ key: (await newPair()).key.slice(0, 100) })],
  ])(
    'because it %s leaves the last good pair in use, until a good one comes',
    { timeout: 30_000 },
    async ([, damage], t) => {
      const [port, first, next, ended] = [await freePort(), await newPair(), await newPair(), new AbortController()]
      const warnings: string[] = []
      let offered = first
      const log = pino({ level: 'warn' }, { write: (line) => warnings.push(line) })
      const serving: any = { port, keyPair: async () => offered, refreshMs: 10, metrics: new Metrics(), log }
      const stop = await serveWebhook(serving, ended.signal)
      t.onTestFinished(() => void stop().then(() => ended.abort()))
      async function serves({ cert }) {
        const socket = connect({ host: '127.0.0.1', port, ca: cert, servername: 'webhook' })
        return once(socket, 'secureConnect')
          .then(
            () => true,
            () => false,
          )
          .finally(() => socket.destroy())
      }

      offered = { ...next, ...(await damage()) }
      await t.expect.poll(() => warnings[0], { timeout: 10_000 }).toContain('certificate and key')
      t.expect(await serves(first)).toBe(true)
      offered = next
      await t.expect.poll(() => serves(next), { timeout: 10_000 }).toBe(true)
    },
  )

  test("is replaced if it is in the operator's own Secret", async () => {
    const [pair, other] = [await newPair(), await newPair()]
    const secret = { metadata: { resourceVersion: '1' }, data: { '0.crt': btoa(pair.cert), '0.key': btoa(other.key) } }
    const api: any = { get: async (path) => (path.includes('/secrets/') ? secret : {}), replace: vi.fn() }
    const trust = { name: 'seatkeeper', namespace: 'ops', webhookName: 'seatkeeper', certificateLifetime: 3_600_000 }
    const { cert, key } = await keepTrust(api, trust)
    expect(new X509Certificate(cert).checkPrivateKey(createPrivateKey(key))).toBe(true)
    expect(api.replace.mock.calls[0][1].data).toEqual({ '0.crt': btoa(cert), '0.key': btoa(key) })
  })
})

test('a flood of wrong UIDs costs the API server a few reads, and a right one still needs none', async () => {
  const api = { get: vi.fn(async () => ({ metadata: { name: 'app', uid: 'unwatched' } })) }
  const findOwner = ownerFinder(api as any, { statefulSets: () => [{ name: 'app', uid: 'right' }] } as any)
  expect(await findOwner('shop', 'app', 'unwatched')).toMatchObject({ name: 'app' })
  api.get.mockClear()
  const startedAt = performance.now()
  const flood = Promise.all(Array.from({ length: 1000 }, (_, guess) => findOwner('shop', 'app', `${guess}`)))
  expect(await findOwner('shop', 'app', 'right')).toMatchObject({ name: 'app' })
  expect(new Set(await flood)).toEqual(new Set([undefined]))
  expect(api.get.mock.calls.length).toBeLessThanOrEqual((performance.now() - startedAt) / 200)
})

// Only Linux has all of 127.0.0.0/8 on loopback.
test.runIf(process.platform === 'linux')(
  "a caller that keeps a large request open is refused its next, and another's is answered",
  async () => {
    const [port, pair, ended] = [await freePort(), await issue('webhook', Date.now(), 3_600_000), new AbortController()]
    onTestFinished(() => ended.abort())
    const serving: any = { port, keyPair: async () => pair, refreshMs: 60_000, metrics: new Metrics() }
    const admit = async () => ({ unknown: 'it is a test' })
    const stop = await serveWebhook({ ...serving, admit, log: pino({ enabled: false }) }, ended.signal)
    const open = (localAddress: string, headers = {}) =>
      request(`https://127.0.0.1:${port}/inject`, {
        ...{ method: 'POST', ca: pair.cert, servername: 'webhook', agent: false, localAddress },
        headers: { 'content-type': 'application/json', ...headers },
      }).on('error', () => {})
    const review = JSON.stringify({ request: { uid: 'u', namespace: 'shop', object: { metadata: {} } } })
    const statusFor = async (from: string) => (await once(open(from).end(review), 'response'))[0].resume().statusCode

    const hog = open('127.0.0.2', { 'content-length': 4 * 2 ** 20, expect: '100-continue' })
    await once(hog, 'continue')
    expect([await statusFor('127.0.0.2'), await statusFor('127.0.0.1')]).toEqual([429, 200])
    hog.destroy()
    await expect.poll(() => statusFor('127.0.0.2'), { timeout: 20_000 }).toBe(200)
    await stop()
  },
)
