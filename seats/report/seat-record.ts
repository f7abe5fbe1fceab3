import { formatPartitions } from '../decide/partitions.ts'
import type { Verdict } from '../decide/verdict.ts'
import { parseDuration, timestamp } from '../model/duration.ts'
import type { SeatRecord } from '../model/status.ts'
import type { Observed } from '../model/world.ts'
import { notCreated } from '../observe/blockage.ts'
import { hasFencedListener, listenerTopicsOf } from '../observe/listeners.ts'
import { isStuck } from '../observe/restart.ts'
import type { Seat } from '../observe/seat.ts'

/** How long status remembers a mishap or a release. */
export const memoryMs = 600_000

/** A process that has not joined after this long is no longer just starting. */
function startupAllowanceMs({ resource: { spec, status } }: Observed): number {
  const allowanceMs = Math.max(parseDuration(spec.patience), status?.sessionTimeoutMs ?? 0)
  return Math.min(allowanceMs, parseDuration(spec.readinessGate.deadline))
}

function lacksMember({ process, pod }: Seat, lostAt: string | undefined, world: Observed): boolean {
  if (process.state !== 'running' || pod?.deletedAt !== undefined) return false
  return lostAt !== undefined || world.now - process.startedAt >= startupAllowanceMs(world)
}

function stateOf(seat: Seat, verdict: Verdict, lostAt: string | undefined, world: Observed): SeatRecord['state'] {
  const { process, pod, restart, obstacle } = seat
  if (process.state === 'unknown') return 'Unknown'
  if (!seat.wantedBy) return 'Leaving'
  if (verdict.act === 'hold') return 'Held'
  if (pod ? pod.instanceId === undefined : !seat.wantedBy.labelled) return 'Unmanaged'
  if (seat.joined) return 'Seated'
  if (restart ? isStuck(restart, world.now) : obstacle !== undefined && obstacle !== notCreated) return 'Blocked'
  if (lacksMember(seat, lostAt, world)) return 'NoMember'
  return restart ? 'Restarting' : 'Starting'
}

function lostAtOf({ joined, process, mishap, before }: Seat, now: number): string | undefined {
  if (joined || process.state !== 'running' || process.run !== before?.run) return undefined
  return mishap === 'lost' ? timestamp(now) : before.lostAt
}

/** One takeover reaches a process's threads one after another: those that go now had joined before it began. */
function continuesTakeover({ before, departed }: Seat, times: string[]): boolean {
  const joins = before?.joins ?? []
  const began = joins.findLastIndex(({ at }) => times.includes(at))
  return departed.length > 0 && departed.every((join) => joins.indexOf(join) < began)
}

function displacementsOf(seat: Seat, now: number): string[] | undefined {
  const { before, process, mishap, uninjected, joins } = seat
  // What looked like another process may turn out to be a restart that the kubelet reported late.
  const restarted = process.state === 'running' && process.run !== before?.run
  const explained = (at: string): boolean =>
    Date.parse(at) > (restarted ? process.startedAt : now) ||
    (restarted && joins.some((join) => join.at === at && !join.unexplained))
  const times = (before?.displacedAt ?? []).filter((at) => now - Date.parse(at) < memoryMs && !explained(at))
  if (mishap === 'displaced' && !uninjected && !continuesTakeover(seat, times)) times.push(timestamp(now))
  return times.length > 0 ? times.slice(-3) : undefined
}

function suffixesOf({ members, instanceId: base }: Seat): string[] | undefined {
  const suffixes = members
    .filter(({ instanceId }) => instanceId.startsWith(base))
    .map(({ instanceId }) => instanceId.slice(base.length))
  return suffixes.some((suffix) => suffix !== '') ? suffixes.sort() : undefined
}

export function recordOf(seat: Seat, verdict: Verdict, world: Observed): SeatRecord {
  const { before, finished } = seat
  const lostAt = lostAtOf(seat, world.now)
  const listenerTopics = listenerTopicsOf(seat, world)
  return {
    pod: seat.name,
    instanceId: seat.instanceId,
    state: stateOf(seat, verdict, lostAt, world),
    suffixes: suffixesOf(seat),
    partitions: formatPartitions(seat.members.map(({ assignment }) => assignment)) || undefined,
    sessionTimeoutMs:
      world.kafka.groupTimeoutMs ?? (seat.joined ? seat.pod?.sessionTimeoutMs : before?.sessionTimeoutMs),
    podUid: seat.pod?.uid.slice(0, 8) ?? before?.podUid,
    run: seat.process.run ?? before?.run,
    uninjected: seat.uninjected || undefined,
    joins: seat.joins.length > 0 ? seat.joins : undefined,
    lostAt,
    displacedAt: displacementsOf(seat, world.now),
    listenerTopics,
    listenerFenced: (listenerTopics && hasFencedListener(seat, listenerTopics)) || undefined,
    restart: seat.restart,
    lastRestart: finished
      ? { at: finished.at, durationMs: finished.durationMs, outcome: finished.outcome }
      : before?.lastRestart,
  }
}

/** A seat that is not wanted is listed until its members, and its pod, are gone. */
export function isListed({ wantedBy, members, pod, retirement }: Seat): boolean {
  return wantedBy !== undefined || members.length > 0 || (pod !== undefined && retirement === undefined)
}
