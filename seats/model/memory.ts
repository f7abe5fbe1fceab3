import { timestamp } from './duration.ts'
import { memoized } from './memoized.ts'
import type { Status } from './status.ts'

type TimeField =
  | 'at'
  | 'blockedSince'
  | 'displacedAt'
  | 'dynamicJoinedAt'
  | 'lastTransitionTime'
  | 'leftAt'
  | 'lostAt'
  | 'parkedAt'
  | 'podSeenAt'
  | 'rebalancedAt'
  | 'refusedAt'
  | 'runSeenAt'
  | 'silentSince'
  | 'since'
  | 'stalledSince'
  | 'stoppedAt'
  | 'unobservedSince'

type As<Field, Time> = Field extends string ? Time : Field extends string[] ? Time[] : Field

/** A part of the status with its times as another type. */
type Timed<T, Time> = T extends (infer Item)[]
  ? Timed<Item, Time>[]
  : T extends object
    ? { [Key in keyof T]: Key extends TimeField ? As<T[Key], Time> : Timed<T[Key], Time> }
    : T

/** A part of the status with its times as milliseconds. */
export type Parsed<T> = Timed<T, number>

/** The status as the planner works with it. */
export type Memory = Parsed<Status>
export type CommandMemory = NonNullable<Memory['commands']>[number]
export type SeatMemory = Memory['seats'][number]

/** It does not compile if a time is left out. A walk over every field would cost a fifth of a plan. */
function convertTimes<From, To>(status: Timed<Status, From>, time: (from: From) => To): Timed<Status, To> {
  const optional = (from: From | undefined): To | undefined => (from === undefined ? undefined : time(from))
  const { sizing, group, unowned } = status
  return {
    ...status,
    conditions: status.conditions.map((each) => ({ ...each, lastTransitionTime: time(each.lastTransitionTime) })),
    diagnoses: status.diagnoses.map((each) => ({ ...each, since: time(each.since) })),
    unobservedSince: optional(status.unobservedSince),
    sizing: { ...sizing, refusedAt: optional(sizing.refusedAt) },
    recentRebalances: status.recentRebalances.map((each) => ({ ...each, at: time(each.at) })),
    group: group && { ...group, dynamicJoinedAt: optional(group.dynamicJoinedAt) },
    released: status.released?.map((each) => ({ ...each, at: time(each.at) })),
    commands: status.commands?.map((each) => ({ ...each, since: time(each.since) })),
    unowned: unowned && { ...unowned, since: optional(unowned.since), rebalancedAt: optional(unowned.rebalancedAt) },
    seats: status.seats.map((seat) => ({
      ...seat,
      joins: seat.joins?.map((join) => ({ ...join, at: time(join.at), leftAt: optional(join.leftAt) })),
      lostAt: optional(seat.lostAt),
      stalledSince: optional(seat.stalledSince),
      parkedAt: optional(seat.parkedAt),
      silentSince: optional(seat.silentSince),
      displacedAt: seat.displacedAt?.map((each) => time(each)),
      lastRestart: seat.lastRestart && { ...seat.lastRestart, at: time(seat.lastRestart.at) },
      restart: seat.restart && {
        ...seat.restart,
        since: time(seat.restart.since),
        stoppedAt: optional(seat.restart.stoppedAt),
        podSeenAt: optional(seat.restart.podSeenAt),
        runSeenAt: optional(seat.restart.runSeenAt),
        blockedSince: optional(seat.restart.blockedSince),
      },
    })),
  }
}

const parseTime = memoized(Date.parse)
const formatTime = memoized(timestamp)

/** A time that a faster clock wrote counts as now, so that no wait is stretched by it. */
export const parseTimes = (stored: Status | undefined, now: number): Memory | undefined =>
  stored && convertTimes(stored, (text: string) => Math.min(parseTime(text), now))

export const statusOf = (memory: Memory): Status => convertTimes(memory, formatTime)

/** How long status remembers a fenced member, a release or the cause of a rebalance. */
export const memoryMs = 600_000
