import type { Explanation } from './status.ts'

/** Something that happened. It becomes a log line and an Event. */
export interface Notice {
  reason: string
  message: string
  warning?: boolean
  pod?: string
  instanceId?: string
  /** Set when this makes the group rebalance. */
  cause?: Explanation['cause']
  /** For such a one, if the seat alone settles whether it is part of a rollout. */
  duringRollout?: boolean
}

/** Names a few of many, so that messages stay short for a thousand pods. */
export function some(names: string[]): string {
  const rest = names.length - 3
  return rest > 0 ? `${names.slice(0, 3).join(', ')} and ${rest} more` : names.join(', ')
}
