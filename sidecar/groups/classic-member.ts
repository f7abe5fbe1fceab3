// The requests of a classic member that has joined.

import type { ResponseOf } from '../../protocol/api.ts'
import {
  type heartbeat,
  type joinGroup,
  leaveGroup,
  type offsetCommit,
  type syncGroup,
  type txnOffsetCommit,
} from '../../protocol/apis/index.ts'
import { ErrorCode } from '../../protocol/error-codes.ts'
import { parkedId } from '../spares/parking.ts'
import { type Group, instanceIdIn } from './group.ts'
import type { Call, Rule, Verdict } from './interceptor.ts'
import { classicOccupants } from './occupants.ts'
import type { Slot } from './slot.ts'
import { checkInheritance } from './subscriptions.ts'

type MemberApi = typeof heartbeat | typeof syncGroup

function stampMember<A extends MemberApi>(
  { body, group, link }: Call<A>,
  onResponse: (slot: Slot, response: ResponseOf<A>) => void,
): Verdict<A> {
  const slot = group.slotOfClassicMember(body.memberId)
  if (!slot) return { forward: { ...body, groupInstanceId: null } }
  if (body.generationId > 0) slot.session.generation = body.generationId
  slot.bind(link)
  return {
    atLeast: 3,
    forward: { ...body, groupInstanceId: slot.instanceId },
    onResponse(response) {
      slot.heard(response.errorCode, link)
      if (isFromCoordinator(response.errorCode)) slot.interrupted = false
      onResponse(slot, response)
    },
  }
}

/** After a restart the sidecar knows its members by their ids. Where those show no slot, as on Event Hubs, it asks. */
export const adopting =
  <A extends typeof heartbeat | typeof joinGroup>(rule: Rule<A>): Rule<A> =>
  async (call) => {
    const { group, link } = call
    const { memberId } = call.body
    const isPlaced = ['', parkedId].includes(memberId) || group.slotOfMember(memberId) || instanceIdIn(memberId)
    if (!isPlaced && group.seat !== null) {
      const occupants = await classicOccupants(link, group.id, group.seat)
      group.adopt(occupants.find((occupant) => occupant.memberId === memberId)?.slot, memberId)
    }
    return rule(call)
  }

const isFromCoordinator = (errorCode: number): boolean =>
  errorCode === ErrorCode.NONE || errorCode === ErrorCode.REBALANCE_IN_PROGRESS

export const classicHeartbeat = (call: Call<typeof heartbeat>): Verdict<typeof heartbeat> => stampMember(call, () => {})

export const classicSync = (call: Call<typeof syncGroup>): Verdict<typeof syncGroup> =>
  stampMember(call, (slot, response) => checkInheritance(call, slot, call.body.memberId, response))

/** Under either protocol, the member as the broker knows it. */
function identityOf(memberId: string, group: Group): { memberId: string; groupInstanceId: string | null } {
  const slot = group.slotOfClassicMember(memberId)
  return { memberId: slot?.member?.id ?? memberId, groupInstanceId: slot?.instanceId ?? null }
}

export const commit: Rule<typeof offsetCommit> = ({ body, group }) => {
  const identity = identityOf(body.memberId, group)
  // No version has both a retention time and an instance id. The check before a rejoin still guards the seat.
  const raise = identity.groupInstanceId !== null && body.retentionTimeMs === -1n
  const slot = group.slotOfMember(body.memberId)
  return {
    forward: { ...body, ...identity },
    atLeast: raise ? 7 : 0,
    onResponse: ({ topics }) => slot?.overheard(topics[0]?.partitions[0]?.errorCode ?? ErrorCode.NONE),
  }
}

/** Versions before 3 name no member, so there is nothing to raise. */
export const transactionalCommit: Rule<typeof txnOffsetCommit> = ({ body, group }) => ({
  forward: { ...body, ...identityOf(body.memberId, group) },
})

export const classicLeave: Rule<typeof leaveGroup> = ({ body, version, group, standby, link }) => {
  const [leaver, ...others] = version < 3 ? [{ memberId: body.memberId, groupInstanceId: null }] : body.members
  // An admin client removes members by instance id or several at once, and means it.
  const slot = leaver && others.length === 0 ? group.slotOfClassicMember(leaver.memberId) : undefined
  if (!leaver || !(slot || leaver.memberId === parkedId)) return undefined
  if (!slot || group.former.has(slot)) standby.dismiss(link, slot)
  else {
    const members = [{ memberId: leaver.memberId, groupInstanceId: slot.instanceId }]
    group.holdLeave(slot, link, () => link.ask(leaveGroup, 3, { groupId: group.id, members }))
  }
  return { answer: { members: [{ memberId: leaver.memberId, groupInstanceId: leaver.groupInstanceId }] } }
}
