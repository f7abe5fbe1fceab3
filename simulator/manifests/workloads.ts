import type { Variables } from '../../seats/model/environment.ts'
import { placeOf } from '../../seats/model/identity.ts'
import { enabledLabel, type StatefulSet } from '../../seats/model/workload.ts'
import { orderedScaling, type Warning, warning } from '../forecast/advice.ts'
import type { SetShape } from '../kubernetes/stateful-set.ts'
import type { Autoscaler, ConsumerGroupObject, StatefulSetObject } from './schemas.ts'

/** A StatefulSet as both the planner and the simulated controller need it. */
export interface Workload {
  set: StatefulSet & SetShape
  variables: Variables[]
  /** Each pod has a volume that outlasts it. */
  hasVolume: boolean
  warnings: Warning[]
}

const defaultProbeSeconds = 10

export function workloadOf({ metadata: { name }, spec }: StatefulSetObject, scaler: Autoscaler | undefined): Workload {
  const { partition = 0, maxUnavailable: limit = 1 } = spec.updateStrategy?.rollingUpdate ?? {}
  const { containers } = spec.template.spec
  const replicas = Math.max(1, spec.replicas ?? 1, scaler?.min ?? 1)
  const ordered = spec.podManagementPolicy !== 'Parallel'
  const maxUnavailable =
    typeof limit === 'number' ? limit : Math.max(1, Math.floor((replicas * Number.parseInt(limit, 10)) / 100))
  // On average a probe passes half a period after the app is up.
  const probeSeconds = containers.map(({ readinessProbe: probe }) =>
    probe ? probe.periodSeconds || defaultProbeSeconds : 0,
  )
  const set = {
    name,
    start: spec.ordinals?.start ?? 0,
    replicas,
    ordered,
    partition,
    maxUnavailable,
    minReadyMs: ((spec.minReadySeconds ?? 0) + Math.max(...probeSeconds) / 2) * 1000,
    deleting: false,
    rolling: false,
    labelled: spec.template.metadata.labels[enabledLabel] === 'true',
    containers: containers.map((container) => container.name),
  }
  const { min = 0, max = 0 } = scaler ?? {}
  const warnings = [
    ...warning(
      ordered && max - min > 1,
      'OrderedAutoscaling',
      `${name} has an autoscaler. ${orderedScaling(name, max, min)}`,
    ),
    ...warning(spec.replicas === 0, 'ScaledToZero', `${name} has no replicas. It is forecast with ${replicas}.`),
    ...warning(
      spec.updateStrategy?.type === 'OnDelete',
      'OnDelete',
      `${name} is updated only when its pods are deleted. The forecast deletes each once the one before is Ready.`,
    ),
    ...warning(
      partition > 0,
      'StagedRollout',
      `The rollout of ${name} leaves out the pods before partition ${partition}, and so does the forecast.`,
    ),
    ...warning(
      maxUnavailable > 1,
      'MaxUnavailable',
      `The forecast restarts ${maxUnavailable} pods of ${name} at a time. A cluster without the MaxUnavailableStatefulSet feature restarts one.`,
    ),
  ]
  return { set, variables: containers, hasVolume: (spec.volumeClaimTemplates?.length ?? 0) > 0, warnings }
}

/** For a resource that was piped in alone. Its seats say how many pods there are. */
export function workloadFromSeats(name: string, { spec, status }: ConsumerGroupObject): Workload | undefined {
  const seats =
    status?.seats?.filter(({ pod, state }) => state !== 'Leaving' && placeOf(pod)?.statefulSet === name) ?? []
  if (seats.length === 0) return undefined
  const set = {
    name,
    start: placeOf(seats[0]?.pod ?? '')?.ordinal ?? 0,
    replicas: seats.length,
    ordered: true,
    partition: 0,
    maxUnavailable: 1,
    minReadyMs: 0,
    deleting: false,
    rolling: false,
    labelled: true,
    containers: spec.containers ?? ['app'],
  }
  const message = `The StatefulSet ${name} is not in the input, so it is taken to be OrderedReady with ${seats.length} pods. Pipe in: kubectl get consumergroups,statefulsets -o yaml`
  return { set, variables: [], hasVolume: false, warnings: [{ reason: 'StatefulSetAssumed', message }] }
}
