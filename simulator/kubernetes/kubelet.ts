import { idleTimer } from '../../coordinator/timers.ts'
import { sidecarName } from '../../seats/admission/sidecar-container.ts'
import { type Place, podNameOf } from '../../seats/model/identity.ts'
import type { Container, Pod } from '../../seats/model/workload.ts'
import type { App } from '../group/app.ts'
import type { ClientConfig } from '../group/consumer.ts'
import { Sidecar } from '../proxy/sidecar.ts'
import { uniqueId } from '../random.ts'
import { inSeconds } from './api.ts'
import { ContainerRuntime, type Sandbox } from './container.ts'
import type { Cluster, ContainerTemplate, Template } from './template.ts'

const isRunning = ({ state }: Container): boolean => state === 'running'

/** Runs one pod on a node of its own, and reports on it. */
export class Kubelet {
  readonly template: Template
  readonly containers: ContainerRuntime[]
  readonly sidecar?: Sidecar
  /** As the API server has it, until it is `gone`. */
  pod: Pod
  gone = false
  connected = true
  readySince = 0
  readonly #cluster: Cluster
  readonly #changed: () => void
  readonly #removal = idleTimer()
  #initContainers: Container[] = []
  /** How many containers have yet to stop, once they have been told to. */
  #stopping?: number
  #reportedAt = 0

  constructor(cluster: Cluster, place: Place, template: Template, revision: string, changed: () => void) {
    this.#cluster = cluster
    this.#changed = changed
    this.template = template
    const injection = template.labelled ? cluster.admit(place) : undefined
    const uid = uniqueId(cluster.random)
    this.pod = {
      name: podNameOf(place),
      uid,
      createdAt: inSeconds(cluster.clock.now),
      deletedAt: undefined,
      finished: false,
      node: `node-${uid}`,
      revision,
      unschedulable: false,
      ready: false,
      labelled: template.labelled,
      instanceId: injection?.instanceId,
      sessionTimeoutMs: injection?.sessionTimeoutMs,
      injections: injection?.digests ?? {},
      shutGates: injection?.gates ?? [],
      containers: [],
      initContainers: [],
    }
    this.sidecar = injection && cluster.channel && new Sidecar(this.pod, injection, cluster.broker, cluster.channel)
    this.sidecar?.start()
    if (this.sidecar) this.#initContainers = [{ name: sidecarName, state: 'running', runs: 1 }]
    const sandbox: Sandbox = {
      cluster,
      template,
      podName: this.pod.name,
      sidecar: this.sidecar,
      exists: () => !this.gone,
      clientConfig: (container, thread) => this.#clientConfig(container, thread),
      changed: ({ reportMs }) => this.#report(reportMs),
    }
    this.containers = template.containers.map((container) => new ContainerRuntime(sandbox, container))
    this.#write({ containers: this.containers.map(({ status }) => status), initContainers: this.#initContainers })
  }

  /** The first container that consumes. */
  get main(): ContainerRuntime | undefined {
    return this.containers.find(({ spec }) => spec.consumes)
  }

  get app(): App | undefined {
    return this.main?.app
  }

  delete(): void {
    if (this.pod.deletedAt !== undefined) return
    this.#write({ deletedAt: inSeconds(this.#cluster.clock.now) })
    if (this.connected) this.#stop()
  }

  /** Removes the object, whatever still runs. */
  forget(): void {
    if (this.gone) return
    this.gone = true
    this.#cluster.api.put('pods', this.pod.name, undefined)
    this.#changed()
  }

  /** Ends every process, and nobody is told. */
  powerOff(): void {
    this.sidecar?.stop()
    for (const { app } of this.containers) app?.exit()
  }

  openGate(resource: string): void {
    this.#write({ shutGates: this.pod.shutGates.filter((gate) => gate !== resource) })
  }

  crash(): void {
    this.main?.crash()
  }

  /** The kubelet does not restart a sidecar in a pod that is shutting down. */
  crashSidecar(downMs: number): void {
    const [{ name, runs, state } = { name: sidecarName, runs: 0, state: 'waiting' }] = this.#initContainers
    if (state !== 'running') return
    this.sidecar?.stop()
    this.#initContainers = [{ name, state: 'terminated', runs }]
    this.#report(0)
    this.#cluster.clock.after(downMs, () => {
      if (this.gone || this.#stopping !== undefined) return
      this.sidecar?.start()
      this.#initContainers = [{ name, state: 'running', runs: runs + 1 }]
      this.#report(0)
    })
  }

  /** While the node cannot reach the API server, the pod lives on unseen. */
  connect(connected: boolean): void {
    const { node = '', deletedAt } = this.pod
    this.connected = connected
    this.#cluster.api.unreachableNodes[connected ? 'delete' : 'add'](node)
    if (!connected) this.#write({})
    else {
      this.#report(this.main?.timing.reportMs ?? 0)
      if (deletedAt !== undefined) this.#stop()
    }
  }

  /** Frameworks number the consumers of a pod. */
  #clientConfig(container: ContainerTemplate, thread: number): ClientConfig {
    const { identity, threads, sessionTimeoutMs, containers } = this.template
    const base = identity === 'injected' ? this.pod.instanceId : identity === 'pod name' ? this.pod.name : undefined
    const consuming = containers.filter(({ consumes }) => consumes)
    const number = thread * consuming.length + consuming.indexOf(container)
    return {
      instanceId: base && (threads * consuming.length > 1 ? `${base}-${number}` : base),
      sessionTimeoutMs: this.pod.sessionTimeoutMs ?? sessionTimeoutMs,
    }
  }

  #stop(): void {
    this.#stopping = this.containers.length
    this.sidecar?.terminate()
    for (const container of this.containers) container.stop(() => this.#stopped(container))
  }

  #stopped({ timing: { reportMs, goneMs } }: ContainerRuntime): void {
    this.#stopping = (this.#stopping ?? 1) - 1
    if (this.#stopping > 0) return
    this.sidecar?.stop()
    this.#initContainers = this.#initContainers.map((sidecar) => ({ ...sidecar, state: 'terminated' }))
    this.#report(reportMs)
    this.#cluster.clock.after(reportMs + goneMs, () => this.connected && this.forget(), this.#removal)
  }

  #report(lagMs: number): void {
    // The kubelet says nothing of a pod that it is stopping until every container has exited (kubernetes#106896).
    if (this.#stopping) return
    const { clock } = this.#cluster
    const containers = this.containers.map(({ status }) => status)
    const initContainers = this.#initContainers
    const unschedulable = containers.some(({ reason }) => reason === 'Unschedulable')
    this.#reportedAt = Math.max(this.#reportedAt, clock.now + lagMs)
    clock.after(this.#reportedAt - clock.now, () => {
      if (this.connected) this.#write({ containers, initContainers, unschedulable })
    })
  }

  #write(change: Partial<Pod>): void {
    if (this.gone) return
    const pod = { ...this.pod, ...change }
    const up = pod.containers.every(isRunning) && pod.initContainers.every(isRunning)
    pod.ready = this.connected && up && pod.shutGates.length === 0
    if (pod.ready && !this.pod.ready) this.readySince = this.#cluster.clock.now
    const concernsController = pod.ready !== this.pod.ready || pod.deletedAt !== this.pod.deletedAt
    this.pod = pod
    this.#cluster.api.put('pods', pod.name, pod)
    if (concernsController) this.#changed()
  }
}
