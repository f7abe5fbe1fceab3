import type { Action, Hold, MemberIds, ReleaseSeats } from '../model/action.ts'
import type { Observed } from '../model/context.ts'
import type { Sized } from '../model/session-timeout.ts'
import type { Group } from '../observe/group.ts'
import type { HiddenWork } from './rebalance.ts'
import type { Decision } from './verdicts.ts'

const idsOf = ({ memberId, instanceId }: MemberIds): MemberIds => ({ memberId, instanceId })

/** Raised whenever it is too short, but lowered only once, so that two operators on one group settle on the longer. */
function timeoutActions({ sessionTimeoutMs: ms, sizing }: Sized, { kafka, resource }: Observed): Action[] {
  if (resource.spec.protocol !== 'Consumer' || kafka.groupTimeoutMs === undefined) return []
  const due = kafka.groupTimeoutMs < ms || (kafka.groupTimeoutMs > ms && sizing.appliedMs !== ms)
  return due ? [{ type: 'setGroupTimeout', ms }] : []
}

/** Only while a rebalance waits for them. Removed sooner, their tasks would move to pods that lack the state. */
function predecessorActions({ dynamic }: Group, { kafka }: Observed): Action[] {
  if (kafka.state !== 'PreparingRebalance') return []
  return [...dynamic].flatMap(([{ name, wantedBy }, { predecessors }]): Action[] =>
    wantedBy?.labelled && predecessors.length > 0
      ? [{ type: 'removeDynamic', pod: name, memberIds: predecessors.map(({ memberId }) => memberId) }]
      : [],
  )
}

/** Gathers the seats' verdicts into as few requests as they allow. */
export function kafkaActions(decisions: Decision[], hidden: HiddenWork, group: Group, world: Observed): Action[] {
  if (world.resource.spec.suspend) return []
  const actions: Action[] = []
  const released: ReleaseSeats['seats'] = []
  for (const { seat, verdict } of decisions) {
    if (verdict.act === 'keep' || verdict.act === 'hold' || verdict.members.length === 0) continue
    const target = { pod: seat.name, instanceId: seat.instanceId, members: verdict.members.map(idsOf) }
    if (verdict.act === 'release') released.push({ ...target, reason: verdict.reason })
    else actions.push({ type: 'vacate', ...target })
  }
  if (released.length > 0) actions.push({ type: 'release', seats: released })
  else actions.push(...hidden.actions)
  return [...actions, ...predecessorActions(group, world), ...timeoutActions(group.timeout, world)]
}

/** A heartbeat needs the generation, so nothing is held while a probe may yet find that. */
export function holdOf(decisions: Decision[], generation: number | undefined, { kafka }: Observed): Hold {
  if (generation === undefined && kafka.generation !== 'unsupported') return { members: [] }
  const members = decisions.flatMap(({ verdict }) =>
    verdict.act === 'hold' ? verdict.members.map((member) => ({ ...idsOf(member), forMs: verdict.forMs })) : [],
  )
  return { generation, members }
}
