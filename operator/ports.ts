import type { Logger } from 'pino'
import type { Destinations } from '../kafka/cluster-api.ts'
import type { Api } from '../kubernetes/api.ts'
import { pathOf } from '../kubernetes/paths.ts'
import type { Ports } from '../reconciler/ports.ts'
import { problemOf } from '../reconciler/problem.ts'
import type { Resource } from '../seats/model/resource.ts'
import type { Pod } from '../seats/model/workload.ts'
import type { Sidecars } from './channel/sidecars.ts'
import type { Links } from './kafka-link.ts'
import type { Cache } from './kubernetes/cache.ts'
import type { Term } from './kubernetes/election.ts'
import type { Connections } from './kubernetes/secrets.ts'
import { type ResourceObject, resourceOf } from './kubernetes/views.ts'
import type { Workloads } from './kubernetes/workloads.ts'
import { openGate, replacePod, writeEvent, writeStatus } from './kubernetes/writes.ts'
import type { Metrics } from './metrics.ts'
import { yieldToEventLoop } from './yield.ts'

/** The parts of the operator that outlast a term. */
export interface Services {
  api: Api
  cache: Cache
  workloads: Workloads
  connections: Connections
  /** Missing if the channel is turned off. */
  sidecars?: Sidecars
  metrics: Metrics
  log: Logger
  clusterName: string
  destinations: Destinations
  webhookReady: () => boolean
}

const partsOf = (key: string) => key.split('/') as [namespace: string, name: string]
const logFieldsOf = ({ namespace, name, spec }: Resource) => ({ namespace, consumerGroup: name, groupId: spec.groupId })

/** The loop's ports on a real cluster. */
export function portsOf(
  { api, cache, workloads, connections, sidecars, metrics, log, webhookReady }: Services,
  links: Links,
  term: Term,
): Pick<Ports, 'observe' | 'confirm' | 'perform' | 'store'> {
  const generationsIn = (pods: Pod[], groupId: string): number[] =>
    pods.flatMap(({ uid }) => sidecars?.reportOf(uid)?.slots.find((slot) => slot.groupId === groupId)?.generation ?? [])

  return {
    observe: {
      resource: (key) => cache.resource(key),
      overlapping: (resource) => cache.overlappingWith(resource),
      async group(resource, failing) {
        const connection = await connections.of(resource, failing)
        if ('reason' in connection) return { problem: connection }
        // A link opened after the term would never be closed.
        if (!term.holds()) return {}
        const reported = (): number[] => generationsIn(workloads.watched(resource).pods, resource.spec.groupId)
        return links
          .to(connection)
          .observe(resource, reported)
          .catch((error) => ({ problem: problemOf(error) }))
      },
      workload: (resource) => yieldToEventLoop().then(() => workloads.read(resource)),
      watched: (resource) => workloads.watched(resource),
      report: (podUid) => sidecars?.reportOf(podUid),
      podsAtGate(key) {
        const [namespace, name] = partsOf(key)
        return cache.pods(namespace, [], name)
      },
      webhookReady,
    },
    confirm: {
      async resource(key) {
        const stored = await api.get<ResourceObject>(pathOf('consumergroups', ...partsOf(key)))
        return stored && resourceOf(stored)
      },
      pods: ({ namespace }, workload, names) => workloads.confirm(namespace, workload, names),
    },
    perform: {
      command: (podUid, command) => sidecars?.command(podUid, command),
      openGate: (key, action) => openGate(api, ...partsOf(key), action),
      replacePod: (key, action) => replacePod(api, partsOf(key)[0], action),
    },
    store: {
      status: (resource, status, version) => writeStatus(api, resource, status, version),
      event(resource, event) {
        writeEvent(api, resource, event).catch((err) =>
          log.warn({ ...logFieldsOf(resource), err }, 'An Event could not be written'),
        )
      },
      record(resource, { status, notices, lag }, done) {
        metrics.groups.count(resource, status, done, lag)
        for (const { message, warning, ...fields } of notices)
          log[warning ? 'warn' : 'info']({ ...logFieldsOf(resource), ...fields }, message)
      },
      forget: (key) => metrics.groups.forget(key),
    },
  }
}
