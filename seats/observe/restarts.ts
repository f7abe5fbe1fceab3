import type { Observed } from '../model/context.ts'
import type { SeatMemory } from '../model/memory.ts'
import { isTimeoutAssumed } from '../model/session-timeout.ts'
import { isAbandoned } from './holders.ts'
import { crashLoop, notCreated, obstacleIn, obstacleToCreation, type PodAhead } from './obstacles.ts'
import { isRunning, parseRunId, ranIn, runIdOf } from './runs.ts'
import type { Presence } from './seats.ts'

export type Restart = NonNullable<SeatMemory['restart']>

export interface RestartProgress {
  /** The start or restart under way. */
  restart?: Restart
  /** Why the pod cannot start, once that has lasted. */
  obstacle?: string
  /** The restart that ended in this reconcile. */
  finished?: NonNullable<SeatMemory['lastRestart']> & { measured: boolean }
}

/** Every replacement is missing for a moment, and many are briefly unschedulable. */
const obstacleGraceMs = 5000
/** A client that leaves on close has done so this soon after its exit. */
const leaveWindowMs = 3000
/** A session's last heartbeat may be this much older than the first news of its end. */
const lastHeartbeatMs = 5000

function begin(seat: Presence, { now, continuous, lastObservedAt = now }: Observed): Restart | undefined {
  const { before, home, members, consumer, joined } = seat
  // A whole restart may pass between two reconciles.
  const stayed = members.some((member) => member.holder === 'Home' && member.before)
  const missed = before?.joins && !stayed && before.run !== seat.lastRun && !isRunning(before.run, home)
  if (joined && !missed) return undefined
  // A first run may join before the kubelet reports it, and that is no restart.
  const joins = [...(before?.joins ?? []), ...members.map(({ join }) => join)]
  const first = before?.state !== 'Seated' && joins.every(({ unexplained }) => unexplained)
  const run = before?.run ?? (home.pod && consumer && runIdOf(home.pod, consumer.run.position, consumer.run.ended))
  const replaced = !first && !ranIn(run, home.pod)
  // A watch tells at once of a deletion or an exit. What is further along than that began unseen.
  const since = continuous && (joined || replaced) ? lastObservedAt : now
  return { since, run, first: first || undefined, planned: replaced || undefined }
}

/** A run that started during this restart has ended again, unasked. */
function hasCrashed({ home, consumer }: Presence, { run: old }: Restart): boolean {
  if (!consumer || !home.staying) return false
  if (ranIn(old, home.pod)) return consumer.run.ended > (parseRunId(old)?.number ?? consumer.run.ended)
  // Until a pod has joined, any of its containers may be the consumer's. One that keeps crashing is in the way.
  return consumer.run.ended > 0 || home.runs.some(({ ended }) => ended > 1)
}

function obstacleOf(seat: Presence, restart: Restart, ahead: PodAhead | undefined): string | undefined {
  if (!seat.wantedBy || seat.home.nodeLost) return undefined
  if (!seat.pod) return obstacleToCreation(ahead, restart.first === true)
  return obstacleIn(seat.pod) ?? (hasCrashed(seat, restart) ? crashLoop : undefined)
}

function graceOf(obstacle: string, { wantedBy }: Presence, restart: Restart, { patienceMs }: Observed): number {
  if (obstacle !== notCreated) return obstacleGraceMs
  // OrderedReady creates a pod only once the one before it has been Ready for minReadySeconds.
  return (restart.first ? patienceMs : obstacleGraceMs) + (wantedBy?.ordered ? wantedBy.minReadyMs : 0)
}

/** How a member came to be gone. Before its session could have run out, it has either left or had a shorter one. */
function lossOf({ before }: Presence, restart: Restart, world: Observed): Pick<Restart, 'outcome' | 'expiredAfterMs'> {
  const { now, kafka, continuous, resource } = world
  const timeoutMs = kafka.groupTimeoutMs ?? before?.sessionTimeoutMs ?? Number.POSITIVE_INFINITY
  const afterMs = now - restart.since
  const early = continuous && afterMs < timeoutMs - lastHeartbeatMs
  const atExit = restart.stoppedAt === undefined || now - restart.stoppedAt < leaveWindowMs
  // A held session cannot run out. The sidecar ends it when the app comes back with other topics.
  if (resource.spec.mode === 'Proxy' && early && before?.state === 'Held' && restart.runSeenAt)
    return { outcome: 'Resubscribed' }
  if (early && atExit && restart.planned && !restart.unmeasured) return { outcome: 'Left' }
  const injected = isTimeoutAssumed(resource.spec) && before?.sessionTimeoutMs !== undefined
  return { outcome: 'Expired', expiredAfterMs: early && !atExit && injected ? afterMs : undefined }
}

/** Its pod was found to run without a member. */
export const isKnownAbsent = (seat: SeatMemory | undefined): boolean =>
  seat?.reason === 'ReplacementHangs' || seat?.reason === 'NoMember'

/** When a state began: as before, unless it has ended or is `fresh`. */
const sinceWhen = (holds: unknown, fresh: boolean, before: number | undefined, now: number): number | undefined =>
  holds ? ((fresh ? undefined : before) ?? now) : undefined

function advance(seat: Presence, prior: Restart, obstacle: string | undefined, { now, continuous }: Observed): Restart {
  const { home, pod, before, members, consumer, lastRun } = seat
  const otherPod = pod ? pod.uid.slice(0, 8) !== before?.podUid : prior.podSeenAt !== undefined
  const consuming = home.nodeLost || members.some(({ holder, join }) => holder === 'Home' && join.run === prior.run)
  const planned = prior.planned || (pod !== undefined && !home.staying)
  // A start that turns out to have left members behind is a restart from then on.
  const first = prior.first && !members.some(isAbandoned)
  // A run may have been unable to join for as long as the group could not be observed.
  const anew = lastRun !== before?.run || (!continuous && !isKnownAbsent(before))
  return {
    ...prior,
    first: first || undefined,
    planned: (planned && !home.nodeLost && !first) || undefined,
    stoppedAt: sinceWhen(!consuming && !first, false, prior.stoppedAt, now),
    podSeenAt: sinceWhen(home.staying, otherPod, prior.podSeenAt, now),
    runSeenAt: sinceWhen(home.staying && consumer?.run.running, anew, prior.runSeenAt, now),
    blockedSince: sinceWhen(obstacle, otherPod, prior.blockedSince, now),
  }
}

/** It was no restart if the members stayed the same. A sidecar may tell of the join before the kubelet does of the run. */
function finish({ members }: Presence, restart: Restart): RestartProgress['finished'] {
  const { since, planned, outcome = 'Kept', expiredAfterMs } = restart
  const joins = members.filter(({ holder, join }) => holder === 'Home' && join.at >= since)
  if (restart.first || joins.length === 0) return undefined
  const at = Math.min(...joins.map(({ join }) => join.at))
  return {
    at,
    durationMs: at - since,
    planned,
    outcome,
    expiredAfterMs,
    measured: !restart.unmeasured && !joins.some(({ join }) => join.late),
  }
}

/** Carries a seat's restart one reconcile further, or begins or ends one. */
export function trackRestart(seat: Presence, ahead: PodAhead | undefined, world: Observed): RestartProgress {
  // A pod without injection never joins as this seat, so nothing would end its restart.
  const uninjected = seat.consumer?.run.running && seat.pod?.instanceId === undefined && seat.members.length === 0
  const prior = uninjected || seat.lostAt !== undefined ? undefined : (seat.before?.restart ?? begin(seat, world))
  if (!prior) return {}
  const obstacle = obstacleOf(seat, prior, ahead)
  const restart = advance(seat, prior, obstacle, world)
  // The time that a pod took which never joined, as before a rollback, says nothing about the app's starts.
  const abandoned = prior.podSeenAt !== undefined && restart.podSeenAt !== prior.podSeenAt
  const watched = world.continuous && !seat.home.nodeLost && seat.wantedBy && !prior.first
  if (abandoned || !watched || hasCrashed(seat, restart)) restart.unmeasured = true
  if (seat.departed.length > seat.arrivals && !restart.outcome) Object.assign(restart, lossOf(seat, restart, world))
  if (seat.joined) return { finished: finish(seat, restart) }
  const lasted = obstacle && world.now - (restart.blockedSince ?? 0) >= graceOf(obstacle, seat, restart, world)
  return lasted ? { restart: { ...restart, unmeasured: true }, obstacle } : { restart }
}
