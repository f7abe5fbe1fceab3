import { parseDuration } from './duration.ts'
import { type Memory, parseTimes } from './memory.ts'
import type { Observation, World } from './world.ts'

/** The world with its times and durations parsed. Every time in it is by the operator's clock. */
export interface Context extends World {
  /** The status of the last reconcile. */
  last?: Memory
  /** The group was observed a moment ago too, so what is new has only just happened. */
  continuous: boolean
  patienceMs: number
  holdMaxMs: number
  gateDeadlineMs: number
}

export type Observed = Context & { kafka: Observation }

const longestGapMs = 15_000

export function contextOf(world: World): Context {
  const { now, lastObservedAt, resource } = world
  return {
    last: parseTimes(resource.status, now),
    continuous: lastObservedAt !== undefined && now >= lastObservedAt && now - lastObservedAt <= longestGapMs,
    patienceMs: parseDuration(resource.spec.patience),
    holdMaxMs: parseDuration(resource.spec.hold.max),
    gateDeadlineMs: parseDuration(resource.spec.readinessGate.deadline),
    ...world,
  }
}

export const isObserved = (context: Context): context is Observed =>
  context.kafka !== undefined && context.kafka.protocol !== 'Other'
