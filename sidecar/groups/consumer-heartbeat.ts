// KIP-848, where one request joins, heartbeats and leaves, told apart by its epoch.
import { consumerGroupHeartbeat as api } from '../../protocol/apis/index.ts'
import { ErrorCode } from '../../protocol/error-codes.ts'
import { instanceIdOf } from './choose-slot.ts'
import { type Call, notYet, type Rule, type Verdict } from './interceptor.ts'
import { consumerOccupants, topicsAndPattern } from './occupants.ts'
import type { Slot } from './slot.ts'

export const Epoch = { join: 0, leave: -1, leaveAndKeepSeat: -2 }

type Beat = Call<typeof api>

export const consumerHeartbeat: Rule<typeof api> = async (call) => {
  const { body, group, standby, link } = call
  if (body.memberEpoch === Epoch.join) return join(call)
  const slot = group.slotOfMember(body.memberId) ?? (await adopt(call))
  // The broker may still have this member, in a seat that the pod has let go of.
  if (!slot && standby.active) return asStranger(call)
  if (!slot) return { forward: { ...body, instanceId: null, memberEpoch: Math.max(body.memberEpoch, Epoch.leave) } }
  if (body.memberEpoch < 0) return leave(call, slot)
  slot.bind(link)
  return {
    forward: { ...body, instanceId: slot.instanceId },
    onResponse: ({ errorCode }) => slot.heard(errorCode, link),
  }
}

/** One that leaves has left, and any other must join again. */
export const asStranger = ({ body: { memberId, memberEpoch } }: Beat): Verdict<typeof api> => ({
  answer: memberEpoch < 0 ? { memberId, memberEpoch } : { errorCode: ErrorCode.UNKNOWN_MEMBER_ID },
})

async function adopt({ body, group, link }: Beat): Promise<Slot | undefined> {
  const { seat } = group
  const occupants = seat === null ? [] : await consumerOccupants(link, group.id, seat)
  if (seat !== group.seat) return undefined
  return group.adopt(occupants.find(({ memberId }) => memberId === body.memberId)?.slot, body.memberId)
}

/** The broker must hear this leave at once, or it would lock the next process out. */
function leave(call: Beat, slot: Slot): Verdict<typeof api> {
  const { body, group, link } = call
  if (body.memberEpoch === Epoch.leave) {
    group.holdLeave(slot, link, () => leaveFor(call, slot, body.memberId, Epoch.leave))
  } else slot.leave()
  return {
    forward: { ...body, instanceId: slot.instanceId, memberEpoch: Epoch.leaveAndKeepSeat },
    onResponse(response) {
      if (response.errorCode === ErrorCode.NONE) response.memberEpoch = body.memberEpoch
    },
  }
}

async function join(call: Beat): Promise<Verdict<typeof api>> {
  const { body, clientId, group, standby, link } = call
  const { seat } = group
  if (seat === null) return notYet
  const known = group.slotOfMember(body.memberId)
  const occupants =
    known && (known.member?.confirmed || !standby.active) ? [] : await consumerOccupants(link, group.id, seat)
  const slot = known ?? group.claim(seat, link, { topics: topicsAndPattern(body), clientId }, occupants)
  if (!slot) return notYet
  slot.bind(link)
  slot.dropLeave()
  // A pod that lets go says nothing to the broker, and one that has crashed cannot.
  const other = standby.active ? occupants.find((each) => instanceIdOf(seat, each.slot) === slot.instanceId) : undefined
  const last = slot.member?.confirmed || !other ? slot.member : { id: other.memberId, confirmed: false }
  const errorCode = await vacate(call, slot, last)
  if (errorCode !== ErrorCode.NONE) {
    if (errorCode === ErrorCode.FENCED_INSTANCE_ID) group.note('fenced', slot)
    slot.heard(errorCode, link)
    return { answer: { errorCode } }
  }
  const joining = { id: body.memberId, confirmed: false }
  slot.member = joining
  return {
    forward: { ...body, instanceId: slot.instanceId },
    onResponse(response) {
      slot.heard(response.errorCode, link)
      if (response.errorCode === ErrorCode.NONE && slot.member === joining) {
        slot.member = { id: response.memberId ?? body.memberId, confirmed: true }
        group.note('joined', slot)
      }
      if (response.errorCode === ErrorCode.UNRELEASED_INSTANCE_ID) {
        // Clients die of this error, though the operator or the session timeout is about to free the id.
        response.errorCode = ErrorCode.COORDINATOR_LOAD_IN_PROGRESS
        group.note('unreleased', slot)
      }
    },
  }
}

/** Leaves for the slot's last member, which a crash kept from doing so. The answer also says if it was fenced. */
async function vacate(call: Beat, slot: Slot, member: Slot['member']): Promise<number> {
  if (!member?.id) return ErrorCode.NONE
  const { errorCode } = await leaveFor(call, slot, member.id, Epoch.leaveAndKeepSeat)
  const gone = errorCode === ErrorCode.UNKNOWN_MEMBER_ID || errorCode === ErrorCode.GROUP_ID_NOT_FOUND
  const neverSeated = errorCode === ErrorCode.FENCED_INSTANCE_ID && !member.confirmed
  return gone || neverSeated ? ErrorCode.NONE : errorCode
}

function leaveFor({ version, group, link }: Beat, { instanceId }: Slot, memberId: string, memberEpoch: number) {
  return link.ask(api, version, { groupId: group.id, memberId, memberEpoch, instanceId })
}
