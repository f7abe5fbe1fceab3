import { formatDuration, parseDuration } from '../model/duration.ts'
import type { Notice } from '../model/notice.ts'
import type { SeatRecord } from '../model/status.ts'
import type { Observed } from '../model/world.ts'
import type { Seat } from '../observe/seat.ts'

type Told = Omit<Notice, 'pod' | 'instanceId'> | undefined

function departure({ name, mishap, restart, before, departed, arrived }: Seat): Told {
  if (mishap === 'displaced')
    return {
      reason: 'MemberFenced',
      warning: true,
      message: `A new consumer took an id of ${name}, whose app had not restarted.`,
    }
  if (mishap === 'lost') {
    const message = `${name} lost a member while its app kept running, as after a stalled poll loop.`
    return { reason: 'MemberLost', warning: true, cause: 'PollStalled', message }
  }
  if (departed.length <= arrived.length) return undefined
  if ((restart ?? before?.restart)?.outcome === 'Left')
    return {
      reason: 'MemberLeft',
      warning: true,
      cause: 'ClientLeft',
      message: `${name} sent LeaveGroup as it closed.`,
    }
  return { reason: 'MemberExpired', warning: true, cause: 'SessionExpired', message: `A session of ${name} expired.` }
}

function arrival({ name, finished, departed, arrived }: Seat, { resource }: Observed): Told {
  const after = finished ? ` after ${formatDuration(finished.durationMs)}` : ''
  // Members that were there before the first look have not just joined.
  if (arrived.length > departed.length && resource.status?.group)
    return { reason: 'MemberJoined', cause: 'NewMember', message: `${name} joined as a new member${after}.` }
  return finished && { reason: 'SeatKept', message: `${name} is back in its seat${after}.` }
}

function progress(seat: Seat, { state }: SeatRecord, { now, resource }: Observed): Told {
  const { name, before, restart } = seat
  if (state === before?.state) return undefined
  if (state === 'Held')
    return { reason: 'SeatHeld', message: `Holding the seat of ${name} through its planned restart.` }
  if (before?.state === 'Held' && restart && now - Date.parse(restart.since) >= parseDuration(resource.spec.hold.max))
    return {
      reason: 'HoldEnded',
      warning: true,
      message: `${name} is not back within hold.max. Its session now runs out.`,
    }
  if (before?.state === 'Leaving' && seat.wantedBy && seat.members.length > 0)
    return { reason: 'ScaleDownUndone', message: `Keeping the seat of ${name}, which is wanted again.` }
  if (state !== 'Restarting' || before?.restart || seat.members.length === 0) return undefined
  const why = restart?.planned ? 'is being replaced' : 'has stopped and will be started again'
  return { reason: 'SeatWaiting', message: `Keeping the seat of ${name}, which ${why}.` }
}

/** What happened to one seat since the last look. */
export function noticesOf(seat: Seat, record: SeatRecord, world: Observed): Notice[] {
  return [departure(seat), arrival(seat, world), progress(seat, record, world)].flatMap((told) =>
    told ? { ...told, pod: seat.name, instanceId: seat.instanceId } : [],
  )
}
