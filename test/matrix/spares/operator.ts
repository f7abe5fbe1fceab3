import { Listener } from '../../../operator/channel/listener.ts'
import { Sidecars } from '../../../operator/channel/sidecars.ts'
import { systemClock } from '../../../operator/clock.ts'
import { Links } from '../../../operator/kafka-link.ts'
import { issue } from '../../../operator/webhook/certificates.ts'
import { Controller } from '../../../reconciler/controller.ts'
import { problemOf } from '../../../reconciler/problem.ts'
import { Queue } from '../../../reconciler/queue.ts'
import { plan } from '../../../seats/plan.ts'
import { freePort } from '../../lab/kafka/index.ts'
import { describeReport } from '../../simulation/trace.ts'
import { NAMING } from '../injection.ts'

const pair = await issue('localhost', Date.now(), 24 * 3_600_000)

/** The operator's real loop, channel and Kafka client, with the objects of `world` in place of an API server. */
export class Operator {
  /** Each command, report and notice. */
  story: string[] = []
  /** Sees each report before the loop does. */
  onReport = () => {}
  /** The pods whose calls do not get through. */
  cutOff = new Set<string>()
  channel?: { host: string; port: number; authorities: string }
  #world
  #connection
  #term?: { end: AbortController; wake(): void; sidecars: Sidecars }
  #sockets = new Map()

  constructor(world, { bootstrapServers, tls, sasl }) {
    this.#world = world
    this.#connection = { bootstrapServers, sasl, tls: tls && { ca: { text: tls.ca } } }
  }

  reportOf(uid: string) {
    return this.#term?.sidecars.reportOf(uid)
  }

  wake() {
    this.#term?.wake()
  }

  tell(line: string) {
    this.story.push(`${new Date().toISOString().slice(14, 23)} ${line.replaceAll(this.#world.name, 'app')}`)
  }

  /** Ends a pod's connection, and keeps it from making another until `cutOff` loses it. */
  cut(uid: string) {
    this.cutOff.add(uid)
    this.#sockets.get(uid)?.destroy()
  }

  stop() {
    this.#term?.end.abort()
    this.#term = undefined
  }

  async start() {
    this.channel ??= { host: 'localhost', port: await freePort(), authorities: pair.cert }
    const end = new AbortController()
    const keys = () => this.#world.resources.map(({ name }) => `${NAMING.namespace}/${name}`)
    const wake = () => keys().map((key) => queue.add(key))
    const sidecars: Sidecars = new Sidecars({
      identify: async (uid) => (this.cutOff.has(uid) ? 'PodUnknown' : { namespace: NAMING.namespace, name: uid, uid }),
      onRejection() {},
      onChange: ({ uid }) => {
        this.tell(`${uid} reports ${describeReport(sidecars.reportOf(uid))}`)
        this.onReport()
        for (const key of keys()) controller.reported(key)
        wake()
      },
    })
    const links = new Links()
    const leads = () => !end.signal.aborted
    const ports = { plan, clock: systemClock, clusterName: NAMING.cluster, leads, requeue: (key) => queue.add(key) }
    const controller = new Controller({ ...this.#ports(sidecars, links, leads), ...ports })
    const failed = (_, error) => this.tell(`a pass failed: ${error}`)
    const queue = new Queue(systemClock, (key) => controller.reconcile(key), failed)
    end.signal.addEventListener('abort', () => {
      queue.stop()
      controller.stop()
      links.close()
    })
    const listener = new Listener({
      accept: (socket) => this.#accept(socket, sidecars),
      capacity: 100,
      onOverflow() {},
    })
    listener.present(pair)
    sidecars.announce(pair.cert)
    await listener.open(this.channel.port, end.signal)
    this.#term = { end, wake, sidecars }
    wake()
  }

  #accept(socket, sidecars: Sidecars) {
    sidecars.accept(socket)
    socket.on('data', (bytes) => {
      const uid = /"token":"([^"]+)"/.exec(bytes)?.[1]
      if (uid) this.#sockets.set(uid, socket)
    })
  }

  #ports(sidecars: Sidecars, links: Links, leads: () => boolean) {
    const world = this.#world
    const resource = (key: string) => world.resources.find(({ name }) => key.endsWith(`/${name}`))
    const workload = () => ({
      statefulSets: [world.statefulSet],
      pods: world.views,
      deployments: [],
      unreachableNodes: [],
      reports: new Map(world.views.map(({ uid }) => [uid, sidecars.reportOf(uid)]).filter(([, report]) => report)),
    })
    const sent = new Map()
    return {
      observe: {
        resource,
        rivals: () => [],
        group: async (stored) =>
          leads()
            ? links
                .to(this.#connection)
                .observe(stored)
                .catch((error) => ({ problem: problemOf(error) }))
            : {},
        workload: async () => workload(),
        watched: workload,
        report: (uid) => sidecars.reportOf(uid),
        podsAtGate: () => [],
        webhookReady: () => true,
      },
      confirm: { resource: async (key) => resource(key), pods: async () => workload() },
      perform: {
        command: (uid, command) => {
          const line = `${uid} is told ${JSON.stringify(command).replaceAll('"', '')}`
          if (sent.get(uid + command.groupId) !== line) this.tell(line)
          sent.set(uid + command.groupId, line)
          sidecars.command(uid, command)
        },
        openGate: async (key, { uid }) => world.openGate(resource(key).name, uid),
        replacePod: async () => false,
      },
      store: {
        status: async ({ name }, status, version) => world.store(name, version, { status }),
        event() {},
        record: (_, { notices }) => notices.map(({ reason, message }) => this.tell(`${reason}: ${message}`)),
        forget() {},
      },
    }
  }
}
