// Most clients die of being fenced. With spares that is no fault of theirs, so they hear that their member is gone.
import type { Api, ResponseOf } from '../../protocol/api.ts'
import type { offsetCommit, txnOffsetCommit } from '../../protocol/apis/index.ts'
import { ErrorCode } from '../../protocol/error-codes.ts'
import type { Call, Rule, Verdict } from '../groups/interceptor.ts'
import type { Slot } from '../groups/slot.ts'
import type { Standby } from './standby.ts'

interface Outcome {
  errorCode?: number
}

function shield(outcomes: Outcome[], standby: Standby, slot: Slot | undefined): void {
  const fenced = standby.active ? outcomes.filter(({ errorCode }) => errorCode === ErrorCode.FENCED_INSTANCE_ID) : []
  for (const outcome of fenced) outcome.errorCode = ErrorCode.UNKNOWN_MEMBER_ID
  if (fenced.length > 0) standby.fenced(slot)
}

function andThen<A extends Api>(verdict: Verdict<A>, see: (response: ResponseOf<A>) => void): Verdict<A> {
  if (!verdict || 'answer' in verdict) return verdict
  return {
    ...verdict,
    onResponse(response) {
      verdict.onResponse?.(response)
      see(response)
    },
  }
}

/** For the verdict on a member's request, whose response has one error code. `see` then gets that and the slot. */
export function shielded<A extends Api>(
  { group, standby, link }: Call<A>,
  verdict: Verdict<A>,
  see?: (response: ResponseOf<A>, slot: Slot) => void,
): Verdict<A> {
  const slot = group.slotAt(link)
  if (verdict && 'answer' in verdict) shield([verdict.answer as Outcome], standby, slot)
  return andThen(verdict, (response) => {
    shield([response as Outcome], standby, slot)
    if (slot) see?.(response, slot)
  })
}

export function shieldedCommit<A extends typeof offsetCommit | typeof txnOffsetCommit>(rule: Rule<A>): Rule<A> {
  return async (call) => {
    const slot = call.group.slotOfMember(call.body.memberId)
    return andThen(await rule(call), ({ topics }: { topics: { partitions: Outcome[] }[] }) =>
      shield(
        topics.flatMap(({ partitions }) => partitions),
        call.standby,
        slot,
      ),
    )
  }
}
