import { Controller } from '../reconciler/controller.ts'
import type { Clock, Confirm, GroupClient, Observe, Perform, Ports, Store, Workload } from '../reconciler/ports.ts'
import { problemOf } from '../reconciler/problem.ts'
import { Queue } from '../reconciler/queue.ts'
import { injectionFor } from '../seats/admission/injection.ts'
import { claimantsOf, overlap } from '../seats/model/claims.ts'
import type { Place } from '../seats/model/identity.ts'
import type { Report } from '../seats/model/report.ts'
import type { Status } from '../seats/model/status.ts'
import type { Pod } from '../seats/model/workload.ts'
import { plan } from '../seats/plan.ts'
import { groupClientOf } from './group/admin.ts'
import type { Change, Objects } from './kubernetes/api.ts'
import type { Kubelet } from './kubernetes/kubelet.ts'
import type { Stage } from './stage.ts'

const clusterName = 'cluster'
const latencyMs = 5
const nameOf = (key: string): string => key.slice(key.indexOf('/') + 1)

/**
 * The real reconcile loop, with its ports on a stage. Here nothing fails and the cache is never stale. The protected
 * members are where a test changes that.
 */
export class Operator {
  /** Each resource's latest status, which a large group's stored one may trail. */
  readonly statuses = new Map<string, Status>()
  protected readonly stage: Stage
  protected readonly namespace: string
  protected cache: Objects
  /** The sidecars' reports, by pod UID. */
  protected readonly reports = new Map<string, Report>()
  #term?: { queue: Queue; controller: Controller }

  constructor(stage: Stage, namespace: string) {
    this.stage = stage
    this.namespace = namespace
    this.cache = stage.api.objects
    stage.admit = (place) => this.#admit(place)
    stage.api.watchers.push((change) => this.watch(change))
  }

  /** Begins a term as the leader, with nothing in memory. */
  start(): void {
    const clock: Clock = { now: () => this.now, elapsed: () => this.stage.clock.now, after: this.stage.clock.setTimer }
    const queue = new Queue(
      clock,
      (key) => controller.reconcile(key),
      (_, error) => this.failed(error),
    )
    const controller: Controller = new Controller(
      this.ports(
        clock,
        () => this.#term?.queue === queue,
        (key) => queue.add(key),
      ),
    )
    this.#term = { queue, controller }
    this.wake()
  }

  /** Ends the term. Requests that are under way still arrive. */
  stop(): void {
    this.#term?.queue.stop()
    this.#term?.controller.stop()
    this.#term = undefined
  }

  get running(): boolean {
    return this.#term !== undefined
  }

  /** Asks for a reconcile of every resource, at the latest after the given time. */
  wake(inMs?: number): void {
    for (const name of this.cache.resources.keys()) this.requeue(name, inMs)
  }

  /** A sidecar has reported, or its connection has closed. */
  hear({ uid }: Pod, report: Report | undefined): void {
    if (report) this.reports.set(uid, report)
    else if (!this.reports.delete(uid)) return
    for (const name of this.cache.resources.keys()) this.#term?.controller.reported(`${this.namespace}/${name}`)
    this.wake()
  }

  protected requeue(name: string, inMs?: number): void {
    this.#term?.queue.add(`${this.namespace}/${name}`, inMs)
  }

  protected watch({ kind }: Change): void {
    if (kind !== 'resources') this.wake()
  }

  protected get now(): number {
    return this.stage.clock.now
  }

  protected failed(error: unknown): void {
    throw error
  }

  protected toKafka<T>(request: () => T): Promise<T> {
    return new Promise((resolve) => this.stage.clock.setTimer(latencyMs, () => resolve(undefined))).then(request)
  }

  protected async toApi<T>(request: () => T): Promise<T> {
    return request()
  }

  protected groupClient(): GroupClient {
    return groupClientOf(this.stage.broker, (request) => this.toKafka(request))
  }

  protected ports(clock: Clock, leads: () => boolean, requeue: (key: string) => void): Ports {
    const [observe, confirm, perform, store] = [this.#observe(), this.#confirm(), this.#perform(), this.#store()]
    return { observe, plan, confirm, perform, store, clock, clusterName, leads, requeue }
  }

  /** The named pods and every StatefulSet, as the API server has them now. */
  protected readPods(workload: Workload, names: string[]): Workload {
    const { pods, statefulSets } = this.stage.api.objects
    const named = new Set(names)
    const others = workload.pods.filter(({ name }) => !named.has(name))
    return this.#workloadOf([...statefulSets.values()], [...others, ...names.flatMap((name) => pods.get(name) ?? [])])
  }

  #admit(place: Place): ReturnType<Stage['admit']> {
    const [oldest, ...others] = claimantsOf(this.namespace, place.statefulSet, [
      ...this.stage.api.objects.resources.values(),
    ])
    const set = this.stage.api.objects.statefulSets.get(place.statefulSet)
    return this.running && oldest
      ? injectionFor([oldest, ...others], place, { cluster: clusterName, set, now: this.now })
      : undefined
  }

  #workloadOf(statefulSets: Workload['statefulSets'], pods: Workload['pods']): Workload {
    const unreachableNodes = [...this.stage.api.unreachableNodes]
    return { statefulSets, pods, deployments: [], unreachableNodes, reports: new Map(this.reports) }
  }

  #observe(): Observe {
    const client = this.groupClient()
    const watched = (): Workload =>
      this.#workloadOf([...this.cache.statefulSets.values()], [...this.cache.pods.values()])
    return {
      resource: (key) => this.cache.resources.get(nameOf(key)),
      overlapping: (resource) => [...this.cache.resources.values()].filter((other) => overlap(resource, other)),
      group: () =>
        this.toKafka(() => ({ kafka: this.stage.broker.observe(), client })).catch((error) => ({
          problem: problemOf(error),
        })),
      workload: async () => watched(),
      watched,
      report: (podUid) => this.reports.get(podUid),
      podsAtGate: () => [...this.cache.pods.values()],
      webhookReady: () => this.running,
    }
  }

  #confirm(): Confirm {
    return {
      resource: (key) => this.toApi(() => this.stage.api.objects.resources.get(nameOf(key))),
      pods: (_, workload, names) => this.toApi(() => this.readPods(workload, names)),
    }
  }

  #perform(): Perform {
    const onPod = ({ pod, uid }: { pod: string; uid: string }, act: (kubelet: Kubelet) => void): Promise<boolean> =>
      this.toApi(() => {
        const kubelet = this.stage.kubeletOf(pod)
        if (kubelet?.pod.uid !== uid || kubelet.gone) return false
        act(kubelet)
        return true
      })
    return {
      command: (podUid, command) => this.stage.channel?.send(podUid, command),
      openGate: (key, action) => onPod(action, (kubelet) => kubelet.openGate(nameOf(key))),
      replacePod: (_, action) => onPod(action, (kubelet) => kubelet.delete()),
    }
  }

  #store(): Store {
    const { api } = this.stage
    return {
      status: ({ name }, status, version) =>
        this.toApi(() => {
          const stored = api.objects.resources.get(name)
          return stored?.version === version ? api.apply({ ...stored, status }) : undefined
        }),
      event() {},
      record: ({ name }, { status }) => this.statuses.set(name, status),
      forget() {},
    }
  }
}
