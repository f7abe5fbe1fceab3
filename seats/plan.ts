import { holdOf, kafkaActions } from './decide/actions.ts'
import { commandsFor } from './decide/commands.ts'
import { decideCovers } from './decide/covers.ts'
import { gateActions, gatesWhileUnobserved, openGates } from './decide/gates.ts'
import { hiddenWorkOf } from './decide/rebalance.ts'
import { reinject } from './decide/reinjection.ts'
import { type Answer, forgetRestarts, openRequestOf, refuse, releaseOnRequest } from './decide/requests.ts'
import { decideSeats } from './decide/verdicts.ts'
import { type Action, type Hold, type Order, podsLosingMembers } from './model/action.ts'
import { type Context, contextOf, isObserved, type Observed } from './model/context.ts'
import type { Notice } from './model/notice.ts'
import type { Request } from './model/request.ts'
import type { Status } from './model/status.ts'
import type { World } from './model/world.ts'
import { observe } from './observe/group.ts'
import { hasNewAttribution } from './observe/holders.ts'
import { refusalOf } from './report/diagnoses/setup.ts'
import { answerNotices } from './report/events.ts'
import { report, reportRefusal, reportUnobserved } from './report/status.ts'

export interface Plan {
  actions: Action[]
  /** Missing while the group cannot be observed, which leaves the last hold as it is. */
  hold?: Hold
  /** With none, a sidecar that waits hears nothing and soon takes its own seat. */
  orders?: Order[]
  /** The plan stands only if these pods and their StatefulSets were read from the API server after the group. */
  confirm: string[]
  /** As if no action were carried out. `afterActions` records those that are. */
  status: Status
  notices: Notice[]
  /** When to reconcile again even if Kubernetes reports no change. Kafka reports none. */
  wakeInMs: number
}

type ReleaseRequest = Extract<Request, { action: 'Release' }>

function answered(planned: Plan, request: Answer | undefined): Plan {
  if (!request) return planned
  return {
    ...planned,
    status: { ...planned.status, request },
    notices: [...planned.notices, ...answerNotices(request)],
  }
}

function planObserved(world: Observed, request?: ReleaseRequest): Plan {
  const group = observe(world)

  const covers = decideCovers(group.seats, world)
  const { commands, orders } = commandsFor(group.seats, covers, world)
  const verdicts = decideSeats(group, covers, world)
  const [decisions, answer] = request ? releaseOnRequest(request, verdicts, world) : [verdicts]
  const hidden = hiddenWorkOf(group.seats, world)
  const reinjection = reinject(group, world)
  const gates = gateActions(group.seats, hidden.actions.length > 0, covers, world)
  const actions = [...kafkaActions(decisions, hidden, group, world), ...gates, ...reinjection.actions]
  const confirm = new Set([
    ...podsLosingMembers(actions),
    ...group.seats.filter(hasNewAttribution).map(({ name }) => name),
    ...[...group.dynamic].flatMap(([{ name }, { isNew }]) => (isNew ? name : [])),
    ...gates.filter(({ reason }) => reason === 'Superseded').map(({ pod }) => pod),
  ])

  const reported = report(group, { decisions, hidden, reinjection, covers, commands }, world)
  const hold = holdOf(decisions, reported.status.group?.generation, world)
  return answered({ actions, hold, orders, confirm: [...confirm], ...reported }, answer)
}

const planUnobserved = (world: Context): Plan => ({
  actions: gatesWhileUnobserved(world),
  confirm: [],
  ...reportUnobserved(world),
})

function planSeats(world: Context, request?: ReleaseRequest): Plan {
  const refusal = refusalOf(world)
  if (!refusal && isObserved(world)) return planObserved(world, request)
  const answer = request && refuse(request, 'the operator cannot act on the group just now. See seatkeeper status.')
  if (!refusal) return answered(planUnobserved(world), answer)
  const actions = openGates(world.resource.name, world.pods, () => 'NotManaged')
  return answered({ actions, hold: { members: [] }, confirm: [], ...reportRefusal(refusal, world) }, answer)
}

/** The heart of the operator. It is level-triggered: all that it decides by is in the world and the last status. */
export function plan(given: World): Plan {
  const world = contextOf(given)
  const request = openRequestOf(world)
  if (request?.action !== 'ForgetRestarts') return planSeats(world, request)
  const [forgetful, answer] = forgetRestarts(request, world)
  return answered(planSeats(forgetful), answer)
}
