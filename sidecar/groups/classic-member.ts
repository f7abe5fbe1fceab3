// The requests of a classic member that has joined.

import type { ResponseOf } from '../../protocol/api.ts'
import { heartbeat, leaveGroup, offsetCommit, syncGroup, txnOffsetCommit } from '../../protocol/apis/index.ts'
import { ErrorCode } from '../../protocol/error-codes.ts'
import { type Call, intercept, type Verdict } from './interceptor.ts'
import type { Slot } from './slot.ts'
import { checkInheritance } from './subscriptions.ts'

type MemberApi = typeof heartbeat | typeof syncGroup

function stampMember<A extends MemberApi>(
  { body, group, link }: Call<MemberApi>,
  onResponse: (slot: Slot, response: ResponseOf<A>) => void,
): Verdict<MemberApi> {
  const slot = group.slotOfClassicMember(body.memberId)
  if (!slot) return { forward: { ...body, groupInstanceId: null } }
  slot.bind(link)
  return {
    atLeast: 3,
    forward: { ...body, groupInstanceId: slot.instanceId },
    onResponse(response) {
      slot.heard(response.errorCode, link)
      if (isFromCoordinator(response.errorCode)) slot.interrupted = false
      onResponse(slot, response as ResponseOf<A>)
    },
  }
}

const isFromCoordinator = (errorCode: number): boolean =>
  errorCode === ErrorCode.NONE || errorCode === ErrorCode.REBALANCE_IN_PROGRESS

export const classicHeartbeat = intercept<MemberApi>(heartbeat, (call) => stampMember(call, () => {}))

export const classicSync = intercept<MemberApi>(syncGroup, (call) =>
  stampMember<typeof syncGroup>(call, (slot, response) => checkInheritance(call, slot, call.body.memberId, response)),
)

export const commit = intercept(offsetCommit, ({ body, group }) => {
  const groupInstanceId = group.slotOfClassicMember(body.memberId)?.instanceId ?? null
  // No version has both a retention time and an instance id. The check before a rejoin still guards the seat.
  const raise = groupInstanceId !== null && body.retentionTimeMs === -1n
  return { forward: { ...body, groupInstanceId }, atLeast: raise ? 7 : 0 }
})

/** Versions before 3 name no member, so there is nothing to raise. */
export const transactionalCommit = intercept(txnOffsetCommit, ({ body, group }) => ({
  forward: { ...body, groupInstanceId: group.slotOfClassicMember(body.memberId)?.instanceId ?? null },
}))

export const classicLeave = intercept(leaveGroup, ({ body, version, group, link }) => {
  const [leaver, ...others] = version < 3 ? [{ memberId: body.memberId, groupInstanceId: null }] : body.members
  // An admin client removes members by instance id or several at once, and means it.
  const slot = leaver && others.length === 0 ? group.slotOfClassicMember(leaver.memberId) : undefined
  if (!leaver || !slot) return undefined
  const members = [{ memberId: leaver.memberId, groupInstanceId: slot.instanceId }]
  group.holdLeave(slot, link, () => link.ask(leaveGroup, 3, { groupId: group.id, members }))
  return { answer: { members: [{ memberId: leaver.memberId, groupInstanceId: leaver.groupInstanceId }] } }
})
