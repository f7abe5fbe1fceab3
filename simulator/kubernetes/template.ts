import type { Injection } from '../../seats/admission/injection.ts'
import type { Place } from '../../seats/model/identity.ts'
import type { Clock } from '../clock.ts'
import type { Broker } from '../group/broker.ts'
import type { Random } from '../random.ts'
import type { Api } from './api.ts'

/** How one process of a pod starts and stops. */
export interface Timing {
  /** From the pod's creation, or the last process's end, to this one's start. */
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

/** One revision of a pod template, and how the app in it behaves. */
export interface Template {
  labelled: boolean
  /** Where the client gets its instance id. */
  identity: 'injected' | 'pod name' | 'none'
  /** The client's own timeout, for a pod that is given none. */
  sessionTimeoutMs: number
  threads: number
  /** `crashes` counts this pod's processes that have ended unasked. */
  timing(crashes: number): Timing
  /** Why the pod cannot start now, in the kubelet's word. */
  obstacle?(podName: string): string | undefined
}

/** What every pod and controller of a simulation shares. */
export interface Cluster {
  clock: Clock
  random: Random
  api: Api
  broker: Broker
  /** The webhook. It fails open. */
  admit(place: Place): Injection | undefined
}
