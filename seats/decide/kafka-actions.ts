import type { Action, MemberIds, ReleaseSeats } from '../model/action.ts'
import type { Observed } from '../model/world.ts'
import type { Draft } from '../report/diagnoses/group.ts'
import type { Reviewed } from '../report/diagnoses/members.ts'
import { needsRebalance } from './unowned.ts'
import type { Verdict } from './verdict.ts'

export type Judged = Reviewed & { verdict: Verdict }

const idsOf = (members: MemberIds[]): MemberIds[] =>
  members.map(({ memberId, instanceId }) => ({ memberId, instanceId }))

/** Raised whenever it is too short, but lowered only once, so that two operators on one group settle on the longer. */
function timeoutActions({ sessionTimeoutMs: ms, sizing }: Draft, { kafka, resource }: Observed): Action[] {
  if (resource.spec.protocol !== 'Consumer' || kafka.groupTimeoutMs === undefined) return []
  const due = kafka.groupTimeoutMs < ms || (kafka.groupTimeoutMs > ms && sizing.appliedMs !== ms)
  return due ? [{ type: 'setGroupTimeout', ms }] : []
}

/** Gathers the seats' verdicts into as few requests as they allow. */
export function kafkaActions(seats: Judged[], draft: Draft, world: Observed): Action[] {
  if (world.resource.spec.suspend) return []
  const actions: Action[] = []
  const held: MemberIds[] = []
  const released: ReleaseSeats['seats'] = []
  for (const { name: pod, instanceId, verdict } of seats) {
    if (verdict.act === 'keep') continue
    const members = idsOf(verdict.members)
    if (verdict.act === 'release') released.push({ pod, instanceId, members, reason: verdict.reason })
    else if (verdict.act === 'vacate') actions.push({ type: 'vacate', pod, instanceId, members })
    else held.push(...members)
  }
  const generation = draft.group?.generation
  if (held.length > 0 && generation !== undefined) actions.push({ type: 'hold', generation, members: held })
  if (released.length > 0) actions.push({ type: 'release', seats: released })
  else if (needsRebalance(draft.unowned, world.now)) actions.push({ type: 'rebalance' })
  return [...actions, ...timeoutActions(draft, world)]
}
