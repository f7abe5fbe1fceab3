import type { Action, GateReason, OpenGate } from '../model/action.ts'
import { parseDuration } from '../model/duration.ts'
import type { Pod } from '../model/workload.ts'
import type { Observed } from '../model/world.ts'
import type { Seat } from '../observe/seat.ts'

/** Opens this resource's shut gates, each for the reason given, if one is. */
export function openGates(resource: string, pods: Pod[], reasonFor: (pod: Pod) => GateReason | undefined): OpenGate[] {
  return pods.flatMap((pod) => {
    const reason = pod.deletedAt === undefined && pod.shutGates.includes(resource) && reasonFor(pod)
    return reason ? { type: 'openGate', pod: pod.name, uid: pod.uid, reason } : []
  })
}

/** Under OrderedReady a rebalance may be waiting for a pod that starts only when this gate opens. */
const longestRebalanceWaitMs = 15_000

/** A pod that a rollout takes down in mid-rebalance loses its seat, and its return starts the next rebalance. */
function awaitsRebalance({ members }: Seat, { now, kafka }: Observed): boolean {
  const joinedAt = members.find(({ standing }) => standing === 'current')?.seenAt ?? now
  return kafka.state.endsWith('Rebalance') && Math.abs(now - joinedAt) < longestRebalanceWaitMs
}

export function gateActions(seats: Seat[], world: Observed): Action[] {
  const { now, pods } = world
  const { name, spec } = world.resource
  const byPod = new Map(seats.map((seat) => [seat.name, seat]))
  return openGates(name, pods, (pod) => {
    const seat = byPod.get(pod.name)
    if (seat?.joined && !awaitsRebalance(seat, world)) return 'Joined'
    if (!seat || spec.suspend || !spec.readinessGate.enabled) return 'NotManaged'
    if (now - pod.createdAt < parseDuration(spec.readinessGate.deadline)) return undefined
    return seat.joined ? 'Joined' : 'DeadlinePassed'
  })
}
