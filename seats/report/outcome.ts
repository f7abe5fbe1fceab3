import type { ReleaseReason } from '../decide/verdict.ts'
import type { Action, GateReason, ReleaseSeats } from '../model/action.ts'
import { formatDuration, timestamp } from '../model/duration.ts'
import { type Notice, some } from '../model/notice.ts'
import type { Join, Release, SeatRecord, Status } from '../model/status.ts'
import { tagOf } from '../observe/roster.ts'
import { addCauses } from './rebalances.ts'

export interface Outcome {
  status: Status
  notices: Notice[]
}

const afterActingMs = 250

const releaseWords: Record<ReleaseReason, string> = {
  ScaledDown: 'its StatefulSet no longer wants that ordinal',
  StatefulSetDeleted: 'its StatefulSet was deleted',
  OptedOut: 'its pod has opted out',
  LeftBehind: 'its new process does not use these ids',
  ReplacementCannotStart: 'its replacement cannot start',
  RebalanceWaiting: 'a rebalance was waiting for it',
}

export const gateWords: Record<GateReason, string> = {
  Joined: 'The pod has joined the group.',
  DeadlinePassed: 'The pod did not join the group within readinessGate.deadline.',
  KafkaUnobserved: 'The group cannot be observed.',
  NotManaged: 'Nothing waits for this pod to join.',
}

/** A member that stays may have come back after the seat's last release, and only that record says so. */
function releaseOf({ pod, run, joins = [] }: SeatRecord, members: string[], earlier: Release[], now: number): Release {
  const staying = joins.flatMap((join) => join.members).filter((tag) => !members.includes(tag))
  const last = staying.length > 0 ? earlier.find((release) => release.pod === pod && release.run === run) : undefined
  const returned = staying.filter((tag) => last?.members.includes(tag))
  return { pod, at: last?.at ?? timestamp(now), run, members: [...members, ...returned] }
}

function afterRelease(status: Status, { seats }: ReleaseSeats, now: number): Outcome {
  const tags = new Map(seats.map(({ pod, members }) => [pod, members.map(({ memberId }) => tagOf(memberId))]))
  const emptied = (seat: SeatRecord, gone: string[]): SeatRecord => ({
    ...seat,
    joins: seat.joins
      ?.map((join) => ({ ...join, members: join.members.filter((tag) => !gone.includes(tag)) }))
      .filter(({ members }) => members.length > 0),
    restart: seat.restart && { ...seat.restart, outcome: 'Released' },
  })
  const releases = status.seats.flatMap((seat) => {
    const members = tags.get(seat.pod)
    return members ? releaseOf(seat, members, status.released ?? [], now) : []
  })
  const message = `Released ${some(seats.map(({ pod, reason }) => `${pod} (${reason})`))}.`
  return {
    status: {
      ...status,
      seats: status.seats.map((seat) => (tags.has(seat.pod) ? emptied(seat, tags.get(seat.pod) ?? []) : seat)),
      released: [...(status.released ?? []).filter(({ pod }) => !tags.has(pod)), ...releases],
      group: status.group && {
        ...status.group,
        pending: addCauses(status.group.pending, [{ cause: 'SeatReleased', message }]),
      },
    },
    notices: seats.map(({ pod, instanceId, members, reason }) => ({
      reason: 'SeatReleased',
      message: `Removed ${some(members.map((member) => member.instanceId))} of ${pod}: ${releaseWords[reason]} (${reason}).`,
      pod,
      instanceId,
    })),
  }
}

function afterAction(status: Status, action: Action, now: number): Outcome {
  switch (action.type) {
    case 'release':
      return afterRelease(status, action, now)
    case 'hold':
      return { status, notices: [] }
    case 'vacate': {
      const { pod, instanceId } = action
      const tags = action.members.map(({ memberId }) => tagOf(memberId))
      const marked = (join: Join): Join =>
        join.members.some((tag) => tags.includes(tag)) ? { ...join, vacated: true } : join
      const seats = status.seats.map((seat) => (seat.pod === pod ? { ...seat, joins: seat.joins?.map(marked) } : seat))
      const message = `Freed the id of ${pod} for its replacement, and kept its partitions.`
      return { status: { ...status, seats }, notices: [{ reason: 'IdFreed', message, pod, instanceId }] }
    }
    case 'rebalance': {
      const unowned = status.unowned && { ...status.unowned, rebalancedAt: timestamp(now) }
      const message = `Caused a rebalance, since no subscriber owned ${unowned?.partitions}.`
      const group = status.group && {
        ...status.group,
        pending: addCauses(status.group.pending, [
          { cause: status.group.pending?.[0]?.cause ?? 'PartitionsChanged', message },
        ]),
      }
      return { status: { ...status, unowned, group }, notices: [{ reason: 'RebalanceCaused', message }] }
    }
    case 'setGroupTimeout': {
      const message = `Set the group's session timeout to ${formatDuration(action.ms)}.`
      const sizing = { ...status.sizing, appliedMs: action.ms }
      return { status: { ...status, sizing }, notices: [{ reason: 'GroupTimeoutSet', message }] }
    }
    case 'openGate': {
      const message = `Opened the readiness gate of ${action.pod}. ${gateWords[action.reason]}`
      const notice = { reason: 'GateOpened', message, pod: action.pod, warning: action.reason !== 'NotManaged' }
      return { status, notices: action.reason === 'Joined' ? [] : [notice] }
    }
    case 'replace': {
      const { pod, uid } = action
      const message = `${action.evict ? 'Evicted' : 'Deleted'} ${pod}, whose injection was missing or outdated.`
      return { status: { ...status, healing: { pod, uid } }, notices: [{ reason: 'PodReplaced', message, pod }] }
    }
  }
}

/** Adds to a plan's status and notices the actions that were carried out. */
export function afterActions({ status, notices }: Outcome, done: Action[], now: number): Outcome {
  return done.reduce(
    (before, action) => {
      const after = afterAction(before.status, action, now)
      return { status: after.status, notices: [...before.notices, ...after.notices] }
    },
    { status, notices },
  )
}

/** How soon to look at what these actions brought about, if they changed anything worth a look. */
export const followUpMs = (done: Action[]): number | undefined =>
  done.some(({ type }) => type !== 'hold' && type !== 'openGate') ? afterActingMs : undefined
