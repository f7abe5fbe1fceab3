import type { Injection } from '../../seats/admission/injection.ts'
import type { Command, Report } from '../../seats/model/report.ts'
import type { Pod } from '../../seats/model/workload.ts'
import { Groups } from '../../sidecar/groups.ts'
import type { Snapshot } from '../../sidecar/spares/standby.ts'
import { type Broker, groupId } from '../group/broker.ts'
import type { Connection } from '../group/connection.ts'
import type { Consumer } from '../group/consumer.ts'
import { ProxiedConnection } from './connection.ts'
import { Socket } from './socket.ts'

/** What carries reports and commands between the sidecars and the operator. */
export interface Channel {
  started(sidecar: Sidecar): void
  changed(sidecar: Sidecar): void
  stopped(sidecar: Sidecar): void
  isConnected(sidecar: Sidecar): boolean
  send(podUid: string, command: Command): void
}

const log = { info() {}, problem() {} }

/** One pod's sidecar, through its restarts. Its rules are the real ones. */
export class Sidecar {
  readonly pod: Pod
  readonly #injection: Injection
  readonly #broker: Broker
  readonly #channel: Channel
  #run?: { groups: Groups; sockets: Set<Socket>; hooks: Set<() => void> }
  #stored: Snapshot[] = []

  constructor(pod: Pod, injection: Injection, broker: Broker, channel: Channel) {
    this.pod = pod
    this.#injection = injection
    this.#broker = broker
    this.#channel = channel
  }

  start(): void {
    const { instanceId, sessionTimeoutMs = 0, roles } = this.#injection
    const { clock } = this.#broker
    const runs = (): boolean => this.#run?.groups === groups
    const changed = (): void => {
      clock.awaitPromises()
      if (runs()) this.#channel.changed(this)
    }
    const save = (snapshots: Snapshot[]): void => {
      if (runs()) this.#stored = snapshots
    }
    const host = { instanceId, sessionTimeoutMs, leaveGraceMs: 5000, log, after: clock.setTimer, changed }
    const groups: Groups = new Groups([groupId], roles, host, { load: () => this.#stored, save })
    this.#run = { groups, sockets: new Set(), hooks: new Set() }
    this.#channel.started(this)
  }

  stop(): void {
    const run = this.#run
    if (!run) return
    this.#run = undefined
    this.#channel.stopped(this)
    for (const socket of run.sockets) socket.close('sidecar')
    for (const end of run.hooks) end()
  }

  /** Its own preStop hook. */
  terminate(): void {
    this.#run?.groups.terminate()
  }

  /** An app container's preStop hook, which fails at once if the sidecar is down. */
  handedOver(then: () => void): void {
    const run = this.#run
    if (!run || !this.#channel.isConnected(this) || Object.keys(this.#injection.roles).length === 0) {
      then()
      return
    }
    const end = (): unknown => run.hooks.delete(end) && then()
    run.hooks.add(end)
    this.#broker.clock.awaitPromises()
    run.groups.handedOver(10_000).then(end)
  }

  obey(command: Command): void {
    this.#run?.groups.obey(command)
  }

  report(): Report | undefined {
    return this.#run?.groups.report()
  }

  /** It neither covers a seat nor waits for its own. */
  get inPlace(): boolean {
    const [standby] = this.report()?.standby ?? []
    return !standby || (standby.seat === null ? standby.role === 'Spare' : standby.seat === this.#injection.instanceId)
  }

  connect(consumer: Consumer): Connection {
    return new ProxiedConnection(() => this.#accept(), consumer, this.#broker)
  }

  #accept(): Socket | undefined {
    const standby = this.#run?.groups.byId.get(groupId)
    if (!standby) return undefined
    const socket = new Socket(standby, this.#broker)
    this.#run?.sockets.add(socket)
    this.#run?.groups.opened(socket)
    return socket
  }
}
