import { timestamp } from '../model/duration.ts'
import { heartbeatIntervalFor } from '../model/session-timeout.ts'
import type { Restart } from '../model/status.ts'
import { type Observed, wasLooking } from '../model/world.ts'
import { crashLoop } from './blockage.ts'
import type { Membership } from './membership.ts'
import { lastEnded, type Process, ranIn } from './process.ts'
import type { Entry } from './roster.ts'

export interface Facts extends Entry, Pick<Membership, 'arrived' | 'departed'> {
  process: Process
  members: Membership['members']
  /** A running process that is not being shut down has a member. */
  joined: boolean
  obstacle?: string
}

/** Every replacement is missing for a moment, and many are briefly unschedulable. */
const obstacleGraceMs = 5000
/** A client that leaves on close has done so this soon after its exit. */
const leaveWindowMs = 3000

export const isStuck = (restart: Restart | undefined, now: number): boolean =>
  restart?.blockedSince !== undefined && now - Date.parse(restart.blockedSince) >= obstacleGraceMs

function hasBegun({ before, pod, process, members, joined }: Facts): boolean {
  // A first process may join before the kubelet reports it, and that is no restart.
  const known = members.some(({ standing }) => standing === 'current' || standing === 'ended')
  if (!known && !before?.joins?.some(({ run }) => run !== undefined)) return false
  if (process.state !== 'running' || pod?.deletedAt !== undefined) return true
  return (before?.run ?? process.run) !== process.run || (!joined && members.length > 0)
}

function begin({ before, pod }: Facts, world: Observed): Restart {
  const samePod = before?.run === undefined ? pod !== undefined : ranIn(before.run, pod)
  const reported = samePod ? (pod?.deletedAt ?? lastEnded(pod, world.resource.spec.containers)?.finishedAt) : undefined
  // Kubernetes reports whole seconds by another clock, and the last look still found the process well.
  const earliest = wasLooking(world) ? world.previousLookAt : undefined
  const since = Math.min(world.now, Math.max(reported ?? earliest ?? world.now, earliest ?? 0))
  return { since: timestamp(since), run: before?.run, planned: !samePod || undefined }
}

/** A member that goes before its session could have run out, as its process ends, has sent LeaveGroup. */
function lossOf({ before }: Facts, restart: Restart, world: Observed): Restart['outcome'] {
  const timeoutMs = world.kafka.groupTimeoutMs ?? before?.sessionTimeoutMs ?? Number.POSITIVE_INFINITY
  const early = world.now - Date.parse(restart.since) < timeoutMs - heartbeatIntervalFor(timeoutMs) - 2000
  const atExit = restart.stoppedAt === undefined || world.now - Date.parse(restart.stoppedAt) < leaveWindowMs
  return restart.planned && !restart.unmeasured && early && atExit ? 'Left' : 'Expired'
}

/** A process that started during this restart has ended again, unasked. */
export function hasCrashed({ pod }: Facts, restart: Restart, { resource }: Observed): boolean {
  const ended = pod?.deletedAt === undefined ? lastEnded(pod, resource.spec.containers) : undefined
  return ended !== undefined && ended.startedAt > Date.parse(restart.since)
}

function isMeasurable({ obstacle, process, wantedBy }: Facts, restart: Restart, world: Observed): boolean {
  const disturbed = obstacle === crashLoop || isStuck(restart, world.now) || process.state === 'unknown'
  return !disturbed && wantedBy !== undefined && wasLooking(world)
}

/** Carries a seat's restart one look further, or begins one. */
export function restartOf(facts: Facts, world: Observed): Restart | undefined {
  const { before, pod, process } = facts
  const prior = before?.restart ?? (hasBegun(facts) ? begin(facts, world) : undefined)
  if (!prior) return undefined
  const now = timestamp(world.now)
  const crashed = hasCrashed(facts, prior, world)
  const blocked = crashed || facts.obstacle !== undefined
  const restart: Restart = {
    ...prior,
    planned: (process.state !== 'unknown' && (prior.planned || pod?.deletedAt !== undefined)) || undefined,
    stoppedAt: prior.stoppedAt ?? (process.state === 'unknown' || isOld(process, prior) ? undefined : now),
    blockedSince: blocked ? (prior.blockedSince ?? now) : undefined,
  }
  if (crashed || !isMeasurable(facts, restart, world)) restart.unmeasured = true
  if (facts.departed.length > facts.arrived.length) restart.outcome ??= lossOf(facts, restart, world)
  return restart
}

const isOld = (process: Process, restart: Restart): boolean =>
  process.state === 'running' && process.run === restart.run
