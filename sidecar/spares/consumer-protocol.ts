// A KIP-848 consumer that is parked or letting go. One that has its seat is passed on to the rules for members.
import { randomUUID } from 'node:crypto'
import { topicsDigest } from '../../channel/messages.ts'
import type { RequestOf } from '../../protocol/api.ts'
import type { consumerGroupHeartbeat } from '../../protocol/apis/index.ts'
import { ErrorCode } from '../../protocol/error-codes.ts'
import { asUnknownMember, consumerHeartbeat, Epoch } from '../groups/consumer-heartbeat.ts'
import { type Call, notYet, type Rule, type Verdict } from '../groups/interceptor.ts'
import type { Departure } from './departure.ts'
import { type Parked, probe, probeMs } from './parking.ts'
import { shielded } from './shield.ts'

type Beat = typeof consumerGroupHeartbeat
type Request = RequestOf<Beat>

/** A held heartbeat makes Java spin and librdkafka time out, so a parked consumer asks often instead. */
const parkedIntervalMs = 100
/** So that a spare hands back soon. */
const coveringIntervalMs = 500
const retryMs = 1000
const nothingAssigned = { topicPartitions: [] }

async function beatAsMember(call: Call<Beat>): Promise<Verdict<Beat>> {
  const { body, clientId, group, standby, link } = call
  return shielded(call, await consumerHeartbeat(call), (response, slot) => {
    if (response.errorCode !== ErrorCode.NONE) return
    const { session } = slot
    standby.parking.unpark(link)
    session.clientId = clientId
    if (body.rebalanceTimeoutMs > 0) session.rebalanceTimeoutMs = body.rebalanceTimeoutMs
    if (slot.seat !== group.pod.instanceId)
      response.heartbeatIntervalMs = Math.min(response.heartbeatIntervalMs, coveringIntervalMs)
    if (standby.departureOf(slot)) {
      // A consumer that joined as the command came has nothing to revoke.
      if (body.memberEpoch === Epoch.join) session.partitions = []
      Object.assign(response, { assignment: nothingAssigned, heartbeatIntervalMs: parkedIntervalMs })
      standby.departureOf(slot)?.revoking()
    } else if (response.assignment) {
      const { topicPartitions } = response.assignment
      session.partitions = topicPartitions.flatMap(({ partitions }) => partitions.map((partition) => ({ partition })))
      standby.assigned(slot)
    }
  })
}

function profileOf(join: Request): Parked {
  const topics = join.subscribedTopicRegex ? undefined : topicsDigest(join.subscribedTopicNames ?? [])
  return { topics, assignors: [], armed: true, join }
}

/** Sets a flag of a parked consumer for a while. */
function rest({ group }: Call<Beat>, parked: Parked, flag: 'probed' | 'turnedAway', ms: number): () => void {
  const lift = (): void => {
    parked[flag] = false
  }
  parked[flag] = true
  group.pod.after(ms, lift)
  return lift
}

/** Sends the consumer's join in place of this heartbeat if a seat is free, and otherwise answers it here. */
async function standBy(call: Call<Beat>, parked: Parked, join: Request): Promise<Verdict<Beat>> {
  const { body, group, standby, link } = call
  const offered = !parked.turnedAway && standby.offersSeat()
  if (offered) {
    const changed = standby.changes.next()
    const verdict = await beatAsMember({ ...call, body: join })
    if (verdict !== notYet) return verdict
    changed.then(rest(call, parked, 'turnedAway', retryMs))
  }
  if (offered || !parked.probed) {
    rest(call, parked, 'probed', probeMs)
    const errorCode = await probe(link, group.id)
    if (errorCode !== ErrorCode.NONE) {
      standby.parking.unpark(link)
      return { answer: { errorCode } }
    }
  }
  standby.parking.park(link, parked)
  const first = body.memberEpoch === Epoch.join
  const assignment = first ? nothingAssigned : null
  return { answer: { memberId: join.memberId, memberEpoch: 1, heartbeatIntervalMs: parkedIntervalMs, assignment } }
}

function park(call: Call<Beat>): Promise<Verdict<Beat>> {
  // Before version 1 the broker names the member.
  const join = { ...call.body, memberId: call.body.memberId || randomUUID() }
  return standBy(call, profileOf(join), join)
}

function beatWhileParked(call: Call<Beat>, parked: Parked, last: Request): Verdict<Beat> | Promise<Verdict<Beat>> {
  const { body, standby, link } = call
  if (body.memberEpoch < 0) {
    standby.dismiss(link, undefined)
    return asUnknownMember(call)
  }
  const { subscribedTopicNames: names, subscribedTopicRegex: pattern } = body
  if (names === null && pattern === null) return standBy(call, parked, last)
  const subscribedTopicNames = names ?? last.subscribedTopicNames
  const join = { ...last, subscribedTopicNames, subscribedTopicRegex: pattern ?? last.subscribedTopicRegex }
  return standBy(call, profileOf(join), join)
}

async function beatWhileDeparting(call: Call<Beat>, departure: Departure): Promise<Verdict<Beat>> {
  const { body, standby, link } = call
  const { slot } = departure
  const owned = body.topicPartitions?.flatMap(({ partitions }) => partitions) ?? slot.session.partitions
  if (body.memberEpoch > 0 && owned?.length !== 0) {
    await departure.isDue(link)
    return departure.free ? asUnknownMember(call) : beatAsMember(call)
  }
  standby.dismiss(link, slot)
  if (body.memberEpoch === Epoch.join) return park(call)
  // It joins again with its whole subscription, which is what parking needs.
  if (body.memberEpoch > 0) standby.parking.park(link, { assignors: [], armed: false })
  return asUnknownMember(call)
}

export const consumerBeat: Rule<Beat> = (call) => {
  const { body, group, standby, link } = call
  const slot = group.slotOfMember(body.memberId)
  const departure = standby.departureOf(slot)
  if (departure) return beatWhileDeparting(call, departure)
  if (body.memberEpoch === Epoch.join) return !slot && standby.active ? park(call) : beatAsMember(call)
  const parked = standby.parking.at(link)
  return parked?.join ? beatWhileParked(call, parked, parked.join) : beatAsMember(call)
}
