import type { Injection } from '../../seats/admission/injection.ts'
import type { Place } from '../../seats/model/identity.ts'
import type { Clock } from '../clock.ts'
import type { Broker } from '../group/broker.ts'
import type { Channel } from '../proxy/sidecar.ts'
import type { Random } from '../random.ts'
import type { Api } from './api.ts'

/** How one run of a container starts and stops. */
export interface Timing {
  /** From the pod's creation, or the end of the last run and its backoff, to this one's start. */
  startMs: number
  /** From its start to its first consumer's join, and from each thread's join to the next. */
  joinMs: number
  threadMs: number
  /** From the pod's deletion until its consumers are closed, from then to its exit, and from then until the pod is gone. */
  closeMs: number
  exitMs: number
  goneMs: number
  /** How far the kubelet's reports trail the facts. */
  reportMs: number
}

export interface ContainerTemplate {
  name: string
  /** One that does not is a helper, such as a log shipper or a mesh's proxy. */
  consumes: boolean
}

/** The obstacle of a process that runs and never joins. The others are in the kubelet's words. */
export const hangs = 'Hangs'

/** One revision of a pod template, and how the app in it behaves. */
export interface Template {
  labelled: boolean
  containers: ContainerTemplate[]
  /** Where the client gets its instance id. */
  identity: 'injected' | 'pod name' | 'none'
  /** The client's own timeout, for a pod that is given none. */
  sessionTimeoutMs: number
  /** Consumers in each container that consumes. */
  threads: number
  /** The kubelet's longest crash-loop backoff, if it is not the stock one. */
  longestBackoffMs?: number
  /** `crashes` counts this container's runs that have ended unasked. */
  timing(crashes: number, container: ContainerTemplate): Timing
  /** Why the container cannot start, or join, just now. */
  obstacle?(podName: string, container: ContainerTemplate): string | undefined
}

/** What every pod and controller of a simulation shares. */
export interface Cluster {
  clock: Clock
  random: Random
  api: Api
  broker: Broker
  /** Set in Proxy mode. Each pod that is injected then gets a sidecar. */
  channel?: Channel
  /** The webhook. It fails open. */
  admit(place: Place): Injection | undefined
}
