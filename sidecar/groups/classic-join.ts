import { heartbeat, type joinGroup } from '../../protocol/apis/index.ts'
import { ErrorCode } from '../../protocol/error-codes.ts'
import { instanceIdOf } from './choose-slot.ts'
import { type Call, notYet, type Rule, type Verdict } from './interceptor.ts'
import { classicOccupants } from './occupants.ts'
import type { Slot } from './slot.ts'
import { giveUpSeat, isSameTopics, subscriptionOf } from './subscriptions.ts'

type Join = Call<typeof joinGroup>

/** These compute an assignment and do nothing else, in every client. */
const pureAssignors = ['range', 'roundrobin', 'sticky', 'cooperative-sticky']
/** A client that has just started has its first metadata within this time. */
const firstMetadataMs = 3000
const uuidLength = 36

export const classicJoin: Rule<typeof joinGroup> = (call) =>
  call.body.memberId === '' ? joinAfresh(call) : rejoin(call)

function rejoin(call: Join): Verdict<typeof joinGroup> | Promise<Verdict<typeof joinGroup>> {
  const { body, group, link } = call
  const slot = group.slotOfClassicMember(body.memberId)
  // With no instance id it hears "unknown member" and starts over. With a wrong one it would be fenced for good.
  if (!slot) return { forward: { ...body, groupInstanceId: null } }
  slot.bind(link)
  slot.dropLeave()
  const { topics, ownsPartitions } = subscriptionOf(body)
  // Some clients drop their partitions and join again when their connection breaks or their coordinator moves.
  // With its member id that can rebalance the group. Without, it is a static member's return.
  const lostConnection = slot.interrupted && !ownsPartitions
  // Java 4 bootstraps again when no broker answers. That empties its metadata, which its leader takes for a change.
  const lostMetadata = slot.justAdopted && body.reason === 'cached metadata has changed'
  // kafka-python may join before it has its topics' metadata, and as the leader takes their arrival for a change.
  const gotMetadata = slot.justReturned && !ownsPartitions && isSameTopics(slot.topics ?? [], topics)
  if (lostConnection || lostMetadata || gotMetadata) return joinAfresh({ ...call, body: { ...body, memberId: '' } })
  slot.topics = topics
  return stamp(call, slot)
}

async function joinAfresh(call: Join): Promise<Verdict<typeof joinGroup>> {
  const { body, clientId, group, link } = call
  const { topics } = subscriptionOf(body)
  const { seat } = group
  if (seat === null) return notYet
  const occupants = await classicOccupants(link, group.id, seat)
  const slot = group.claim(seat, link, { topics, clientId }, occupants)
  if (!slot) return notYet
  const last = occupants.find((each) => instanceIdOf(seat, each.slot) === slot.instanceId)
  const topicsBefore = last?.guessed === false ? last.topics : slot.topics
  let errorCode = await obstacle(call, slot)
  if (errorCode === ErrorCode.NONE && last && topicsBefore && !isSameTopics(topicsBefore, topics)) {
    errorCode = await giveUpSeat(call, slot, last.memberId)
  }
  if (errorCode !== ErrorCode.NONE) {
    if (errorCode === ErrorCode.FENCED_INSTANCE_ID) group.note('fenced', slot)
    slot.heard(errorCode, link)
    return { answer: { errorCode } }
  }
  slot.unchecked ||= topicsBefore === undefined && last !== undefined
  slot.topics = topics
  // This join replaces the last member even if its response is lost, and that must not look like being fenced.
  slot.member = { id: '', confirmed: false }
  return stamp(call, slot, last?.guessed === false && !slot.justReturned)
}

/**
 * A join with no member id takes the seat from whoever has it, so first ask whether the slot's last member was
 * fenced. Kafka checks identity before generation, and a wrong generation leaves the session timer alone.
 */
async function obstacle({ group, link }: Join, { member, instanceId }: Slot): Promise<number> {
  if (!member?.confirmed) return ErrorCode.NONE
  const probe = { groupId: group.id, generationId: -1, memberId: member.id, groupInstanceId: instanceId }
  const { errorCode } = await link.ask(heartbeat, 3, probe)
  if (errorCode === ErrorCode.ILLEGAL_GENERATION || errorCode === ErrorCode.UNKNOWN_MEMBER_ID) return ErrorCode.NONE
  // A coordinator that is still loading accepts any heartbeat unchecked.
  return errorCode === ErrorCode.NONE ? ErrorCode.COORDINATOR_LOAD_IN_PROGRESS : errorCode
}

function noteReturn(slot: Slot, { pod }: Join['group']): void {
  slot.justReturned = true
  pod.after(firstMetadataMs, () => {
    slot.justReturned = false
  })
}

/** Up to version 8, a leader that returns is given its own last member id, which is its instance id and a UUID. */
function noteLeader({ session, instanceId }: Slot, leader: string, { pod }: Join['group']): void {
  const leads = leader.slice(0, -uuidLength) === `${instanceId}-` || undefined
  if (session.leads === leads) return
  session.leads = leads
  pod.changed()
}

function stamp({ body, version, group, link }: Join, slot: Slot, returning = false): Verdict<typeof joinGroup> {
  const joining = slot.member
  slot.interrupted = false
  slot.justAdopted = false
  slot.justReturned = false
  return {
    atLeast: 5,
    forward: {
      ...body,
      groupInstanceId: slot.instanceId,
      sessionTimeoutMs: Math.max(body.sessionTimeoutMs, group.pod.sessionTimeoutMs),
      // Version 0 has one timeout for both purposes.
      rebalanceTimeoutMs: version === 0 ? body.sessionTimeoutMs : body.rebalanceTimeoutMs,
    },
    onResponse(response) {
      const { errorCode, memberId, protocolName } = response
      // A restarted leader that is told to skip the assignment may compute one anyway, as franz-go does, and force a
      // rebalance if it differs. One that is not told sends it, and a stable group ignores it.
      if (pureAssignors.includes(protocolName ?? '')) {
        response.skipAssignment = false
        if (returning && response.leader === memberId) noteReturn(slot, group)
      }
      slot.session.generation = Math.max(0, response.generationId)
      noteLeader(slot, response.leader, group)
      slot.heard(errorCode, link)
      if (slot.member !== joining || body.memberId !== '') return
      if (errorCode === ErrorCode.NONE) {
        slot.member = { id: memberId, confirmed: true }
        group.note('joined', slot)
      }
      // Fenced before it learned its member id. Any id that is not the holder's serves the next probe as well.
      if (errorCode === ErrorCode.FENCED_INSTANCE_ID) slot.member = { id: `${slot.instanceId}-fenced`, confirmed: true }
    },
  }
}
