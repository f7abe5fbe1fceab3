import { keyOf } from '../kubernetes/paths.ts'
import type { Spec } from '../seats/model/resource.ts'
import { type Status, statusSchema } from '../seats/model/status.ts'

/** A ConsumerGroup as the API server returns it. */
export interface GroupObject {
  metadata: { name: string; namespace: string; uid: string; generation: number }
  spec: Spec
  status?: { observedGeneration?: number }
}

export interface LivePod {
  name: string
  namespace: string
  uid: string
  createdAt: number
  ready: boolean
}

export interface Snapshot {
  object: GroupObject
  /** Labelled pods, or undefined if the user may not list them. */
  pods: LivePod[] | undefined
  /** When an operator last renewed its Lease, if the user may see that. */
  operatorSeenAt?: number
  now: number
}

export interface Health {
  state: 'Ready' | 'Reconciling' | 'Stalled' | 'Unknown'
  reason: string
  message: string
  status?: Status
}

/** A working operator reports a new pod well within this. */
const reportingDelayMs = 60_000

const findOperator = 'kubectl get pods -A -l app.kubernetes.io/name=seatkeeper'

/** The snapshots of a list share one array of pods. */
const indexes = new WeakMap<LivePod[], Map<string, LivePod>>()

export function podNamed({ object, pods = [] }: Snapshot, name: string): LivePod | undefined {
  const index = indexes.get(pods) ?? new Map(pods.map((pod) => [keyOf(pod.namespace, pod.name), pod]))
  indexes.set(pods, index)
  return index.get(keyOf(object.metadata.namespace, name))
}

/** A stopped operator leaves its last status behind, which may well say Ready. */
function unreportedPod(snapshot: Snapshot, { seats }: Status): string | undefined {
  return seats.find(({ pod: name, podUid, state }) => {
    // While Kafka cannot be observed, a seat keeps its last record.
    if (state === 'Unknown') return false
    const pod = podNamed(snapshot, name)
    return pod && podUid && !pod.uid.startsWith(podUid) && snapshot.now - pod.createdAt > reportingDelayMs
  })?.pod
}

function reported(status: Status): Health {
  const holds = (type: string) => status.conditions.find((each) => each.type === type && each.status === 'True')
  const ready = status.conditions.find(({ type }) => type === 'Ready')
  const state = (['Stalled', 'Ready', 'Reconciling'] as const).find(holds) ?? 'Unknown'
  const { reason = 'NoCondition', message = '' } = holds(state) ?? ready ?? {}
  return { state: ready?.status === 'Unknown' && state !== 'Stalled' ? 'Unknown' : state, reason, message, status }
}

export function healthOf(snapshot: Snapshot): Health {
  const { metadata, status: raw } = snapshot.object
  const unknown = (reason: string, message: string): Health => ({ state: 'Unknown', reason, message })
  if ((raw?.observedGeneration ?? -1) < 0)
    return unknown(
      'NotObserved',
      `No operator has reported on it. Check that one runs and watches this namespace: ${findOperator}`,
    )
  const { data: status } = statusSchema.safeParse(raw)
  if (!status)
    return unknown('NotUnderstood', "This version cannot read its status. Use the command of the operator's version.")
  if (status.observedGeneration !== metadata.generation)
    return {
      ...unknown('Outdated', `The operator has not yet seen the latest spec. If this lasts: ${findOperator}`),
      status,
    }
  const silentMs = snapshot.now - (snapshot.operatorSeenAt ?? snapshot.now)
  if (silentMs > reportingDelayMs) {
    const message = `No operator has run for ${Math.floor(silentMs / 60_000)}m, so all of this may be out of date. Check it: ${findOperator}`
    return { ...unknown('Outdated', message), status }
  }
  const pod = unreportedPod(snapshot, status)
  if (pod)
    return {
      ...unknown('Outdated', `The operator has not noticed that ${pod} was replaced. Check it: ${findOperator}`),
      status,
    }
  return reported(status)
}

/** 1 is left for "could not ask". */
export function exitCodeFor(healths: Health[]): number {
  if (healths.some(({ state }) => state === 'Stalled')) return 2
  return healths.every(({ state }) => state === 'Ready') ? 0 : 3
}
