import { formatDuration, parseDuration } from '../../seats/model/duration.ts'
import { some } from '../../seats/model/notice.ts'
import { timeoutCovering } from '../../seats/model/session-timeout.ts'
import type { Diagnosis } from '../../seats/model/status.ts'
import type { Problem } from '../../seats/model/world.ts'
import type { Forecast } from './forecast.ts'
import type { Question } from './question.ts'

export type Warning = Problem

/** Of what the operator would say after the rollout, these are about the manifests. */
const relayed = new Set(['RestartsSlowerThanMax', 'MorePodsThanPartitions'])

export const warning = (when: unknown, reason: string, message: string): Warning[] =>
  when ? [{ reason, message }] : []

function fixFor({ resource: { spec }, restartTimesMs, brokerMaxTimeoutMs, sets }: Question): string {
  const slowestMs = Math.max(...restartTimesMs)
  const coveringMs = timeoutCovering(restartTimesMs)
  const raise = `raise spec.sessionTimeout (min, initial and max) to ${formatDuration(coveringMs)}`
  if (spec.protocol === 'Consumer') {
    const broker = `, once the broker's group.consumer.max.session.timeout.ms allows more than ${formatDuration(brokerMaxTimeoutMs)} (then pass --broker-max-timeout)`
    return `A KIP-848 seat cannot be held. Make the app start faster, or ${raise}${coveringMs > brokerMaxTimeoutMs ? broker : ''}.`
  }
  if (spec.suspend) return `No seat is held while spec.suspend is set. Unset it, or ${raise}.`
  if (!spec.hold.enabled) return `No seat is held. Set spec.hold.enabled to true, or ${raise}.`
  if (slowestMs < parseDuration(spec.hold.max) && sets.some((set) => set.ordered && set.maxUnavailable > 1))
    return 'Under OrderedReady, pods that go down together come back one by one. Lower maxUnavailable.'
  return `A seat is held for only ${spec.hold.max}. Raise spec.hold.max above ${formatDuration(slowestMs)}.`
}

export function whyItRebalances(question: Question, unseated: string[], timeoutMs: number): string {
  const slowest = formatDuration(Math.max(...question.restartTimesMs))
  const lose = unseated.length === 1 ? 'loses its seat' : 'lose their seats'
  return `${some(unseated)} ${lose}: a restart takes up to ${slowest}, and a session ends ${formatDuration(timeoutMs)} after its last heartbeat. ${fixFor(question)}`
}

/** OrderedReady takes pods down, and brings them up, one at a time. */
export const orderedScaling = (name: string, from: number, to: number): string =>
  `${name} is OrderedReady, so scaling from ${from} to ${to} costs up to ${Math.abs(from - to)} rebalances, one for each pod. With podManagementPolicy: Parallel the pods go together. Changing it means recreating the StatefulSet (kubectl delete --cascade=orphan).`

function cureFor({ resource: { spec }, assignor, restoreTimeMs }: Question): string {
  if (assignor === 'stream') return 'Kafka Streams cannot use a spare, so make the restart shorter.'
  if (spec.spares > 0)
    return 'A spare covers one seat at a time: keep the readiness gate on, and maxUnavailable within spec.spares.'
  const state = restoreTimeMs > 0 ? '' : ' If moving a partition costs the app time, pass --restore-time.'
  return `Add a replica and set spec.spares to 1${spec.mode === 'Env' ? ', in Proxy mode' : ''}, and that pod reads them.${state}`
}

export function warningsFor(question: Question, scenarios: Forecast['scenarios'], diagnoses: Diagnosis[]): Warning[] {
  const { name, ordered, replicas } = question.sets[0]
  const { scaleDownTo, scaleUpTo, resource } = question
  const farthest = replicas - scaleDownTo >= scaleUpTo - replicas ? scaleDownTo : scaleUpTo
  const [kept, moved] = [scenarios.rollout.seatkeeper, scenarios.rollout.dynamic]
  return [
    ...warning(
      ordered && Math.abs(farthest - replicas) > 1,
      'OrderedScaling',
      orderedScaling(name, replicas, farthest),
    ),
    ...warning(
      moved.unconsumedPartitionSeconds < kept.unconsumedPartitionSeconds,
      'RebalancingIsCheaper',
      `Nobody reads a kept seat's partitions while its pod restarts: ${kept.unconsumedPartitionSeconds} partition-seconds in this rollout, against ${moved.unconsumedPartitionSeconds} with dynamic members. ${cureFor(question)}`,
    ),
    ...warning(
      scenarios.crash?.seatkeeper.rebalances,
      'CrashRebalances',
      'A crash is not held, and its restart outlasts the current session timeout. Raise spec.sessionTimeout.initial to cover it before restarts have been measured.',
    ),
    ...warning(
      !resource.spec.readinessGate.enabled,
      'GateDisabled',
      'The forecast takes a pod to be Ready once it has joined. Without spec.readinessGate it may be Ready sooner, and then several members are down at once.',
    ),
    ...diagnoses.filter(({ reason }) => relayed.has(reason)).map(({ reason, message }) => ({ reason, message })),
  ]
}
