import { idleTimer } from '../../coordinator/timers.ts'
import type { Container } from '../../seats/model/workload.ts'
import { crashLoop } from '../../seats/observe/obstacles.ts'
import { App } from '../group/app.ts'
import type { ClientConfig } from '../group/consumer.ts'
import type { Sidecar } from '../proxy/sidecar.ts'
import { type Cluster, type ContainerTemplate, hangs, type Template, type Timing } from './template.ts'

const retryMs = 2000
/** The kubelet restarts a container at once after its first crash, and then waits twice as long each time. */
const backoff = { firstMs: 10_000, longestMs: 300_000, forgottenAfterMs: 600_000 }

/** What a container needs of its pod. */
export interface Sandbox {
  cluster: Cluster
  template: Template
  podName: string
  sidecar?: Sidecar
  /** False once the kubelet no longer knows the pod. */
  exists(): boolean
  clientConfig(container: ContainerTemplate, thread: number): ClientConfig
  changed(timing: Timing): void
}

/** One container of a pod, through all its runs. */
export class ContainerRuntime {
  readonly spec: ContainerTemplate
  status: Container
  timing: Timing
  /** The process of its latest run. */
  app?: App
  readonly #sandbox: Sandbox
  readonly #next = idleTimer()
  #crashes = 0
  #startedAt = 0
  #backoffMs = 0
  #stopping = false

  constructor(sandbox: Sandbox, spec: ContainerTemplate) {
    this.#sandbox = sandbox
    this.spec = spec
    this.status = { name: spec.name, state: 'waiting', reason: 'ContainerCreating', runs: 0 }
    this.timing = sandbox.template.timing(0, spec)
    this.#then(this.timing.startMs, () => this.#start())
  }

  crash(): void {
    if (!this.app?.alive || this.#stopping) return
    const { cluster, template } = this.#sandbox
    if (cluster.clock.now - this.#startedAt > backoff.forgottenAfterMs) this.#backoffMs = 0
    const waitMs = this.#backoffMs
    this.#backoffMs = Math.min(waitMs * 2 || backoff.firstMs, template.longestBackoffMs ?? backoff.longestMs)
    this.#exit()
    this.timing = template.timing(++this.#crashes, this.spec)
    if (waitMs > 0) this.#become('waiting', crashLoop)
    this.#then(waitMs + this.timing.startMs, () => this.#start())
  }

  stop(stopped: () => void): void {
    this.#stopping = true
    if (!this.app?.alive) {
      this.#sandbox.cluster.clock.cancel(this.#next)
      stopped()
      return
    }
    const { sidecar } = this.#sandbox
    if (sidecar && this.spec.consumes) sidecar.handedOver(() => this.#terminate(stopped))
    else this.#terminate(stopped)
  }

  #terminate(stopped: () => void): void {
    this.#then(this.timing.closeMs, () => {
      this.app?.close()
      this.#then(this.timing.exitMs, () => {
        this.#exit()
        stopped()
      })
    })
  }

  #then(ms: number, step: () => void): void {
    this.#sandbox.cluster.clock.after(ms, step, this.#next)
  }

  #obstacle(): string | undefined {
    return this.#sandbox.template.obstacle?.(this.#sandbox.podName, this.spec)
  }

  #start(): void {
    const { cluster, podName, sidecar } = this.#sandbox
    if (!this.#sandbox.exists()) return
    const obstacle = this.#obstacle()
    if (obstacle && obstacle !== crashLoop && obstacle !== hangs) {
      if (this.status.reason !== obstacle) this.#become('waiting', obstacle)
      this.#then(retryMs, () => this.#start())
      return
    }
    this.#startedAt = cluster.clock.now
    this.app = new App(cluster.broker, podName, () => this.crash(), sidecar)
    this.#become('running', undefined, this.status.runs + 1)
    this.#then(this.timing.joinMs, () => (obstacle === crashLoop ? this.crash() : this.#consume(0)))
  }

  #consume(thread: number): void {
    if (!this.app?.alive || !this.spec.consumes) return
    if (thread === 0 && this.#obstacle() === hangs) {
      this.#then(retryMs, () => this.#consume(0))
      return
    }
    if (thread + 1 < this.#sandbox.template.threads) this.#then(this.timing.threadMs, () => this.#consume(thread + 1))
    this.app.consume(this.#sandbox.clientConfig(this.spec, thread))
  }

  #exit(): void {
    this.app?.exit()
    this.#become('terminated')
  }

  #become(state: Container['state'], reason?: string, runs = this.status.runs): void {
    this.status = { name: this.spec.name, state, reason, runs }
    this.#sandbox.changed(this.timing)
  }
}
