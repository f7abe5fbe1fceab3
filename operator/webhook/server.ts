import type { Server } from 'node:https'
import type { Socket } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import fastify, { type FastifyInstance } from 'fastify'
import type { Logger } from 'pino'
import { failedWith } from '../../kubernetes/api.ts'
import { listenEverywhere } from '../listen.ts'
import type { Metrics } from '../metrics.ts'
import type { Admit, NewPod } from './admission.ts'
import { Allowance } from './allowance.ts'
import { expiryOf, isUsable, type KeyPair } from './certificates.ts'

interface Review {
  request: { uid: string; namespace: string; object: NewPod }
}

export interface Serving {
  port: number
  admit: Admit
  /** Asked again and again for the certificate to serve. */
  keyPair: () => Promise<KeyPair>
  refreshMs: number
  metrics: Metrics
  log: Logger
}

/** The API server's own limit on an object is 3 MiB. */
const bodyLimit = 4 * 1024 * 1024
const retryMs = 1000
// An admission is lost if its connection is closed under it. So the API server, which drops an idle connection after
// 90 s, is left to close first, and a replica that stops asks it to do so for a while.
const keepAliveTimeout = 120_000
const drainMs = 2000
/** What callers can have under way. Parsed JSON may take twenty times its size. */
const limits = { connections: { each: 512, all: 1536 }, bytes: { each: bodyLimit, all: 3 * bodyLimit } }

const text = { type: 'string', maxLength: 253 }
const metadata = {
  type: 'object',
  properties: { name: text, ownerReferences: { type: 'array', items: { type: 'object' } } },
}
const pod = { type: 'object', required: ['metadata'], properties: { metadata } }
const reviewSchema = {
  type: 'object',
  required: ['request'],
  properties: {
    request: {
      type: 'object',
      required: ['uid', 'namespace', 'object'],
      properties: { uid: text, namespace: text, object: pod },
    },
  },
}

const notInjected = (why: string) => ({ warnings: [`Seatkeeper did not inject this pod: ${why}`] })

/** Anyone may call, so what is not yet known to be the API server's gets only so much memory. */
function ration(app: FastifyInstance<Server>): void {
  const [connections, bytes] = [new Allowance(limits.connections), new Allowance(limits.bytes)]
  app.server.on('connection', (socket: Socket) => {
    const giveBack = connections.take(socket.remoteAddress ?? '', 1)
    if (giveBack) socket.once('close', giveBack)
    else socket.destroy()
  })
  app.addHook('onRequest', async ({ ip, headers }, reply) => {
    const giveBack = bytes.take(ip, Number(headers['content-length'] ?? bodyLimit))
    if (giveBack) reply.raw.once('close', giveBack)
    else await reply.code(429).headers({ 'retry-after': 1, connection: 'close' }).send()
  })
}

/** Every pod is allowed, whatever goes wrong. */
async function answer({ namespace, object }: Review['request'], { admit, metrics, log }: Serving): Promise<object> {
  const fields = { namespace, pod: object.metadata.name }
  try {
    const admission = await admit(namespace, object)
    if ('unknown' in admission) {
      metrics.admissions.inc({ result: 'skipped' })
      log.debug(fields, `Not injected: ${admission.unknown}`)
      return notInjected(admission.unknown)
    }
    metrics.admissions.inc({ result: 'skipped' in admission ? 'skipped' : 'injected' })
    const patch = admission.patch && {
      patchType: 'JSONPatch',
      patch: Buffer.from(JSON.stringify(admission.patch)).toString('base64'),
    }
    if ('skipped' in admission) {
      log.warn(fields, `Not injected: ${admission.skipped}`)
      return { ...patch, ...notInjected(admission.skipped) }
    }
    log.info({ ...fields, instanceId: admission.instanceId }, 'Injected')
    return { ...patch }
  } catch (error) {
    metrics.admissions.inc({ result: 'error' })
    log.error({ ...fields, err: error }, 'Injection failed')
    return {}
  }
}

/** Waits for a pair that can be served. Meanwhile the last one stays in use. */
async function nextKeyPair({ keyPair, metrics, log }: Serving, signal: AbortSignal): Promise<KeyPair> {
  for (;;) {
    try {
      const pair = await keyPair()
      if (!isUsable(pair))
        throw new Error('The certificate and key are no pair. Give a PEM certificate and its own key.')
      metrics.certificateExpiry.set(expiryOf(pair) / 1000)
      return pair
    } catch (error) {
      if (!failedWith(error, 409)) log.warn({ err: error }, "The webhook's certificate could not be read or renewed")
      await sleep(retryMs, undefined, { signal })
    }
  }
}

/** Resolves once it listens, with the way to stop it. */
export async function serveWebhook(serving: Serving, signal: AbortSignal): Promise<() => Promise<void>> {
  let served = await nextKeyPair(serving, signal)
  const app = fastify({ https: served, bodyLimit, keepAliveTimeout, requestTimeout: 10_000 })
  ration(app)
  let draining = false
  app.addHook('onSend', async (_, reply) => void (draining && reply.header('connection', 'close')))
  app.post<{ Body: Review }>('/inject', { schema: { body: reviewSchema } }, async ({ body: { request } }) => ({
    apiVersion: 'admission.k8s.io/v1',
    kind: 'AdmissionReview',
    response: { uid: request.uid, allowed: true, ...(await answer(request, serving)) },
  }))
  await listenEverywhere(app, serving.port)

  async function renew(): Promise<never> {
    for (;;) {
      await sleep(serving.refreshMs, undefined, { signal })
      const pair = await nextKeyPair(serving, signal)
      if (pair.cert === served.cert && pair.key === served.key) continue
      app.server.setSecureContext(pair)
      served = pair
      serving.log.info('The webhook serves a new certificate')
    }
  }
  renew().catch((error) => signal.aborted || Promise.reject(error))
  return async () => {
    draining = true
    await sleep(drainMs)
    await app.close()
  }
}
