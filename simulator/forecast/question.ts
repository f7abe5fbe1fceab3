import type { Resource } from '../../seats/model/resource.ts'
import type { AssignorName } from '../group/assignors.ts'
import type { SetShape } from '../kubernetes/stateful-set.ts'

export const setups = ['dynamic', 'static', 'seatkeeper'] as const
export type Setup = (typeof setups)[number]

export const scenarioNames = ['rollout', 'scale-down', 'scale-up', 'crash'] as const
export type ScenarioName = (typeof scenarioNames)[number]

/** What the manifests do not say. */
export interface Assumptions {
  partitions: number
  assignor: AssignorName
  /** Each from a pod's deletion to its replacement's join. */
  restartTimesMs: number[]
  /** The part of a restart until the old pod is gone. */
  stopTimeMs: number
  /** Whether a dynamic member tells the broker that it closes. Kafka Streams does not. */
  leavesOnClose: boolean
  /** From a pod's getting a partition whose state it lacks to its reading that partition. */
  restoreTimeMs: number
  /** A pod's state outlasts it, on a volume. */
  keepsState: boolean
  /** The session timeout of a client without Seatkeeper. */
  clientTimeoutMs: number
  brokerMaxTimeoutMs: number
  /** Replicas of the first StatefulSet, which is also the one in which a pod crashes. */
  scaleDownTo: number
  scaleUpTo: number
}

/** One group to forecast. The resource's status, if it has one, is what its operator has learnt so far. */
export interface Question extends Assumptions {
  resource: Resource
  sets: [SetShape, ...SetShape[]]
}

/** Kafka's least session timeout, unless the broker is told otherwise. */
export const shortestTimeoutMs = 6000

export const podsOf = ({ sets }: Pick<Question, 'sets'>): number => sets.reduce((sum, set) => sum + set.replicas, 0)

export const sparesIn = ({ sets, resource, assignor }: Question): number =>
  assignor === 'stream'
    ? 0
    : sets.reduce((sum, { replicas }) => sum + Math.max(0, Math.min(resource.spec.spares, replicas - 1)), 0)
