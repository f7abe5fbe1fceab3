// A classic consumer that is parked or letting go. One that has its seat is passed on to the rules for members.
import type { heartbeat, joinGroup, syncGroup } from '../../protocol/apis/index.ts'
import { assignment, ifReadable, subscription } from '../../protocol/consumer-protocol.ts'
import { ErrorCode } from '../../protocol/error-codes.ts'
import { classicJoin } from '../groups/classic-join.ts'
import { classicHeartbeat, classicSync } from '../groups/classic-member.ts'
import type { Call, Rule, Verdict } from '../groups/interceptor.ts'
import { subscriptionOf } from '../groups/subscriptions.ts'
import { type Departure, isCooperative } from './departure.ts'
import { isSame } from './fetches.ts'
import { holdJoin, localJoin, rebalanceTimeoutOf } from './held-join.ts'
import { parkedId, probe } from './parking.ts'
import { shielded } from './shield.ts'

type Join = typeof joinGroup

/** No bytes at all would be fatal in Java. */
const nothingAssigned = assignment.encode(0, { assignedPartitions: [] })
const unknownMember = { answer: { errorCode: ErrorCode.UNKNOWN_MEMBER_ID } }
const rejoin = { answer: { errorCode: ErrorCode.REBALANCE_IN_PROGRESS } }

/** Kafka Streams and Connect read their own data from an assignment, so they cannot be given an empty one. */
const canPark = ({ body }: Call<Join>): boolean =>
  body.protocolType === 'consumer' && !body.protocols.some(({ name }) => name === 'stream')

async function joinAsMember(call: Call<Join>): Promise<Verdict<Join>> {
  const { body, clientId, group, link, standby } = call
  const verdict = await classicJoin(call)
  const joiner = group.slotAt(link)
  if (joiner && verdict && !('answer' in verdict)) joiner.session.joining = true
  return shielded(call, verdict, ({ errorCode, protocolName }, slot) => {
    const { session } = slot
    session.joining = false
    standby.departureOf(slot)?.expectHeartbeat()
    if (errorCode !== ErrorCode.NONE) return
    const timeouts = { sessionTimeoutMs: body.sessionTimeoutMs, rebalanceTimeoutMs: rebalanceTimeoutOf(call) }
    Object.assign(session, timeouts, { clientId, assignor: protocolName ?? undefined, owesRound: false })
  })
}

async function joinWhileDeparting(call: Call<Join>, departure: Departure): Promise<Verdict<Join>> {
  const { body, group, standby, link } = call
  const { slot } = departure
  const { ownsPartitions } = subscriptionOf(body)
  const startsOver = body.memberId === '' || (!ownsPartitions && (slot.interrupted || slot.justAdopted))
  // A join that the sidecar did not provoke may be the only call for a rebalance.
  if (departure.stage === 'Reading' && !startsOver) {
    departure.postpone()
    return joinAsMember(call)
  }
  if (ownsPartitions && body.memberId !== '') {
    if (departure.free) return unknownMember
    // librdkafka commits after this round's sync, so the ids must be the real ones.
    departure.emptying = true
    return { answer: { ...localJoin(call), memberId: body.memberId, generationId: departure.generation } }
  }
  await probe(link, group.id)
  standby.dismiss(link, slot)
  // A sticky assignor would carry its last partitions into the next seat, unless it is given none first.
  const remembers = body.protocols.some(({ metadata }) => ifReadable(subscription, metadata)?.userData?.length)
  return holdJoin(call, remembers ? 'None' : 'Long', joinAsMember)
}

export const join: Rule<Join> = (call) => {
  const { body, group, standby, link } = call
  if (!canPark(call)) standby.refuse()
  const slot = body.memberId === '' ? group.slotAt(link) : group.slotOfClassicMember(body.memberId)
  const departure = standby.departureOf(slot)
  if (departure) return joinWhileDeparting(call, departure)
  if ((slot && body.memberId !== '') || (!standby.active && body.memberId !== parkedId)) return joinAsMember(call)
  if (body.memberId !== '' && subscriptionOf(body).ownsPartitions) return unknownMember
  return holdJoin(call, body.memberId === '' ? 'First' : 'Long', joinAsMember)
}

export const sync: Rule<typeof syncGroup> = (call) => {
  const { body, group, standby } = call
  const slot = group.slotOfClassicMember(body.memberId)
  const departure = standby.departureOf(slot)
  if (body.memberId === parkedId || departure?.emptying) {
    if (departure) departure.emptying = false
    return { answer: { protocolType: body.protocolType, protocolName: body.protocolName, assignment: nothingAssigned } }
  }
  if (departure?.free || (!slot && standby.active)) return unknownMember
  return shielded(call, classicSync(call), (response, slot) => {
    if (response.errorCode !== ErrorCode.NONE) return
    const { session } = slot
    const assigned = ifReadable(assignment, response.assignment)?.assignedPartitions ?? []
    const partitions = assigned.flatMap(({ topic, partitions }) =>
      partitions.map((partition) => ({ topic, partition })),
    )
    session.owesRound =
      isCooperative(session) && session.partitions?.some((old) => !partitions.some((kept) => isSame(old, kept)))
    session.partitions = partitions
    standby.assigned(slot)
  })
}

async function beatWhileDeparting(
  call: Call<typeof heartbeat>,
  departure: Departure,
): Promise<Verdict<typeof heartbeat>> {
  const due = !departure.free && (await departure.isDue(call.link))
  if (departure.free) return departure.stage === 'Idle' ? rejoin : unknownMember
  // The heartbeat still goes to the broker, since the consumer may take long to revoke.
  return shielded(call, classicHeartbeat(call), (response, { session }) => {
    if (due && response.errorCode === ErrorCode.NONE) response.errorCode = ErrorCode.REBALANCE_IN_PROGRESS
    if (response.errorCode === ErrorCode.REBALANCE_IN_PROGRESS && !session.owesRound) {
      departure.generation = call.body.generationId
      departure.revoking()
    } else if (response.errorCode !== ErrorCode.NONE) departure.postpone()
  })
}

export const beat: Rule<typeof heartbeat> = (call) => {
  const { body, group, standby } = call
  // The join that follows is held, and that is how a parked consumer stands by.
  if (body.memberId === parkedId) return group.pod.terminating ? { answer: {} } : rejoin
  const slot = group.slotOfClassicMember(body.memberId)
  const departure = standby.departureOf(slot)
  if (departure) return beatWhileDeparting(call, departure)
  return !slot && standby.active ? unknownMember : shielded(call, classicHeartbeat(call))
}
