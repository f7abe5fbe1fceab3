import type { Action, GateReason, ReleaseReason, ReleaseSeats } from '../model/action.ts'
import { formatDuration, timestamp } from '../model/duration.ts'
import { type Notice, some } from '../model/notice.ts'
import type { JoinRecord, SeatRecord, Status } from '../model/status.ts'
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
  ConsumerClosed: 'its app has closed the consumer',
  LeftBehind: 'its new process does not use these ids',
  ReplacementCannotStart: 'its replacement cannot start',
  ReplacementHangs: 'its replacement runs but does not join',
  RebalanceWaiting: 'a rebalance was waiting for it',
  Requested: 'somebody ran seatkeeper release',
}

export const gateWords: Record<GateReason, string> = {
  Joined: 'The pod has joined the group.',
  Parked: 'The pod stands by as a spare.',
  Adopting: 'The group is waiting for the dynamic members of replaced pods, so the rollout goes on at its own pace.',
  Superseded: 'Its StatefulSet wants another revision, and must be free to replace it.',
  DeadlinePassed: 'Kafka cannot show whether the pod has joined, and readinessGate.deadline has passed.',
  KafkaUnobserved: 'The group cannot be observed.',
  NotManaged: 'Nothing waits for this pod to join.',
}

/** Somebody asked for these, so their rebalance is no fault of a rollout. */
const deliberate: ReleaseReason[] = ['ScaledDown', 'StatefulSetDeleted', 'OptedOut', 'Requested']

function afterRelease(status: Status, { seats }: ReleaseSeats, now: number): Outcome {
  const tags = new Map(seats.map(({ pod, members }) => [pod, members.map(({ memberId }) => tagOf(memberId))]))
  const emptied = (seat: SeatRecord, gone: string[]): SeatRecord => ({
    ...seat,
    joins: seat.joins
      ?.map((join) => ({ ...join, members: join.members.filter((tag) => !gone.includes(tag)) }))
      .filter(({ members }) => members.length > 0),
    restart: seat.restart && { ...seat.restart, outcome: 'Released' },
  })
  const releases = status.seats.flatMap(({ pod, run, joins = [] }) => {
    const members = tags.get(pod)
    if (!members) return []
    const earlier = status.released?.find((release) => release.pod === pod && release.exitUnseen)
    const exitUnseen = joins.some((join) => !join.exitSeen && join.members.some((tag) => members.includes(tag)))
    return {
      pod,
      at: timestamp(now),
      run,
      exitUnseen: exitUnseen || earlier?.exitUnseen,
      members: [...members, ...(earlier?.members ?? [])],
    }
  })
  const message = `Released ${some(seats.map(({ pod, reason }) => `${pod} (${reason})`))}.`
  const planned = new Set(status.seats.filter(({ restart }) => restart?.planned).map(({ pod }) => pod))
  const duringRollout = seats.some(({ pod, reason }) => planned.has(pod) && !deliberate.includes(reason)) || undefined
  const requested = seats.find(({ reason }) => reason === 'Requested')
  const answer = requested && ({ outcome: 'Done', message: `Released the seat of ${requested.pod}.` } as const)
  return {
    status: {
      ...status,
      request: status.request && { ...status.request, ...answer },
      seats: status.seats.map((seat) => (tags.has(seat.pod) ? emptied(seat, tags.get(seat.pod) ?? []) : seat)),
      released: [...(status.released ?? []).filter(({ pod }) => !tags.has(pod)), ...releases],
      group: status.group && {
        ...status.group,
        pending: addCauses(status.group.pending, [{ cause: 'SeatReleased', message, duringRollout }]),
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

function afterRebalance(status: Status, misassigned: string[], now: number): Outcome {
  const { group, unowned } = status
  const forMembers = misassigned.length > 0
  const message = forMembers
    ? 'Caused a rebalance, since a member came back to partitions of a topic that it no longer subscribes to.'
    : `Caused a rebalance, since no subscriber owned ${unowned?.partitions}.`
  const cause = forMembers ? 'SubscriptionChanged' : (group?.pending?.[0]?.cause ?? 'PartitionsChanged')
  const served = forMembers
    ? { misassigned: [...(status.misassigned ?? []), ...misassigned] }
    : { unowned: unowned && { ...unowned, rebalancedAt: timestamp(now) } }
  return {
    status: {
      ...status,
      ...served,
      group: group && { ...group, pending: addCauses(group.pending, [{ cause, message }]) },
    },
    notices: [{ reason: 'RebalanceCaused', message }],
  }
}

function afterAction(status: Status, action: Action, now: number): Outcome {
  switch (action.type) {
    case 'release':
      return afterRelease(status, action, now)
    case 'vacate': {
      const { pod, instanceId } = action
      const tags = action.members.map(({ memberId }) => tagOf(memberId))
      const marked = (join: JoinRecord): JoinRecord[] =>
        [
          { ...join, members: join.members.filter((tag) => tags.includes(tag)), vacated: true },
          { ...join, members: join.members.filter((tag) => !tags.includes(tag)) },
        ].filter(({ members }) => members.length > 0)
      const seats = status.seats.map((seat) =>
        seat.pod === pod ? { ...seat, joins: seat.joins?.flatMap(marked) } : seat,
      )
      const message = `Freed the id of ${pod} for its replacement, and kept its partitions.`
      return { status: { ...status, seats }, notices: [{ reason: 'IdFreed', message, pod, instanceId }] }
    }
    case 'removeDynamic': {
      const message = `Removed the dynamic members that the last ${action.pod} left behind, since a rebalance was waiting for them.`
      return { status, notices: [{ reason: 'DynamicMembersRemoved', message, pod: action.pod }] }
    }
    case 'rebalance':
      return afterRebalance(status, action.misassigned, now)
    case 'setGroupTimeout': {
      const message = `Set the group's session timeout to ${formatDuration(action.ms)}.`
      const sizing = { ...status.sizing, appliedMs: action.ms }
      return { status: { ...status, sizing }, notices: [{ reason: 'GroupTimeoutSet', message }] }
    }
    case 'openGate': {
      const message = `Opened the readiness gate of ${action.pod}. ${gateWords[action.reason]}`
      const notice = {
        reason: 'GateOpened',
        message,
        pod: action.pod,
        warning: action.reason === 'DeadlinePassed' || action.reason === 'KafkaUnobserved',
      }
      return { status, notices: action.reason === 'Joined' || action.reason === 'Parked' ? [] : [notice] }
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

/** How soon to observe what these actions brought about, if they changed anything in the group. */
export const followUpMs = (done: Action[]): number | undefined =>
  done.some(({ type }) => type !== 'openGate') ? afterActingMs : undefined
