import { type Action, type Hold, podsLosingMembers } from './model/action.ts'
import { conflictOf } from './model/claims.ts'
import { formatDuration } from './model/duration.ts'
import type { Notice } from './model/notice.ts'
import type { Status } from './model/status.ts'
import type { World } from './model/world.ts'
import { namedSets } from './observe/roster.ts'
import { blindOutline, idleOutline, type Outline, observedOutline } from './outline.ts'
import { conditionsOf } from './report/conditions.ts'
import { dated, type Finding } from './report/diagnoses/finding.ts'
import { problemFindings, protocolFindings, sidecarFindings, workloadFindings } from './report/diagnoses/setup.ts'

export interface Plan {
  actions: Action[]
  /** Missing while the group cannot be observed, which leaves the last hold as it is. */
  hold?: Hold
  /** The plan stands only if these pods and their StatefulSets were read from the API server after the group. */
  confirm: string[]
  /** As if no action were carried out. `afterActions` records those that are. */
  status: Status
  notices: Notice[]
  /** When to look again even if Kubernetes reports no change. Kafka reports none. */
  wakeInMs: number
}

/** More would not fit in one status. */
export const mostSeats = 2000

function refusalOf(world: World): Finding | undefined {
  const conflict = conflictOf(world.resource, world.rivals)
  if (conflict) return { reason: 'Conflict', severity: 'Stalled', message: conflict }
  if (namedSets(world).reduce((sum, { replicas }) => sum + replicas, 0) <= mostSeats) return undefined
  const message = `One ConsumerGroup manages at most ${mostSeats} pods. Scale down, or split the group.`
  return { reason: 'TooManyPods', severity: 'Stalled', message }
}

function outlineOf(world: World): Outline {
  const refusal = refusalOf(world)
  if (refusal) return idleOutline(refusal, world)
  const { kafka } = world
  return kafka && kafka.protocol !== 'Other' ? observedOutline({ ...world, kafka }) : blindOutline(world)
}

function statusNotices(before: Status | undefined, after: Status): Notice[] {
  const lacks = (status: Status | undefined, wanted: string): boolean =>
    !status?.diagnoses.some(({ reason }) => reason === wanted)
  const notices: Notice[] = [
    ...after.diagnoses
      .filter(({ reason }) => lacks(before, reason))
      .map(({ reason, message }) => ({ reason, message, warning: true })),
    ...(before?.diagnoses ?? [])
      .filter(({ reason }) => lacks(after, reason))
      .map(({ reason }) => ({ reason: 'Cleared', message: `${reason} no longer holds.` })),
  ]
  if (before && before.sessionTimeoutMs !== after.sessionTimeoutMs) {
    const [from, to] = [before, after].map(({ sessionTimeoutMs }) => formatDuration(sessionTimeoutMs))
    notices.push({ reason: 'TimeoutSized', message: `The desired session timeout went from ${from} to ${to}.` })
  }
  return notices
}

/** The heart of the operator. It is level-triggered: all that it remembers is in the status that it returned. */
export function plan(world: World): Plan {
  const { draft, findings, progress, actions, notices, wakeInMs } = outlineOf(world)
  const all = [
    ...protocolFindings(world),
    ...workloadFindings(world),
    ...problemFindings(world),
    ...sidecarFindings(world),
    ...findings,
  ]
  const before = world.resource.status
  const diagnoses = dated(all, before?.diagnoses, world.now)
  const status = Object.assign(draft, { diagnoses, conditions: conditionsOf(diagnoses, progress, draft.seated, world) })
  const { generation = 0, members = [] } = actions.find((action) => action.type === 'hold') ?? {}
  const hold = world.kafka && { generation, members: members.map((member) => ({ ...member, forMs: 2000 })) }
  const confirm = podsLosingMembers(actions)
  return { actions, hold, confirm, status, notices: [...notices, ...statusNotices(before, status)], wakeInMs }
}
