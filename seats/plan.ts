import { holdOf, kafkaActions } from './decide/actions.ts'
import { commandsFor } from './decide/commands.ts'
import { decideCovers } from './decide/covers.ts'
import { gateActions, gatesWhileUnobserved, openGates } from './decide/gates.ts'
import { hiddenWorkOf } from './decide/rebalance.ts'
import { reinject } from './decide/reinjection.ts'
import { decideSeats } from './decide/verdicts.ts'
import { type Action, type Hold, type Order, podsLosingMembers } from './model/action.ts'
import { type Context, contextOf, isObserved, type Observed } from './model/context.ts'
import type { Notice } from './model/notice.ts'
import type { Status } from './model/status.ts'
import type { World } from './model/world.ts'
import { observe } from './observe/group.ts'
import { hasNewAttribution } from './observe/holders.ts'
import { refusalOf } from './report/diagnoses/setup.ts'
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

function planObserved(world: Observed): Plan {
  const group = observe(world)

  const covers = decideCovers(group.seats, world)
  const { commands, orders } = commandsFor(group.seats, covers, world)
  const decisions = decideSeats(group, covers, world)
  const hidden = hiddenWorkOf(group.seats, world)
  const reinjection = reinject(group, world)
  const gates = gateActions(group.seats, hidden.actions.length > 0, covers, world)
  const actions = [...kafkaActions(decisions, hidden, group, world), ...gates, ...reinjection.actions]
  const confirm = new Set([
    ...podsLosingMembers(actions),
    ...group.seats.filter(hasNewAttribution).map(({ name }) => name),
    ...gates.filter(({ reason }) => reason === 'Superseded').map(({ pod }) => pod),
  ])

  const reported = report(group, { decisions, hidden, reinjection, covers, commands }, world)
  const hold = holdOf(decisions, reported.status.group?.generation, world)
  return { actions, hold, orders, confirm: [...confirm], ...reported }
}

const planUnobserved = (world: Context): Plan => ({
  actions: gatesWhileUnobserved(world),
  confirm: [],
  ...reportUnobserved(world),
})

/** The heart of the operator. It is level-triggered: all that it remembers is in the status that it returned. */
export function plan(given: World): Plan {
  const world = contextOf(given)
  const refusal = refusalOf(world)
  if (!refusal) return isObserved(world) ? planObserved(world) : planUnobserved(world)
  const actions = openGates(world.resource.name, world.pods, () => 'NotManaged')
  return { actions, hold: { members: [] }, confirm: [], ...reportRefusal(refusal, world) }
}
