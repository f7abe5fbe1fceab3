import type { Decision } from '../decide/verdicts.ts'
import type { Observed } from '../model/context.ts'
import type { SeatMemory } from '../model/memory.ts'
import { formatPartitions } from '../model/partitions.ts'
import { groupJoins } from '../observe/joins.ts'
import { seatLagOf } from '../observe/lag.ts'
import { hasFencedListener, listenerTopicsOf } from '../observe/listeners.ts'
import type { Seat } from '../observe/seats.ts'
import { isFailing } from '../observe/situation.ts'
import { isReturning } from '../observe/spares.ts'

/** A decision with the entry that status gets for it. */
export interface Recorded extends Decision {
  record: SeatMemory
}

function whileAbsent({ situation }: Seat): SeatMemory['state'] {
  if (situation.is === 'Blocked') return 'Blocked'
  if (isFailing(situation)) return 'NoMember'
  return situation.is === 'Starting' ? 'Starting' : 'Restarting'
}

/** A cover lasts through the moment between the spare's letting go and the next pod's join. */
function coverOf({ seat, verdict }: Decision): string | undefined {
  const between = !seat.joined && (verdict.reason === 'HandingOver' || isReturning(seat))
  return seat.coveredBy?.name ?? (between ? seat.before?.coveredBy : undefined)
}

function stateOf(decision: Decision, { held }: Observed): SeatMemory['state'] {
  const { seat, verdict } = decision
  const { situation, pod, wantedBy } = seat
  if (situation.is === 'NodeLost') return 'Unknown'
  if (!wantedBy || (seat.spare && seat.members.length > 0)) return 'Leaving'
  if (coverOf(decision)) return 'Covered'
  if (situation.is === 'Spare') return seat.command?.seat === undefined ? 'Parked' : 'Covering'
  if (verdict.act === 'hold') return verdict.members.every(({ memberId }) => held.has(memberId)) ? 'Held' : 'Restarting'
  if (pod ? pod.instanceId === undefined : !wantedBy.labelled) return 'Unmanaged'
  return seat.joined ? 'Seated' : whileAbsent(seat)
}

function suffixesOf({ members, instanceId: base }: Seat): string[] | undefined {
  const suffixes = members
    .filter(({ instanceId }) => instanceId.startsWith(base))
    .map(({ instanceId }) => instanceId.slice(base.length))
  return suffixes.some((suffix) => suffix !== '') ? suffixes.sort() : undefined
}

function lastRestartOf({ finished, before }: Seat): SeatMemory['lastRestart'] {
  if (!finished) return before?.lastRestart
  const { measured: _, ...lastRestart } = finished
  return lastRestart
}

function timeoutOf({ joined, pod, before }: Seat, { kafka }: Observed): number | undefined {
  if (kafka.groupTimeoutMs !== undefined || !joined) return kafka.groupTimeoutMs ?? before?.sessionTimeoutMs
  const kept = kafka.newTimeouts === 'Ignored' && before?.joins ? before.sessionTimeoutMs : undefined
  return kept ?? pod?.sessionTimeoutMs
}

export function recordOf(decision: Decision, dynamic: SeatMemory['dynamic'], world: Observed): SeatMemory {
  const { seat, verdict } = decision
  const { before, members } = seat
  const listenerTopics = listenerTopicsOf(seat, world)
  const { lag, stalledSince } = seatLagOf(seat, world)
  return {
    pod: seat.name,
    instanceId: seat.instanceId,
    state: stateOf(decision, world),
    reason: verdict.reason === 'Seated' ? undefined : verdict.reason,
    spare: seat.spare || undefined,
    coveredBy: coverOf(decision),
    parkedAt: seat.parkedAt,
    silentSince: seat.silentSince,
    suffixes: suffixesOf(seat),
    partitions: formatPartitions(members.map(({ assignment }) => assignment)) || undefined,
    lag,
    stalledSince,
    sessionTimeoutMs: timeoutOf(seat, world),
    podUid: seat.pod?.uid.slice(0, 8) ?? before?.podUid,
    run: seat.lastRun,
    containers: seat.consumer?.containers,
    uninjected: seat.uninjected || undefined,
    dynamic,
    joins: members.length > 0 ? groupJoins(members) : undefined,
    lostAt: seat.lostAt,
    displacedAt: seat.displacedAt.length > 0 ? seat.displacedAt : undefined,
    listenerTopics,
    listenerFenced: (listenerTopics && hasFencedListener(seat, listenerTopics)) || undefined,
    restart: seat.restart,
    lastRestart: lastRestartOf(seat),
  }
}

/** A seat that is not wanted is listed until its members, and its pod, are gone. */
export const isListed = ({ seat: { wantedBy, members, pod, situation } }: Decision): boolean =>
  wantedBy !== undefined || members.length > 0 || (pod !== undefined && situation.is !== 'Retired')

/** Half of what etcd takes in one object, which leaves room for every seat to restart at once. */
const roomyBytes = 750_000

const bytesOf = ({ seat, record }: Recorded): number =>
  320 + seat.name.length + seat.instanceId.length + (record.partitions?.length ?? 0) + 22 * seat.members.length

/** The entries of a very large group leave out what only informs. */
export function fitted(seats: Recorded[]): SeatMemory[] {
  if (seats.reduce((sum, seat) => sum + bytesOf(seat), 0) <= roomyBytes) return seats.map(({ record }) => record)
  return seats.map(({ seat, record }) => ({
    ...record,
    instanceId: seat.instanceId === seat.templateId ? undefined : seat.instanceId,
    suffixes: undefined,
    partitions: undefined,
    lastRestart: seat.finished || record.lastRestart?.outcome !== 'Kept' ? record.lastRestart : undefined,
  }))
}
