import { mostSeats } from '../../seats/model/resource.ts'
import type { Status } from '../../seats/model/status.ts'
import { type Warning, warning } from '../forecast/advice.ts'
import { podsOf, type Question, shortestTimeoutMs } from '../forecast/question.ts'
import { sampleOf } from '../forecast/sample.ts'
import type { AssignorName } from '../group/assignors.ts'
import { Refusal } from './fault.ts'
import type { Group } from './groups.ts'
import { faultAt } from './validation.ts'

/** From the command line. Times are milliseconds. */
export interface Choices {
  partitions?: number
  assignor?: AssignorName
  restartTimes?: number[]
  stopTime: number
  onClose?: 'leaves' | 'stays'
  restoreTime?: number
  clientTimeout: number
  brokerMaxTimeout?: number
  scaleDownTo?: number
  scaleUpTo?: number
}

export type Origin = 'option' | 'status' | 'manifest' | 'default'
export type Origins = Record<'partitions' | 'assignor' | 'restartTimesMs' | 'restoreTimeMs', Origin>

export const mostPartitions = 50_000
/** Every pod heartbeats all through the rollout, so the work grows with pods times its length. */
const mostPodSeconds = 200_000_000
const defaultRestartMs = 10_000
const scaleStep = 2

/** By the names that clients give the broker. */
const assignors = new Map<string | undefined, AssignorName>([
  ['range', 'range'],
  ['roundrobin', 'round-robin'],
  ['RoundRobinAssigner', 'round-robin'],
  ['sticky', 'sticky'],
  ['uniform', 'sticky'],
  ['cooperative-sticky', 'cooperative-sticky'],
  ['stream', 'stream'],
])

const originOf = (option: unknown, learnt: unknown): Origin => (option ? 'option' : learnt ? 'status' : 'default')

/** The part of a live status that outlasts its pods. Its timeout is what they run with now. */
function carriedOver({ object: { status } }: Group, brokerMaxMs: number): Status | undefined {
  if (!status?.sessionTimeoutMs) return undefined
  const runningMs = Math.min(status.sessionTimeoutMs, status.effectiveSessionTimeoutMs ?? brokerMaxMs, brokerMaxMs)
  return {
    observedGeneration: 1,
    sessionTimeoutMs: Math.max(runningMs, shortestTimeoutMs),
    sizing: { samplesMs: status.sizing?.samplesMs ?? [] },
    seated: '0/0',
    seats: [],
    conditions: [],
    diagnoses: [],
    rebalances: 0,
    rebalancesExact: true,
    recentRebalances: [],
  }
}

function faultIn(question: Question): string | undefined {
  const { sets, scaleDownTo, scaleUpTo, partitions, restartTimesMs } = question
  const [{ name, replicas }] = sets
  const pods = podsOf(question) - replicas + scaleUpTo
  if (scaleDownTo > replicas) return `${name} has ${replicas} replicas. Give --scale-down-to no more than that.`
  if (scaleUpTo < replicas) return `${name} has ${replicas} replicas. Give --scale-up-to no fewer than that.`
  if (pods > mostSeats) return `One ConsumerGroup manages at most ${mostSeats} pods. Lower --scale-up-to.`
  if (partitions > mostPartitions) return `A forecast takes at most ${mostPartitions} partitions. Pass --partitions.`
  const stepMs = Math.max(...restartTimesMs) + Math.max(...sets.map(({ minReadyMs }) => minReadyMs))
  if (stepMs > 2 * 3_600_000 || (pods * Math.max(1, sampleOf(question).played) * stepMs) / 1000 > mostPodSeconds)
    return `Restarting ${pods} pods this slowly takes too long to play. Forecast fewer replicas, or pass shorter --restart-times.`
  return undefined
}

/** Kafka Streams calls its group an application. */
const looksLikeStreams = ({ templates, resource }: Group): boolean =>
  templates.some(({ settings }) =>
    settings.some(({ kind, value }) => kind === 'applicationId' && value === resource.spec.groupId),
  )

function assignorOf(group: Group, choices: Choices): [AssignorName, Origin] {
  const learnt = assignors.get(group.object.status?.group?.assignor)
  if (choices.assignor) return [choices.assignor, 'option']
  if (learnt) return [learnt, 'status']
  if (group.resource.spec.protocol !== 'Classic') return ['sticky', 'default']
  return looksLikeStreams(group) ? ['stream', 'manifest'] : ['range', 'default']
}

/** The signs of an app with state, if nobody has said what that costs. */
export function stateWarnings(group: Group, choices: Choices): Warning[] {
  const isStreams = assignorOf(group, choices)[0] === 'stream'
  const sign = isStreams ? 'This is a Kafka Streams app' : 'The pods have volumes'
  const more = isStreams ? '' : ' For Kafka Streams, also pass --assignor stream.'
  return warning(
    choices.restoreTime === undefined && (isStreams || group.workloads.some(({ hasVolume }) => hasVolume)),
    'StateAssumed',
    `${sign}, and the forecast takes moving a partition's state to cost nothing. Pass --restore-time.${more}`,
  )
}

/** An option comes first, then what the operator has measured, then a default. */
export function questionFor(group: Group, choices: Choices): { question: Question; origins: Origins } {
  const { object, resource, workloads } = group
  const [{ set: first }, ...rest] = workloads
  const sets: Question['sets'] = [first, ...rest.map(({ set }) => set)]
  const pods = podsOf({ sets })
  const classic = resource.spec.protocol === 'Classic'
  const samplesMs = object.status?.sizing?.samplesMs
  const measuredMs = samplesMs?.length ? samplesMs.map((ms) => Math.max(ms, 100)) : undefined
  const partitions = object.status?.group?.partitions
  const [assignor, assignorOrigin] = assignorOf(group, choices)
  const brokerMaxTimeoutMs =
    choices.brokerMaxTimeout ?? Math.max(classic ? 1_800_000 : 60_000, object.status?.sessionTimeoutMs ?? 0)
  const question = {
    resource: { ...resource, status: carriedOver(group, brokerMaxTimeoutMs) },
    sets,
    partitions: choices.partitions ?? (partitions || 2 * pods),
    assignor,
    leavesOnClose: choices.onClose ? choices.onClose === 'leaves' : assignor !== 'stream',
    restoreTimeMs: choices.restoreTime ?? 0,
    keepsState: workloads.every(({ hasVolume }) => hasVolume),
    restartTimesMs: choices.restartTimes ?? measuredMs ?? [defaultRestartMs],
    stopTimeMs: choices.stopTime,
    clientTimeoutMs: Math.min(choices.clientTimeout, brokerMaxTimeoutMs),
    brokerMaxTimeoutMs,
    scaleDownTo: choices.scaleDownTo ?? Math.max(1, first.replicas - scaleStep),
    scaleUpTo: choices.scaleUpTo ?? first.replicas + Math.min(scaleStep, mostSeats - pods),
  }
  const fault = faultIn(question)
  if (fault) throw new Refusal(faultAt(group.manifest, [], fault))
  const origins = {
    partitions: originOf(choices.partitions, partitions),
    assignor: assignorOrigin,
    restoreTimeMs: originOf(choices.restoreTime !== undefined, false),
    restartTimesMs: originOf(choices.restartTimes, measuredMs),
  }
  return { question, origins }
}
