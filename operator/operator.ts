import { hostname } from 'node:os'
import { Readable } from 'node:stream'
import type { V1Namespace } from '@kubernetes/client-node'
import fastify from 'fastify'
import type { Logger } from 'pino'
import type { Destinations } from '../kafka/cluster-api.ts'
import { Api } from '../kubernetes/api.ts'
import { pathOf } from '../kubernetes/paths.ts'
import type { SidecarSettings } from '../seats/admission/sidecar-container.ts'
import { digest } from '../seats/model/digest.ts'
import { Channel } from './channel/channel.ts'
import { Cache } from './kubernetes/cache.ts'
import { Election, type Term } from './kubernetes/election.ts'
import { Connections } from './kubernetes/secrets.ts'
import { SidecarRoom } from './kubernetes/sidecar-room.ts'
import { Workloads } from './kubernetes/workloads.ts'
import { listenEverywhere } from './listen.ts'
import { Metrics } from './metrics.ts'
import { reconcileAll } from './reconcile-all.ts'
import { admitter } from './webhook/admission.ts'
import { isUsable } from './webhook/certificates.ts'
import { serveWebhook } from './webhook/server.ts'
import { keepTrust, readKeyPair, serviceHostOf, type Trust } from './webhook/trust.ts'

export interface OperatorSettings extends Trust {
  /** One empty name means all. */
  watchNamespaces: string[]
  clusterName?: string
  identity?: string
  webhookPort: number
  httpPort: number
  /** Without it no sidecar reports. */
  channelPort?: number
  podLogs?: boolean
  certificateDir?: string
  sidecar: SidecarSettings
  destinations: Destinations
}

/** Time for the readiness probe and the Service to bring pods to a replica that has just started. */
const webhookSettleMs = 10_000
const trustRefreshMs = 10_000
const controllerSockets = 16

async function clusterNameOf(api: Api): Promise<string> {
  const uid = (await api.get<V1Namespace>(pathOf('namespaces', '', 'kube-system')))?.metadata?.uid
  if (!uid) throw new Error('The namespace kube-system does not exist. Name this cluster with --cluster-name.')
  return digest(uid)
}

/** Serves the webhook and stands for election, until the signal aborts. */
export async function runOperator(settings: OperatorSettings, log: Logger, signal: AbortSignal): Promise<void> {
  const metrics = new Metrics()
  let readyAt = Number.POSITIVE_INFINITY
  const probes = fastify()
  probes.get('/healthz', async () => 'ok\n')
  probes.get('/readyz', (_, reply) =>
    readyAt < Number.POSITIVE_INFINITY ? reply.send('ok\n') : reply.code(503).send('starting\n'),
  )
  probes.get('/metrics', (_, reply) =>
    reply.type(metrics.registry.contentType).send(Readable.from(metrics.exposition(), { highWaterMark: 1 })),
  )
  await listenEverywhere(probes, settings.httpPort)

  // Watches, admissions and the Lease never queue behind the controller's requests.
  const urgent = new Api()
  const api = new Api({ maxSockets: controllerSockets })
  const cache = new Cache()
  const { destinations } = settings
  const connections = new Connections(urgent, destinations)
  const clusterName = settings.clusterName ?? (await clusterNameOf(urgent))
  await cache.start(urgent, settings.watchNamespaces, log, signal)

  const { certificateDir, channelPort: port, podLogs } = settings
  const channel = port ? new Channel({ host: serviceHostOf(settings), port }, cache, metrics.registry, log) : undefined
  const sidecar = (): SidecarSettings => ({ ...settings.sidecar, channel: channel?.settings })
  const room = new SidecarRoom(urgent, settings.sidecar.resources)
  const stopWebhook = await serveWebhook(
    {
      port: settings.webhookPort,
      admit: admitter({ api: urgent, cache, connections, clusterName, sidecar, room }),
      async keyPair() {
        const pair = await (certificateDir ? readKeyPair(certificateDir) : keepTrust(urgent, settings))
        if (isUsable(pair)) channel?.present(pair)
        return pair
      },
      refreshMs: Math.min(trustRefreshMs, settings.certificateLifetime / 20),
      metrics,
      log,
    },
    signal,
  )
  readyAt = performance.now()
  log.info({ clusterName }, 'Serving the webhook')

  const webhookReady = (): boolean => performance.now() - readyAt >= webhookSettleMs
  const workloads = new Workloads(api, cache, room, {
    reportsOf: (pods) => channel?.sidecars.reportsOf(pods) ?? new Map(),
    podLogs,
  })
  const lead = (term: Term): void => {
    channel?.serve(term.signal)
    const sidecars = channel?.sidecars
    reconcileAll(
      { api, cache, workloads, connections, sidecars, metrics, log, clusterName, destinations, webhookReady },
      term,
    )
  }
  const election = new Election(
    urgent,
    { namespace: settings.namespace, name: settings.name, identity: settings.identity ?? hostname(), lead },
    log,
  )
  await election.run(signal).catch((error) => log.warn({ err: error }, 'The Lease could not be handed back'))
  await stopWebhook()
}
