import type { Cluster } from '../kafka/cluster-api.ts'
import type { Action, OpenGate } from '../seats/model/action.ts'
import type { Notice } from '../seats/model/notice.ts'
import type { Command, Report } from '../seats/model/report.ts'
import type { Resource } from '../seats/model/resource.ts'
import type { Status } from '../seats/model/status.ts'
import type { Pod } from '../seats/model/workload.ts'
import type { World } from '../seats/model/world.ts'
import type { Plan } from '../seats/plan.ts'

export interface Clock {
  /** The time of day, which may jump. */
  now(): number
  /** Milliseconds from some fixed moment. It never jumps. */
  elapsed(): number
  /** Returns how to cancel. */
  after(ms: number, ring: () => void): () => void
}

/** A ConsumerGroup as the API server stored it at one resourceVersion. */
export type StoredResource = Resource & { version: string }

/** The requests that change a group, and the one that reads its lag. A simulated group has no records. */
export type GroupClient = Pick<Cluster, 'remove' | 'heartbeat' | 'vacate' | 'rebalance' | 'setGroupTimeout'> &
  Partial<Pick<Cluster, 'offsets'>>

/** The client reaches the cluster on which the group was observed. */
export type GroupView = Pick<World, 'kafka' | 'problem'> & { client?: GroupClient }

export type Workload = Pick<
  World,
  'statefulSets' | 'deployments' | 'pods' | 'unreachableNodes' | 'reports' | 'templates'
>

/** A Kubernetes Event that stands for `count` notices. */
export type Event = Notice & { count: number }

/** Whatever comes from Kubernetes here may be stale. What returns no promise is in memory. */
export interface Observe {
  resource(key: string): StoredResource | undefined
  overlapping(resource: Resource): Resource[]
  /** `failing` says that the last try failed, so that the credentials are read again. */
  group(resource: Resource, failing: boolean): Promise<GroupView>
  workload(resource: Resource): Promise<Workload>
  /** The part of the workload that is watched. */
  watched(resource: Resource): Pick<Workload, 'statefulSets' | 'pods'>
  /** The latest, while the pod's sidecar is connected. */
  report(podUid: string): Report | undefined
  podsAtGate(key: string): Pod[]
  webhookReady(): boolean
}

/** Reads from the API server, past every cache. */
export interface Confirm {
  resource(key: string): Promise<StoredResource | undefined>
  /** The same workload, with these pods and their StatefulSets as they are now. */
  pods(resource: Resource, workload: Workload, names: string[]): Promise<Workload>
}

export interface Perform {
  /** Lost if the pod's sidecar is not connected. */
  command(podUid: string, command: Command): void
  /** These return false if the pod has gone, has been replaced or may not be disrupted now. */
  openGate(key: string, action: OpenGate): Promise<boolean>
  replacePod(key: string, action: Extract<Action, { type: 'replace' }>): Promise<boolean>
}

export interface Store {
  /** Writes only over `version`, and returns the new one. Undefined: the resource has changed or gone. */
  status(resource: Resource, status: Status, version: string): Promise<string | undefined>
  /** Nothing waits for an Event, and one that cannot be written is lost. */
  event(resource: Resource, event: Event): void
  /** For logs and metrics. The resource has the status from before the reconcile. */
  record(resource: Resource, outcome: { status: Status; notices: Notice[]; lag?: number }, done: Action[]): void
  forget(key: string): void
}

/** All that the loop needs of the world. The operator gives it a cluster, and the simulator a model of one. */
export interface Ports {
  observe: Observe
  plan(world: World): Plan
  confirm: Confirm
  perform: Perform
  store: Store
  clock: Clock
  clusterName: string
  /** Whether this replica still holds the Lease. It is asked just before each write. */
  leads(): boolean
  /** Queues a reconcile. */
  requeue(key: string): void
}
