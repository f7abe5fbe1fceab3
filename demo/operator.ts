import type { AddressInfo, Socket } from 'node:net'
import { Listener } from '../operator/channel/listener.ts'
import { Sidecars } from '../operator/channel/sidecars.ts'
import { systemClock } from '../operator/clock.ts'
import { Links } from '../operator/kafka-link.ts'
import { issue, type KeyPair } from '../operator/webhook/certificates.ts'
import { Controller } from '../reconciler/controller.ts'
import type { Ports, StoredResource, Workload } from '../reconciler/ports.ts'
import { problemOf } from '../reconciler/problem.ts'
import { Queue } from '../reconciler/queue.ts'
import type { ChannelSettings } from '../seats/admission/channel.ts'
import type { Connection } from '../seats/model/connection.ts'
import type { Report } from '../seats/model/report.ts'
import { plan } from '../seats/plan.ts'
import type { Objects } from './objects.ts'

const host = 'localhost'
const dayMs = 86_400_000

/**
 * The operator's real loop, channel and Kafka client, with no cluster. A pod's token is its UID, and the channel is on
 * loopback. The protected members are where a test looks in.
 */
export class LocalOperator {
  channel: ChannelSettings = { host, port: 0, authorities: '' }
  readonly #objects: Objects
  readonly #connection: Connection
  readonly #clusterName: string
  #pair?: KeyPair
  #term?: { end: AbortController; sidecars: Sidecars }

  constructor(objects: Objects, connection: Connection, clusterName: string) {
    this.#objects = objects
    this.#connection = connection
    this.#clusterName = clusterName
  }

  reportOf(ordinal: number): Report | undefined {
    return this.#term?.sidecars.reportOf(this.#objects.pods.get(ordinal)?.uid ?? '')
  }

  /** Begins a term as the leader, with nothing in memory. */
  async start(): Promise<void> {
    const end = new AbortController()
    const keys = this.#objects.resources.map(({ namespace, name }) => `${namespace}/${name}`)
    const requeue = (key: string): void => queue.add(key)
    const sidecars = new Sidecars({
      identify: async (uid) => (this.admits(uid) ? { namespace: '', name: uid, uid } : 'PodUnknown'),
      onRejection() {},
      onChange: ({ uid }) => {
        this.heard(uid)
        for (const key of keys) controller.reported(key)
        keys.forEach(requeue)
      },
    })
    const links = new Links()
    const controller = new Controller(this.ports(sidecars, links, () => !end.signal.aborted, requeue))
    const queue = new Queue(
      systemClock,
      (key) => controller.reconcile(key),
      (_, error) => this.failed(error),
    )
    end.signal.addEventListener('abort', () => {
      queue.stop()
      controller.stop()
      links.close()
    })
    this.#term = { end, sidecars }
    await this.#listen(sidecars, end.signal)
    this.#objects.onChange = () => keys.forEach(requeue)
    this.#objects.onChange()
  }

  stop(): void {
    this.#term?.end.abort()
    this.#term = undefined
  }

  protected admits(uid: string): boolean {
    return [...this.#objects.pods.values()].some((pod) => pod.uid === uid)
  }

  protected accept(socket: Socket, sidecars: Sidecars): void {
    sidecars.accept(socket)
  }

  /** A report has come or gone, and the loop is yet to see it. */
  protected heard(_uid: string): void {}

  /** The pass is repeated. */
  protected failed(_error: unknown): void {}

  protected ports(sidecars: Sidecars, links: Links, leads: () => boolean, requeue: (key: string) => void): Ports {
    const objects = this.#objects
    const nameOf = (key: string): string => key.slice(key.indexOf('/') + 1)
    const resource = (key: string): StoredResource | undefined =>
      objects.resources.find(({ name }) => name === nameOf(key))
    const workload = (): Workload => {
      const pods = [...objects.pods.values()]
      const reports = sidecars.reportsOf(pods)
      return { statefulSets: [objects.statefulSet], pods, deployments: [], unreachableNodes: [], reports }
    }
    const group: Ports['observe']['group'] = async (stored) => {
      if (!leads()) return {}
      const link = links.to(this.#connection)
      return link.observe(stored).catch((error) => ({ problem: problemOf(error) }))
    }
    return {
      observe: {
        resource,
        group,
        overlapping: () => [],
        workload: async () => workload(),
        watched: workload,
        report: (uid) => sidecars.reportOf(uid),
        podsAtGate: () => [],
        webhookReady: () => true,
      },
      plan,
      confirm: { resource: async (key) => resource(key), pods: async () => workload() },
      perform: {
        command: (uid, command) => sidecars.command(uid, command),
        openGate: async (key, { uid }) => objects.openGate(nameOf(key), uid),
        replacePod: async () => false,
      },
      store: {
        status: async ({ name }, status, version) => objects.update(name, version, { status }),
        event() {},
        record() {},
        forget() {},
      },
      clock: systemClock,
      clusterName: this.#clusterName,
      leads,
      requeue,
    }
  }

  async #listen(sidecars: Sidecars, signal: AbortSignal): Promise<void> {
    this.#pair ??= await issue(host, Date.now(), dayMs)
    const listener = new Listener({ accept: (socket) => this.accept(socket, sidecars), capacity: 100, onOverflow() {} })
    listener.present(this.#pair)
    sidecars.announce(this.#pair.cert)
    const server = await listener.open(this.channel.port, signal, host)
    this.channel = { host, port: (server.address() as AddressInfo).port, authorities: this.#pair.cert }
  }
}
