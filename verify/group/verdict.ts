import { counted } from '../../seats/model/counted.ts'
import type { SeatRecord, Status } from '../../seats/model/status.ts'
import { type Health, healthOf, type LivePod, podNamed, type Snapshot } from '../../status/health.ts'

export interface Verdict {
  result: 'Passed' | 'Failed' | 'Inconclusive'
  lines: string[]
}

/** What one observation of the group says. Waiting that outlasts the timeout ends in `otherwise`. */
export type Assessment =
  | { kind: 'done'; status: Status }
  | { kind: 'waiting'; on: string; otherwise: Verdict['result'] }
  | { kind: 'failed'; lines: string[] }

const failed = (...lines: string[]): Assessment => ({ kind: 'failed', lines })
const waiting = (on: string, otherwise: Verdict['result'] = 'Inconclusive'): Assessment => ({
  kind: 'waiting',
  on,
  otherwise,
})
const why = ({ reason, message }: Health) => `${reason}: ${message}`
const seatOf = ({ seats }: Status, pod: string) => seats.find((seat) => seat.pod === pod)
const isInPlace = ({ state }: SeatRecord): boolean => state === 'Seated' || state === 'Parked'
const placeOf = ({ pod, state, coveredBy }: SeatRecord) => `${pod} is ${state}${coveredBy ? ` by ${coveredBy}` : ''}`
const membersOf = (seat: SeatRecord | undefined) => seat?.joins?.flatMap((join) => join.members) ?? []

function unsettled(snapshot: Snapshot, status: Status): string | undefined {
  const seat = status.seats.find((each) => !isInPlace(each))
  if (seat) return placeOf(seat)
  if (status.seats.length > 0 && status.group?.state !== 'Stable') return `the group is ${status.group?.state}`
  const unready = status.seats.find(({ pod, podUid = '' }) => {
    const live = podNamed(snapshot, pod)
    return !(live?.ready && live.uid.startsWith(podUid))
  })
  return unready && `${unready.pod} is not Ready`
}

/** A restart proves something only if the group is healthy and at rest before it. */
export function atRest(snapshot: Snapshot): Assessment {
  const health = healthOf(snapshot)
  if (health.state === 'Stalled') return failed(why(health))
  if (health.state !== 'Ready' || !health.status) return waiting(why(health))
  const obstacle = unsettled(snapshot, health.status)
  return obstacle ? waiting(obstacle) : { kind: 'done', status: health.status }
}

/**
 * From the highest ordinal down, as a rollout goes. A classic leader's restart may rebalance where a follower's does not,
 * so one of each is restarted. Only a sidecar can tell which is which: without one, every seat's pod is.
 */
export function podsToRestart({ seats, group }: Status, choice: { all?: boolean; pod?: string }): string[] {
  const inOrder = seats.toSorted((a, b) => b.pod.localeCompare(a.pod, 'en', { numeric: true }))
  const pods = inOrder.map(({ pod }) => pod)
  if (pods.length === 0) throw new Error('the group has no pods to restart. Scale its StatefulSet up first.')
  if (choice.all) return pods
  if (choice.pod !== undefined) {
    if (!pods.includes(choice.pod)) throw new Error(`--pod names no pod of this group. Choose one such as ${pods[0]}.`)
    return [choice.pod]
  }
  const leader = pods.find((pod) => pod === group?.leader)
  const followers = inOrder.filter(({ pod, spare }) => !spare && pod !== leader)
  if (group?.protocol === 'Classic' && !leader) return followers.map(({ pod }) => pod)
  const follower = followers.find(({ partitions }) => partitions) ?? followers[0]
  return pods.filter((pod) => pod === leader || pod === follower?.pod)
}

/** What a pass leaves open, if it may have left the leader out. */
export function untriedLeader({ seats, group }: Status, pods: string[]): string[] {
  const tried = group?.leader
    ? pods.includes(group.leader)
    : seats.every(({ pod, spare }) => spare || pods.includes(pod))
  if (tried || group?.protocol !== 'Classic') return []
  return ["The group's leader may not have been among them, and its restart can differ. Leave out --pod to include it."]
}

function rebalancesSince(before: Status, after: Status): string[] {
  const count = after.rebalances - before.rebalances
  if (count <= 0) return []
  const known = new Set(before.recentRebalances.map((each) => JSON.stringify(each)))
  const causes = after.recentRebalances.filter((each) => !known.has(JSON.stringify(each)))
  return [
    `The group rebalanced ${after.rebalancesExact ? '' : 'at least '}${counted(count, 'time')}.`,
    ...causes.map(({ cause, message }) => `${cause}: ${message}`),
  ]
}

function movedPartitions(before: Status, after: Status): string[] {
  return before.seats.flatMap(({ pod, partitions }) => {
    const now = seatOf(after, pod)?.partitions
    return (now || '') === (partitions || '')
      ? []
      : [`${pod} had ${partitions || 'no partitions'} and now has ${now || 'none'}.`]
  })
}

/** Judges the restart of `old` against the group as it was before. */
export function afterRestart(before: Status, old: LivePod, snapshot: Snapshot): Assessment {
  const health = healthOf(snapshot)
  const { status } = health
  if (!status || health.state === 'Unknown') return waiting(why(health))
  const rebalances = rebalancesSince(before, status)
  if (rebalances.length > 0) return failed(...rebalances)
  if (health.state === 'Stalled') return failed(why(health))

  const seat = seatOf(status, old.name)
  if (!seat) return waiting(`${old.name} has no seat any more`)
  if (old.uid.startsWith(seat.podUid ?? '') && isInPlace(seat))
    return waiting(`the operator has not yet reported the restart of ${old.name}`)
  if (!isInPlace(seat)) return waiting(placeOf(seat), 'Failed')
  const formerMembers = membersOf(seatOf(before, old.name))
  if (membersOf(seat).some((member) => formerMembers.includes(member)))
    return waiting(`not every consumer of ${old.name} has joined again`, 'Failed')
  if (seat.lastRestart && seat.lastRestart.outcome !== 'Kept')
    return failed(`${old.name} lost its seat (${seat.lastRestart.outcome}).`)

  const rest = atRest(snapshot)
  const moved = rest.kind === 'done' ? movedPartitions(before, status) : []
  return moved.length > 0 ? failed(...moved) : rest
}

/** The verdict once every restart has been judged sound. `seen` runs from before the first to after the last. */
export function conclude(seen: Status[]): Verdict {
  const restarts = counted(seen.length - 1, 'restart')
  if (seen.every(({ rebalancesExact }) => rebalancesExact))
    return { result: 'Passed', lines: [`${restarts}, 0 rebalances, and every pod has the partitions that it had.`] }
  const cut = seen.some(({ seats }) => seats.some(({ partitions }) => partitions?.endsWith('…')))
  return {
    result: 'Inconclusive',
    lines: [
      `Proved: after ${restarts} each new process has the same instance ids, and every pod has the partitions that it had${cut ? ', as far as status lists them' : ''}.`,
      "Not proved: that no rebalance happened. None was seen, but this broker's generation cannot be read, so a short one that moved nothing could have been missed.",
    ],
  }
}
