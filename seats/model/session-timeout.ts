import { parseDuration } from './duration.ts'
import { type Memory, parseTimes } from './memory.ts'
import type { Resource, Spec } from './resource.ts'
import type { Observation } from './world.ts'

type Bounds = NonNullable<Observation['bounds']>
type Sizing = Memory['sizing']
export type Sized = Pick<Memory, 'sizing' | 'sessionTimeoutMs'>
type Last = (Sized & { seats?: unknown[] }) | undefined

/** What one reconcile adds to the sizing. */
export interface SizingEvidence {
  samplesMs: number[]
  /** The timeouts of the pods that have joined, and of those that crash before they do. */
  joinedWithMs: number[]
  crashingWithMs: number[]
}

const keptSamples = 50
const recentRollouts = 2
const fewestRecentSamples = 4
const headroom = 1.5
const samplesBeforeShrinking = 3
const shrinkPerSample = 0.8
const growthPauseMs = 24 * 3_600_000
/** librdkafka refuses to start with a session timeout above its max.poll.interval.ms, and this is its default. */
export const envCeilingMs = 300_000
const kafkaDefaults: Record<Spec['protocol'], Bounds> = {
  Classic: { minMs: 6000, maxMs: 1_800_000 },
  Consumer: { minMs: 45_000, maxMs: 60_000 },
}

/** The others hear of a release at their next heartbeat, which at the clients' default comes up to 3 s later. */
export const heartbeatIntervalFor = (timeoutMs: number): number => Math.min(500, Math.floor(timeoutMs / 3))

/** A sidecar sets the timeout on the wire, and under KIP-848 it is the group's. Otherwise the app may ignore it. */
export const isTimeoutAssumed = ({ mode, protocol }: Spec): boolean => mode === 'Env' && protocol === 'Classic'

/** The slowest of the last two rollouts' worth of samples, so that an outlier fades however small the group. */
export function slowestRestartOf(samplesMs: number[], seats: number): number | undefined {
  const recent = samplesMs.slice(-Math.max(fewestRecentSamples, recentRollouts * seats))
  return recent.length > 0 ? Math.max(...recent) : undefined
}

/** Covers the slowest recent restart, since at p95 a 40-pod rollout would overrun twice. */
export function timeoutCovering(samplesMs: number[]): number {
  return Math.ceil((Math.max(...samplesMs) * headroom + 3000) / 1000) * 1000
}

/** The range to choose from. The broker's bounds win over the spec's, since it refuses a join outside them. */
export function rangeOf(spec: Spec, sizing: Sizing | undefined, broker: Bounds | undefined): Bounds {
  const { minMs, maxMs } = broker ?? kafkaDefaults[spec.protocol]
  const within = (ms: number): number => Math.min(Math.max(ms, minMs), maxMs)
  const { initial, min, max } = spec.sessionTimeout
  const ceilings = [parseDuration(max)]
  if (isTimeoutAssumed(spec)) ceilings.push(Math.max(envCeilingMs, parseDuration(initial)))
  if (sizing?.refusedAt !== undefined && sizing.provenMs !== undefined) ceilings.push(sizing.provenMs)
  return { minMs: within(parseDuration(min)), maxMs: within(Math.max(parseDuration(min), Math.min(...ceilings))) }
}

function nextSizing(before: Sizing | undefined, evidence: SizingEvidence, now: number): Sizing {
  const samplesMs = [...(before?.samplesMs ?? []), ...evidence.samplesMs].slice(-keptSamples)
  const provenMs = Math.max(before?.provenMs ?? 0, ...evidence.joinedWithMs) || undefined
  // The app may be refusing the timeout itself. If it crashes for another reason, a shorter one does no harm.
  const refused = provenMs !== undefined && evidence.crashingWithMs.some((ms) => ms > provenMs)
  const paused = before?.refusedAt !== undefined && now - before.refusedAt < growthPauseMs
  const refusedAt = paused ? before.refusedAt : refused ? now : undefined
  return { samplesMs, provenMs, refusedAt, appliedMs: before?.appliedMs }
}

/** Grows at once, and below the initial timeout shrinks slowly. */
export function sizeTimeout(
  spec: Spec,
  last: Last,
  evidence: SizingEvidence,
  broker: Bounds | undefined,
  now: number,
): Sized {
  const sizing = nextSizing(last?.sizing, evidence, now)
  const initialMs = parseDuration(spec.sessionTimeout.initial)
  const currentMs = last?.sizing.samplesMs.length ? Math.min(last.sessionTimeoutMs, initialMs) : initialMs
  const steps = Math.min(evidence.samplesMs.length, Math.max(0, sizing.samplesMs.length - samplesBeforeShrinking + 1))
  const shrunkMs = steps > 0 ? Math.floor((currentMs * shrinkPerSample ** steps) / 1000) * 1000 : currentMs
  const slowestMs = slowestRestartOf(sizing.samplesMs, last?.seats?.length ?? 0)
  const wantedMs = slowestMs === undefined ? initialMs : Math.max(timeoutCovering([slowestMs]), shrunkMs)
  const { minMs, maxMs } = rangeOf(spec, sizing, broker)
  return { sizing, sessionTimeoutMs: Math.min(Math.max(wantedMs, minMs), maxMs) }
}

/** The timeout for a pod that is created now. Status may not have caught up with the spec yet. */
export function timeoutForNewPod({ spec, status, generation }: Resource, now: number): number {
  if (status?.observedGeneration === generation) return status.sessionTimeoutMs
  const last = parseTimes(status, now)
  return sizeTimeout(spec, last, { samplesMs: [], joinedWithMs: [], crashingWithMs: [] }, undefined, now)
    .sessionTimeoutMs
}
