// KIP-848, where one request joins, heartbeats and leaves, told apart by its epoch.
import type { ResponseOf } from '../../protocol/api.ts'
import { consumerGroupHeartbeat as api, type offsetFetch } from '../../protocol/apis/index.ts'
import { ErrorCode } from '../../protocol/error-codes.ts'
import { instanceIdOf } from './choose-slot.ts'
import { type Call, notYet, type Rule, type Verdict } from './interceptor.ts'
import { consumerOccupants, topicsAndPattern } from './occupants.ts'
import type { Slot } from './slot.ts'
import { clientsIdOf, tenureIdOf } from './tenure.ts'

export const Epoch = { join: 0, leave: -1, leaveAndKeepSeat: -2 }

type Beat = Call<typeof api>

export const consumerHeartbeat: Rule<typeof api> = async (call) => {
  const { body, group, standby, link } = call
  if (body.memberEpoch === Epoch.join) return join(call)
  const slot = group.slotOfMember(body.memberId) ?? (await adopt(call))
  // The broker may still have this member, in a seat that the pod has let go of.
  if (!slot && standby.active) return asUnknownMember(call)
  if (!slot) return { forward: { ...body, instanceId: null, memberEpoch: Math.max(body.memberEpoch, Epoch.leave) } }
  if (body.memberEpoch < 0) return leave(call, slot)
  slot.bind(link)
  return stamp(body, slot, ({ errorCode }) => slot.heard(errorCode, link))
}

function stamp(body: Beat['body'], slot: Slot, see: (response: ResponseOf<typeof api>) => void): Verdict<typeof api> {
  return {
    forward: { ...body, instanceId: slot.instanceId, memberId: slot.member?.id },
    onResponse(response) {
      see(response)
      response.memberId &&= clientsIdOf(response.memberId)
    },
  }
}

/** Only a consumer's own request names a member, and then one group. */
export const fetchOffsets: Rule<typeof offsetFetch> = ({ body, group, link }) => {
  const [asked, ...others] = body.groups
  if (!asked) return { forward: body, onResponse: ({ errorCode }) => group.slotAt(link)?.overheard(errorCode) }
  const memberId = group.slotOfMember(asked.memberId ?? '')?.member?.id
  if (!memberId || memberId === asked.memberId) return undefined
  return { forward: { ...body, groups: [{ ...asked, memberId }, ...others] } }
}

/** One that leaves has left, and any other must join again. */
export const asUnknownMember = ({ body: { memberId, memberEpoch } }: Beat): Verdict<typeof api> => ({
  answer: memberEpoch < 0 ? { memberId, memberEpoch } : { errorCode: ErrorCode.UNKNOWN_MEMBER_ID },
})

async function adopt({ body, group, link }: Beat): Promise<Slot | undefined> {
  const { seat } = group
  const occupants = seat === null ? [] : await consumerOccupants(link, group.id, seat)
  if (seat !== group.seat) return undefined
  const own = occupants.find(({ memberId }) => clientsIdOf(memberId) === body.memberId)
  return own && group.adopt(own.slot, own.memberId)
}

/** The broker must hear this leave at once, or it would lock the next process out. */
function leave(call: Beat, slot: Slot): Verdict<typeof api> {
  const { body, group, link } = call
  const memberId = slot.member?.id ?? body.memberId
  if (body.memberEpoch === Epoch.leave) group.holdLeave(slot, link, () => leaveFor(call, slot, memberId, Epoch.leave))
  else slot.leave()
  return stamp({ ...body, memberEpoch: Epoch.leaveAndKeepSeat }, slot, (response) => {
    if (response.errorCode === ErrorCode.NONE) response.memberEpoch = body.memberEpoch
  })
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
  const occasion = [slot.instanceId, last?.id, group.events.joined]
  const id = known?.member?.id ?? (standby.active ? tenureIdOf(body.memberId, occasion) : body.memberId)
  return forwardJoin(call, slot, id)
}

function forwardJoin({ body, group, link }: Beat, slot: Slot, id: string): Verdict<typeof api> {
  const joining = { id, confirmed: false }
  slot.member = joining
  return stamp(body, slot, (response) => {
    slot.heard(response.errorCode, link)
    if (response.errorCode === ErrorCode.NONE && slot.member === joining) {
      slot.member = { id: response.memberId ?? id, confirmed: true }
      group.note('joined', slot)
    }
    if (response.errorCode === ErrorCode.UNRELEASED_INSTANCE_ID) {
      // Clients die of this error, though the operator or the session timeout is about to free the id.
      response.errorCode = ErrorCode.COORDINATOR_LOAD_IN_PROGRESS
      group.note('unreleased', slot)
    }
  })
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
