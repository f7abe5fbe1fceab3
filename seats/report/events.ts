import type { Answer } from '../decide/requests.ts'
import type { Observed } from '../model/context.ts'
import { formatDuration } from '../model/duration.ts'
import type { Memory } from '../model/memory.ts'
import type { Notice } from '../model/notice.ts'
import type { Seat } from '../observe/seats.ts'
import type { Recorded } from './seat-record.ts'

function departure({ name, incident, restart, finished, departed, arrivals }: Seat): Notice | undefined {
  const warning = (reason: string, cause: Notice['cause'], message: string) => ({
    reason,
    cause,
    message,
    warning: true,
  })
  if (incident === 'Fenced')
    return warning('MemberFenced', undefined, `A new consumer took an id of ${name}, whose app had not restarted.`)
  if (incident === 'Dropped')
    return warning(
      'MemberLost',
      'PollStalled',
      `${name} lost a member while its app kept running, as after a stalled poll loop.`,
    )
  if (departed.length <= arrivals) return undefined
  const outcome = (restart ?? finished)?.outcome
  if (outcome === 'Resubscribed')
    return {
      reason: 'MemberLeft',
      cause: 'SubscriptionChanged',
      message: `${name} gave up its seat, since its topics have changed.`,
    }
  if (outcome === 'Left') return warning('MemberLeft', 'ClientLeft', `${name} sent LeaveGroup as it closed.`)
  return warning('MemberExpired', 'SessionExpired', `A session of ${name} expired.`)
}

function arrival(
  { name, finished, departed, arrivals, coveredBy, before, joined, uninjected }: Seat,
  { last }: Observed,
): Notice | undefined {
  const after = finished ? ` after ${formatDuration(finished.durationMs)}` : ''
  if (finished?.outcome === 'Resubscribed') return { reason: 'MemberJoined', message: `${name} joined anew${after}.` }
  // Members that were there before the first observation have not just joined.
  if (arrivals > departed.length && last?.group) {
    return before?.uninjected && !uninjected
      ? {
          reason: 'MemberJoined',
          cause: 'Adoption',
          message: `${name} joined with its instance id for the first time.`,
        }
      : { reason: 'MemberJoined', cause: 'NewMember', message: `${name} joined as a new member${after}.` }
  }
  if (coveredBy && coveredBy.name !== before?.coveredBy)
    return { reason: 'SeatCovered', message: `${coveredBy.name} has taken the seat of ${name}, until that is back.` }
  if (joined && !coveredBy && before?.coveredBy)
    return { reason: 'SeatHandedBack', message: `${before.coveredBy} has handed the seat back to ${name}${after}.` }
  return finished && !coveredBy ? { reason: 'SeatKept', message: `${name} is back in its seat${after}.` } : undefined
}

/** Tells of a verdict as its reason first applies. Removals are told once they are done. */
function change({
  seat: { name, before, wantedBy, spare, members },
  record: { state, reason },
}: Recorded): Notice | undefined {
  if (state === 'Held' && before?.state !== 'Held')
    return { reason: 'SeatHeld', message: `Holding the seat of ${name} through its planned restart.` }
  if (reason === before?.reason || members.length === 0) return undefined
  if (reason === 'HoldEnded' && before?.reason === 'PlannedRestart')
    return { reason, warning: true, message: `${name} is not back within hold.max. Its session now runs out.` }
  if (before?.state === 'Leaving' && wantedBy && !spare)
    return { reason: 'ScaleDownUndone', message: `Keeping the seat of ${name}, which is wanted again.` }
  if (before?.restart) return undefined
  const waiting = (why: string) => ({ reason: 'SeatWaiting', message: `Keeping the seat of ${name}, which ${why}.` })
  if (reason === 'NotHeld') return waiting('is being replaced')
  if (reason === 'UnplannedRestart' || reason === 'IdLocked') return waiting('has stopped and will be started again')
  return undefined
}

/** A seat that is new, or no longer wanted, is scaling even if a rollout runs beside it. */
function isRolled({ wantedBy, spare, restart, finished, before }: Seat): boolean | undefined {
  const isNew = !before || (restart ?? before.restart)?.first || before.spare
  if (!wantedBy?.labelled || spare || isNew || before.uninjected) return false
  return (restart ?? finished)?.planned
}

/** What happened to one seat since the last reconcile. */
export function seatNotices(recorded: Recorded, world: Observed): Notice[] {
  const { seat } = recorded
  return [departure(seat), arrival(seat, world), change(recorded)].flatMap((notice) =>
    notice
      ? { ...notice, pod: seat.name, instanceId: seat.instanceId, duringRollout: notice.cause && isRolled(seat) }
      : [],
  )
}

/** A release that is carried out has an Event of its own. */
export function answerNotices({ outcome, message }: Answer): Notice[] {
  if (outcome === 'Pending') return []
  return [
    outcome === 'Done'
      ? { reason: 'RestartsForgotten', message }
      : { reason: 'RequestRefused', message, warning: true },
  ]
}

/** Diagnoses that came or went, and a new timeout. */
export function statusNotices(before: Memory | undefined, after: Memory): Notice[] {
  const lacks = (status: Memory | undefined, wanted: string): boolean =>
    !status?.diagnoses.some(({ reason }) => reason === wanted)
  const notices: Notice[] = [
    ...after.diagnoses
      .filter(({ reason }) => lacks(before, reason))
      .map(({ reason, message }) => ({ reason, message, warning: true })),
    ...(before?.diagnoses ?? [])
      .filter(({ reason }) => lacks(after, reason))
      .map(({ reason }) => ({ reason: 'Cleared', message: `${reason} no longer holds.` })),
  ]
  if (before && before.sessionTimeoutMs !== after.sessionTimeoutMs) {
    const [from, to] = [before, after].map(({ sessionTimeoutMs }) => formatDuration(sessionTimeoutMs))
    notices.push({ reason: 'TimeoutSized', message: `The desired session timeout went from ${from} to ${to}.` })
  }
  return notices
}
