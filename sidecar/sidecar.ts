import type { DestinationStream } from 'pino'
import { type Address, formatAddress } from '../protocol/address.ts'
import { Listeners } from './brokers/listeners.ts'
import { portOf } from './brokers/port.ts'
import { portStore } from './brokers/port-store.ts'
import type { TlsFiles } from './brokers/tls.ts'
import { Upstream } from './brokers/upstream.ts'
import { Groups } from './groups.ts'
import { serveHttp } from './http.ts'
import { createLogger } from './log.ts'
import { createRegistry, Tally } from './metrics.ts'
import { type OperatorOptions, Reporter } from './operator/reporter.ts'
import { relay } from './relay/connection.ts'
import type { Link } from './relay/link.ts'
import { Memory } from './relay/memory.ts'
import { treatRequests } from './requests.ts'
import { standbyStore } from './spares/store.ts'

export interface SidecarOptions {
  upstream: Address[]
  listen: number
  httpPort?: number
  groups: string[]
  /** The groups that have spares, and this pod's role in each until the operator has spoken. */
  roles?: Record<string, 'Home' | 'Spare'>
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
  const pod = { instanceId, sessionTimeoutMs, leaveGraceMs, log, after, changed }
  const groups = new Groups(options.groups, options.roles ?? {}, pod, standbyStore(options.stateDir, log))
  const reporter =
    options.operator &&
    new Reporter({
      ...options.operator,
      stateDir: options.stateDir,
      report: () => groups.report(),
      obey: (command) => groups.obey(command),
      log,
    })
  const upstream = new Upstream(options.tls, log, tally)
  const connections = new Set<Promise<void>>()
  const treat = treatRequests(groups, (broker) => listeners.localAddressOf(broker), log)
  const opened = (link: Link): void => groups.opened(link)
  const services = { treat, opened, log, tally, memory: new Memory(), tls: options.tls !== undefined }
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

  const registry = createRegistry({
    tally,
    groups: groups.byId,
    connections: () => connections.size,
    brokers: () => listeners.brokerCount,
    terminating: () => groups.terminating,
    reporting: () => reporter?.connected ?? false,
  })
  const port = await listeners.start(options.listen, options.upstream)
  const hooks = {
    terminating: () => groups.terminate(),
    handedOver: (withinMs: number) => groups.handedOver(reporter?.connected ? withinMs : 0),
  }
  const http = options.httpPort === undefined ? undefined : await serveHttp(options.httpPort, registry, hooks)
  const ports = { port, httpPort: http && portOf(http) }
  log.info('Listening.', {
    event: 'listening',
    ...ports,
    upstream: options.upstream.map(formatAddress),
    groups: options.groups,
  })
  reporter?.run()

  async function drain(): Promise<void> {
    groups.terminate()
    while (connections.size > 0) await Promise.all(connections)
    listeners.close()
    reporter?.stop()
    http?.close().closeAllConnections()
  }
  return { ...ports, drain }
}
