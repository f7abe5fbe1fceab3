import type { GateReason, OpenGate } from '../model/action.ts'
import type { Context, Observed } from '../model/context.ts'
import { isHeldBack, type Pod } from '../model/workload.ts'
import type { SeatMember } from '../observe/holders.ts'
import { isKnownAbsent } from '../observe/restarts.ts'
import type { Seat } from '../observe/seats.ts'
import type { Covers } from './covers.ts'

/** Opens this resource's shut gates, each for the reason given, if one is. */
export function openGates(resource: string, pods: Pod[], reasonFor: (pod: Pod) => GateReason | undefined): OpenGate[] {
  return pods.flatMap((pod) => {
    const reason = pod.deletedAt === undefined && pod.shutGates.includes(resource) && reasonFor(pod)
    return reason ? { type: 'openGate', pod: pod.name, uid: pod.uid, reason } : []
  })
}

/** Under OrderedReady a rebalance may be waiting for a pod that starts only when this gate opens. */
const longestWaitMs = 15_000

/**
 * A pod that a rollout takes down in mid-rebalance loses its seat, and its return starts the next rebalance. One that it
 * takes down before a spare is ready again leaves its partitions unread.
 */
function awaitsGroup(seat: Seat, rebalanceDue: boolean, covers: Covers, { now, kafka }: Observed): boolean {
  const joinedAt = seat.spare ? seat.parkedAt : seat.members.find(({ holder }) => holder === 'Home')?.join.at
  const unsettled = rebalanceDue || kafka.state.endsWith('Rebalance') || covers.awaitingSpare.has(seat.wantedBy)
  return unsettled && now - (joinedAt ?? 0) < longestWaitMs
}

/** Under OrderedReady the controller replaces no pod, not even a broken one after a rollback, until all are Ready. */
function isSuperseded({ pod, wantedBy: set, ordinal }: Seat): boolean {
  if (set?.revision === undefined || pod?.revision === undefined) return false
  return pod.revision !== set.revision && !isHeldBack(set, ordinal)
}

const isGating = ({ resource: { spec } }: Context): boolean => spec.readinessGate.enabled && !spec.suspend

/** Kafka does not show whose a dynamic member is, nor whether a spare that was told to park and fell silent has done so. */
function isPastDeadline(
  { situation, spare, command, silentSince, restart }: Seat,
  { now, gateDeadlineMs }: Observed,
): boolean {
  const unknown = situation.is === 'Dynamic' || (spare && command && silentSince !== undefined)
  return unknown === true && now - (restart?.podSeenAt ?? now) >= gateDeadlineMs
}

/** Members with the clients' default heartbeat have all joined a rebalance within this time. */
const rejoinMs = 5000

/**
 * In an adoption, a rebalance may wait for an old dynamic member that cannot be told from the live ones. Each pod that is
 * replaced meanwhile adds another, so the wait is shortest if the rollout is quick. The new release has joined by then.
 */
function isAdoptionStuck(seats: Seat[], { kafka, last, now }: Observed): boolean {
  if (kafka.state !== 'PreparingRebalance' || kafka.members.every(({ instanceId }) => instanceId)) return false
  const rebalancedAt = last?.recentRebalances.at(-1)?.at ?? 0
  const waits = ({ holder, join }: SeatMember): boolean =>
    holder === 'Home' && join.at > rebalancedAt && now - join.at >= rejoinMs
  const isLeft = ({ wantedBy, pod, ordinal }: Seat): boolean =>
    wantedBy !== undefined && pod !== undefined && pod.instanceId === undefined && !isHeldBack(wantedBy, ordinal)
  return seats.some(isLeft) && seats.some(({ pod, members }) => pod?.instanceId && members.some(waits))
}

/** A gate stays shut for as long as Kafka shows that the pod has no member, so a broken release stops at one pod. */
export function gateActions(seats: Seat[], rebalanceDue: boolean, covers: Covers, world: Observed): OpenGate[] {
  const byPod = new Map(seats.map((seat) => [seat.name, seat]))
  const hurried = isAdoptionStuck(seats, world)
  return openGates(world.resource.name, world.pods, (pod) => {
    const seat = byPod.get(pod.name)
    if (seat?.joined && !awaitsGroup(seat, rebalanceDue, covers, world)) return seat.spare ? 'Parked' : 'Joined'
    if (!seat?.wantedBy || !isGating(world)) return 'NotManaged'
    if (isSuperseded(seat)) return 'Superseded'
    if (hurried) return 'Adopting'
    return isPastDeadline(seat, world) ? 'DeadlinePassed' : undefined
  })
}

/** No pod waits for a Kafka that cannot be observed, but a short outage does not let a broken release through. */
export function gatesWhileUnobserved(world: Context): OpenGate[] {
  const { now, last, gateDeadlineMs } = world
  const brief = isGating(world) && now - (last?.unobservedSince ?? now) < gateDeadlineMs
  const broken = brief ? last?.seats.filter(isKnownAbsent) : []
  const kept = new Set(broken?.map(({ pod, podUid }) => `${pod} ${podUid}`))
  return openGates(world.resource.name, world.pods, ({ name, uid }) =>
    kept.has(`${name} ${uid.slice(0, 8)}`) ? undefined : 'KafkaUnobserved',
  )
}
