import type { DestinationStream } from 'pino'
import { type Address, formatAddress } from '../protocol/address.ts'
import { Listeners } from './brokers/listeners.ts'
import { portOf } from './brokers/port.ts'
import { portStore } from './brokers/port-store.ts'
import type { TlsFiles } from './brokers/tls.ts'
import { Upstream } from './brokers/upstream.ts'
import { Group, type Pod } from './groups/group.ts'
import { serveHttp } from './http.ts'
import { createLogger } from './log.ts'
import { createRegistry, Tally } from './metrics.ts'
import { type OperatorOptions, Reporter } from './operator/reporter.ts'
import { relay } from './relay/connection.ts'
import { Memory } from './relay/memory.ts'
import { treatRequests } from './requests.ts'

export interface SidecarOptions {
  upstream: Address[]
  listen: number
  httpPort?: number
  groups: string[]
  instanceId: string
  sessionTimeoutMs?: number
  leaveGraceMs: number
  tls?: TlsFiles
  stateDir?: string
  avoidPorts?: number[]
  operator?: OperatorOptions
}

export interface Sidecar {
  port: number
  httpPort: number | undefined
  /** Keeps every seat, serves on until the app has no connection left, and then stops listening. */
  drain(): Promise<void>
}

function after(ms: number, ring: () => void): () => void {
  const timer = setTimeout(ring, ms).unref()
  return () => clearTimeout(timer)
}

/** Resolves as soon as it listens. Kafka is first called when the app connects. */
export async function startSidecar(options: SidecarOptions, logTo: DestinationStream): Promise<Sidecar> {
  const { instanceId, sessionTimeoutMs = 0, leaveGraceMs } = options
  const log = createLogger(instanceId, logTo)
  const tally = new Tally()
  const changed = (): void => reporter?.changed()
  const pod: Pod = { instanceId, sessionTimeoutMs, leaveGraceMs, log, terminating: false, after, changed }
  const groups = new Map(options.groups.map((id) => [id, new Group(id, pod)]))
  const report = () => ({ terminating: pod.terminating, slots: [...groups.values()].flatMap((each) => each.report()) })
  const reporter = options.operator && new Reporter({ ...options.operator, stateDir: options.stateDir, report, log })
  const upstream = new Upstream(options.tls, log, tally)
  const connections = new Set<Promise<void>>()
  const treat = treatRequests(groups, (broker) => listeners.localAddressOf(broker), log)
  const services = { treat, log, tally, memory: new Memory(), tls: options.tls !== undefined }
  const listeners: Listeners = new Listeners({
    upstream,
    log,
    store: portStore(options.stateDir, log),
    avoid: [options.listen, options.httpPort ?? 0, ...(options.avoidPorts ?? [])],
    accept(app, route) {
      const connection = relay(app, route, services)
      connections.add(connection)
      connection.then(() => connections.delete(connection))
    },
    isConnected: () => connections.size > 0,
  })

  function terminate(): void {
    if (!pod.terminating) log.info('Terminating: every seat is kept from now on.', { event: 'terminating' })
    pod.terminating = true
    changed()
  }

  const registry = createRegistry({
    tally,
    groups,
    connections: () => connections.size,
    brokers: () => listeners.brokerCount,
    terminating: () => pod.terminating,
    reporting: () => reporter?.connected ?? false,
  })
  const port = await listeners.start(options.listen, options.upstream)
  const http = options.httpPort === undefined ? undefined : await serveHttp(options.httpPort, registry, terminate)
  const ports = { port, httpPort: http && portOf(http) }
  log.info('Listening.', {
    event: 'listening',
    ...ports,
    upstream: options.upstream.map(formatAddress),
    groups: options.groups,
  })
  reporter?.run()

  async function drain(): Promise<void> {
    terminate()
    while (connections.size > 0) await Promise.all(connections)
    listeners.close()
    reporter?.stop()
    http?.close().closeAllConnections()
  }
  return { ...ports, drain }
}
