import { timestamp } from './duration.ts'
import type { Status } from './status.ts'

const timeFields = [
  'at',
  'blockedSince',
  'displacedAt',
  'dynamicJoinedAt',
  'lastTransitionTime',
  'leftAt',
  'lostAt',
  'podSeenAt',
  'rebalancedAt',
  'refusedAt',
  'runSeenAt',
  'since',
  'stoppedAt',
  'unobservedSince',
] as const
const isTime = new Set<string>(timeFields)

type Millis<T> = T extends string ? number : T extends string[] ? number[] : T

/** A part of the status with its times as milliseconds. */
export type Parsed<T> = T extends (infer Item)[]
  ? Parsed<Item>[]
  : T extends object
    ? { [Key in keyof T]: Key extends (typeof timeFields)[number] ? Millis<T[Key]> : Parsed<T[Key]> }
    : T

/** The status as the planner works with it. */
export type Memory = Parsed<Status>
export type SeatMemory = Memory['seats'][number]

function mapTimes(value: unknown, convert: (time: never) => unknown): unknown {
  if (typeof value !== 'object' || value === null) return value
  if (Array.isArray(value)) return value.map((item) => mapTimes(item, convert))
  const mapped: Record<string, unknown> = {}
  for (const key in value) {
    const field = value[key as keyof object] as never
    if (field === undefined) continue
    if (!isTime.has(key)) mapped[key] = mapTimes(field, convert)
    else mapped[key] = Array.isArray(field) ? (field as never[]).map(convert) : convert(field)
  }
  return mapped
}

/** A time that a faster clock wrote counts as now, so that no wait is stretched by it. */
export const parseTimes = <T>(stored: T, now: number): Parsed<T> =>
  mapTimes(stored, (text: string) => Math.min(Date.parse(text), now)) as Parsed<T>

export const statusOf = (memory: Memory): Status => mapTimes(memory, timestamp) as Status

/** How long status remembers a fenced member, a release or the cause of a rebalance. */
export const memoryMs = 600_000
