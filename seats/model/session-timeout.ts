import { parseDuration, timestamp } from './duration.ts'
import type { Resource, Spec } from './resource.ts'
import type { Status } from './status.ts'
import type { Observation } from './world.ts'

type Bounds = NonNullable<Observation['bounds']>
type Sizing = Status['sizing']

/** What one look adds to the sizing. */
export interface Evidence {
  samplesMs: number[]
  /** The timeouts of the pods that have joined, and of those that crash before they do. */
  joinedWithMs: number[]
  crashingWithMs: number[]
}

const keptSamples = 50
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

export const heartbeatIntervalFor = (timeoutMs: number): number => Math.min(3000, Math.floor(timeoutMs / 3))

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
  if (spec.mode === 'Env' && spec.protocol === 'Classic') ceilings.push(Math.max(envCeilingMs, parseDuration(initial)))
  if (sizing?.refusedAt !== undefined && sizing.provenMs !== undefined) ceilings.push(sizing.provenMs)
  return { minMs: within(parseDuration(min)), maxMs: within(Math.max(parseDuration(min), Math.min(...ceilings))) }
}

function nextSizing({ status }: Resource, evidence: Evidence, now: number): Sizing {
  const before = status?.sizing
  const samplesMs = [...(before?.samplesMs ?? []), ...evidence.samplesMs].slice(-keptSamples)
  const provenMs = Math.max(before?.provenMs ?? 0, ...evidence.joinedWithMs) || undefined
  // The app may be refusing the timeout itself. If it crashes for another reason, a shorter one does no harm.
  const refused = provenMs !== undefined && evidence.crashingWithMs.some((ms) => ms > provenMs)
  const paused = before?.refusedAt !== undefined && now - Date.parse(before.refusedAt) < growthPauseMs
  const refusedAt = paused ? before.refusedAt : refused ? timestamp(now) : undefined
  return { samplesMs, provenMs, refusedAt, appliedMs: before?.appliedMs }
}

/** Grows at once and shrinks slowly. */
export function sizeTimeout(
  resource: Resource,
  evidence: Evidence,
  broker: Bounds | undefined,
  now: number,
): Pick<Status, 'sizing' | 'sessionTimeoutMs'> {
  const sizing = nextSizing(resource, evidence, now)
  const initialMs = parseDuration(resource.spec.sessionTimeout.initial)
  const currentMs = (resource.status?.sizing.samplesMs.length && resource.status.sessionTimeoutMs) || initialMs
  const steps = Math.min(evidence.samplesMs.length, Math.max(0, sizing.samplesMs.length - samplesBeforeShrinking + 1))
  const shrunkMs = steps > 0 ? Math.floor((currentMs * shrinkPerSample ** steps) / 1000) * 1000 : currentMs
  const wantedMs = sizing.samplesMs.length > 0 ? Math.max(timeoutCovering(sizing.samplesMs), shrunkMs) : initialMs
  const { minMs, maxMs } = rangeOf(resource.spec, sizing, broker)
  return { sizing, sessionTimeoutMs: Math.min(Math.max(wantedMs, minMs), maxMs) }
}

/** The timeout for a pod that is created now. Status may not have caught up with the spec yet. */
export function timeoutForNewPod(resource: Resource, now: number): number {
  if (resource.status?.observedGeneration === resource.generation) return resource.status.sessionTimeoutMs
  return sizeTimeout(resource, { samplesMs: [], joinedWithMs: [], crashingWithMs: [] }, undefined, now).sessionTimeoutMs
}
