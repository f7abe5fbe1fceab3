import type { Observed } from '../model/world.ts'
import { lastEnded } from './process.ts'
import type { Facts } from './restart.ts'

/** The running process lost a member, or another process holds its id. */
export type Mishap = 'lost' | 'displaced'

const clockMarginMs = 2000

/**
 * A fenced process may exit before any look sees it lose its member. The intruder's member then appears as the pod's
 * process ends, and the next process replaces it: two joins, although the pod started only one process.
 */
function replacedIntruder({ process, pod, before, departed, arrived }: Facts, { resource }: Observed): boolean {
  const { restart, lastRestart: last } = before ?? {}
  const since = restart ? Date.parse(restart.since) : last && Date.parse(last.at) - last.durationMs
  const ended = lastEnded(pod, resource.spec.containers)
  // Kubernetes reports whole seconds.
  if (!ended || since === undefined || ended.startedAt > since - 1000 || arrived.length < departed.length) return false
  const seenSince = departed.filter(({ at, late }) => !late && Date.parse(at) >= Math.max(since, ended.finishedAt))
  return seenSince.some(({ run }) => run === undefined || run === process.run)
}

/** The sidecar does not let a fenced app take the id back. So that app crash-loops, and the intruder joins in between. */
function joinedBetweenProcesses({ process, pod, before }: Facts, { resource }: Observed): boolean {
  const ended = lastEnded(pod, resource.spec.containers)
  if (!ended || process.state !== 'running' || process.run === before?.run) return false
  const between = (at: number): boolean =>
    at > ended.finishedAt + clockMarginMs && at < process.startedAt - clockMarginMs
  return (before?.joins ?? []).some(({ at, run, late }) => run === undefined && !late && between(Date.parse(at)))
}

export function mishapOf(facts: Facts, world: Observed): Mishap | undefined {
  const { process, pod, departed, arrived } = facts
  const { resource, kafka } = world
  if (process.state !== 'running' || pod?.deletedAt !== undefined) return undefined
  if (departed.length === 0) return joinedBetweenProcesses(facts, world) ? 'displaced' : undefined
  const own = departed.filter(({ run, at }) => run === process.run && Date.parse(at) >= process.latestStartAt)
  if (own.length === 0) return replacedIntruder(facts, world) ? 'displaced' : undefined
  if (departed.length > arrived.length) return 'lost'
  // Losing a member and joining again between two looks rebalances a Stable group. Being fenced does not.
  const before = resource.status?.group
  const rebalanced =
    kafka.state !== 'Stable' || (typeof kafka.generation === 'number' && kafka.generation !== before?.generation)
  return before?.state === 'Stable' && rebalanced ? 'lost' : 'displaced'
}
