import type { Observed } from '../model/context.ts'
import type { Seat } from './seats.ts'

/** Enough to know a listener by, even if a topic under its pattern is deleted. */
const keptTopics = 3

const subscriptionsOf = ({ members }: Seat): string[][] =>
  members
    .filter(({ holder, topics }) => holder === 'Home' && topics.length > 0)
    .toSorted((a, b) => a.instanceId.localeCompare(b.instanceId))
    .map(({ topics }) => topics.toSorted())

const recordOfRun = ({ before, lastRun }: Seat): Seat['before'] => (before?.run === lastRun ? before : undefined)

/** The topics of the first Spring listener that this process was seen to run. A later one takes only the lowest ids. */
export function listenerTopicsOf(seat: Seat, { resource: { spec } }: Observed): string[] | undefined {
  if (spec.mode !== 'Env' || spec.env.preset !== 'SpringBoot') return undefined
  return recordOfRun(seat)?.listenerTopics ?? subscriptionsOf(seat).at(-1)?.slice(0, keptTopics)
}

/**
 * Spring numbers each listener's threads from 0, and stops a fenced listener for good. So a member that reads other
 * topics than the first listener did has fenced it. Kafka shows no topics during a rebalance.
 */
export function hasFencedListener(seat: Seat, listenerTopics: string[]): boolean {
  const subscriptions = subscriptionsOf(seat)
  if (subscriptions.length === 0) return recordOfRun(seat)?.listenerFenced === true
  return subscriptions.some((topics) => listenerTopics.every((topic) => !topics.includes(topic)))
}
