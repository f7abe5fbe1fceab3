import { mostSeats } from '../../seats/model/resource.ts'
import type { Status } from '../../seats/model/status.ts'
import { podsOf, type Question, shortestTimeoutMs } from '../forecast/question.ts'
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
  clientTimeout: number
  brokerMaxTimeout?: number
  scaleDownTo?: number
  scaleUpTo?: number
}

export type Origin = 'option' | 'status' | 'default'
export type Origins = Record<'partitions' | 'assignor' | 'restartTimesMs', Origin>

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
  ['stream', 'cooperative-sticky'],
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
  if (stepMs > 2 * 3_600_000 || (pods * pods * stepMs) / 1000 > mostPodSeconds)
    return `Restarting ${pods} pods this slowly takes too long to play. Forecast fewer replicas, or pass shorter --restart-times.`
  return undefined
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
  const { partitions, assignor: named } = object.status?.group ?? {}
  const assignor = assignors.get(named)
  const brokerMaxTimeoutMs =
    choices.brokerMaxTimeout ?? Math.max(classic ? 1_800_000 : 60_000, object.status?.sessionTimeoutMs ?? 0)
  const question = {
    resource: { ...resource, status: carriedOver(group, brokerMaxTimeoutMs) },
    sets,
    partitions: choices.partitions ?? (partitions || 2 * pods),
    assignor: choices.assignor ?? assignor ?? (classic ? 'range' : 'sticky'),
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
    assignor: originOf(choices.assignor, assignor),
    restartTimesMs: originOf(choices.restartTimes, measuredMs),
  }
  return { question, origins }
}
