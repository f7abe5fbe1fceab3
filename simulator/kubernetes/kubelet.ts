import { idleTimer } from '../../coordinator/timers.ts'
import { type Place, podNameOf } from '../../seats/model/identity.ts'
import type { Container, Pod } from '../../seats/model/workload.ts'
import { crashLoop } from '../../seats/observe/obstacles.ts'
import { App } from '../group/app.ts'
import { uniqueId } from '../random.ts'
import { inSeconds } from './api.ts'
import type { Cluster, Template, Timing } from './template.ts'

export const containerName = 'app'
const retryMs = 2000

/** Runs one pod on a node of its own, and reports on it. */
export class Kubelet {
  readonly template: Template
  /** As the API server has it, until it is `gone`. */
  pod: Pod
  gone = false
  readySince = 0
  app?: App
  readonly #cluster: Cluster
  readonly #changed: () => void
  readonly #next = idleTimer()
  #container: Container = { name: containerName, state: 'waiting', reason: 'ContainerCreating', runs: 0 }
  #timing: Timing
  #crashes = 0
  #stopping = false
  #connected = true
  #reportedAt = 0

  constructor(cluster: Cluster, place: Place, template: Template, changed: () => void) {
    this.#cluster = cluster
    this.#changed = changed
    this.template = template
    this.#timing = template.timing(0)
    const injection = template.labelled ? cluster.admit(place) : undefined
    const uid = uniqueId(cluster.random)
    this.pod = {
      name: podNameOf(place),
      uid,
      createdAt: inSeconds(cluster.clock.now),
      deletedAt: undefined,
      finished: false,
      node: `node-${uid}`,
      unschedulable: false,
      ready: false,
      labelled: template.labelled,
      instanceId: injection?.instanceId,
      sessionTimeoutMs: injection?.sessionTimeoutMs,
      injections: injection?.digests ?? {},
      shutGates: injection?.gates ?? [],
      containers: [this.#container],
      initContainers: [],
    }
    this.#write({})
    this.#then(this.#timing.startMs, () => this.#start())
  }

  delete(): void {
    if (this.pod.deletedAt !== undefined) return
    this.#write({ deletedAt: inSeconds(this.#cluster.clock.now) })
    if (this.#connected) this.#stop()
  }

  /** Removes the object, whatever still runs. */
  forget(): void {
    if (this.gone) return
    this.gone = true
    this.#cluster.api.put('pods', this.pod.name, undefined)
    this.#changed()
  }

  openGate(resource: string): void {
    const shutGates = this.pod.shutGates.filter((gate) => gate !== resource)
    this.#write({
      shutGates,
      ready: shutGates.length === 0 && this.#connected && this.pod.containers[0]?.state === 'running',
    })
  }

  crash(): void {
    if (!this.app?.alive || this.#stopping) return
    this.#exit()
    this.#timing = this.template.timing(++this.#crashes)
    if (this.#crashes > 1) this.#report({ ...this.#container, state: 'waiting', reason: crashLoop })
    this.#then(this.#timing.startMs, () => this.#start())
  }

  /** While the node cannot reach the API server, the pod lives on unseen. */
  connect(connected: boolean): void {
    const { node = '', deletedAt } = this.pod
    this.#connected = connected
    this.#cluster.api.unreachableNodes[connected ? 'delete' : 'add'](node)
    if (!connected) this.#write({ ready: false })
    else if (deletedAt !== undefined) this.#stop()
    if (connected) this.#report(this.#container)
  }

  #then(ms: number, step: () => void): void {
    this.#cluster.clock.after(ms, step, this.#next)
  }

  #start(): void {
    if (this.gone) return
    const obstacle = this.template.obstacle?.(this.pod.name)
    if (obstacle && obstacle !== crashLoop) {
      if (this.#container.reason !== obstacle) this.#report({ ...this.#container, state: 'waiting', reason: obstacle })
      this.#then(retryMs, () => this.#start())
      return
    }
    const { runs } = this.#container
    this.app = new App(this.#cluster.broker, this.pod.name, () => this.crash())
    this.#report({
      name: containerName,
      state: 'running',
      runs: runs + 1,
    })
    this.#then(this.#timing.joinMs, () => (obstacle ? this.crash() : this.#consume(0)))
  }

  #consume(thread: number): void {
    if (!this.app?.alive) return
    const { identity, threads, sessionTimeoutMs } = this.template
    const base = { injected: this.pod.instanceId, 'pod name': this.pod.name, none: undefined }[identity]
    if (thread + 1 < threads) this.#then(this.#timing.threadMs, () => this.#consume(thread + 1))
    this.app.consume({
      instanceId: base && (threads > 1 ? `${base}-${thread}` : base),
      sessionTimeoutMs: this.pod.sessionTimeoutMs ?? sessionTimeoutMs,
    })
  }

  #stop(): void {
    const { closeMs, exitMs, goneMs, reportMs } = this.#timing
    const remove = (): void => this.#then(reportMs + goneMs, () => this.#connected && this.forget())
    this.#stopping = true
    if (!this.app?.alive) {
      remove()
      return
    }
    this.#then(closeMs, () => {
      this.app?.close()
      this.#then(exitMs, () => {
        this.#exit()
        remove()
      })
    })
  }

  #exit(): void {
    this.app?.exit()
    this.#report({ name: containerName, state: 'terminated', runs: this.#container.runs })
  }

  #report(container: Container): void {
    const { clock } = this.#cluster
    this.#container = container
    this.#reportedAt = Math.max(this.#reportedAt, clock.now + this.#timing.reportMs)
    clock.after(this.#reportedAt - clock.now, () => {
      if (!this.#connected) return
      const ready = container.state === 'running' && this.pod.shutGates.length === 0
      this.#write({ containers: [container], unschedulable: container.reason === 'Unschedulable', ready })
    })
  }

  #write(change: Partial<Pod>): void {
    if (this.gone) return
    if (change.ready && !this.pod.ready) this.readySince = this.#cluster.clock.now
    const pod = { ...this.pod, ...change }
    this.pod = pod
    this.#cluster.api.put('pods', pod.name, pod)
    this.#changed()
  }
}
