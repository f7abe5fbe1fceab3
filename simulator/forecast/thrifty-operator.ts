import type { Clock, Ports } from '../../reconciler/ports.ts'
import { parseDuration } from '../../seats/model/duration.ts'
import type { SeatRecord } from '../../seats/model/status.ts'
import type { World } from '../../seats/model/world.ts'
import type { Plan } from '../../seats/plan.ts'
import type { Change } from '../kubernetes/api.ts'
import { Operator } from '../operator.ts'
import type { Stage } from '../stage.ts'

/** After a longer gap the planner no longer trusts its own timing. */
const longestPauseMs = 14_000

/**
 * Leaves out the reconciles that would find nothing new, which are most of those in a large rollout. It may do so because,
 * unlike a real operator, it hears of every change to the group.
 */
export class ThriftyOperator extends Operator {
  /** When the real operator would reconcile next. */
  #dueAt = 0
  #paceMs = 1

  constructor(stage: Stage, namespace: string) {
    super(stage, namespace)
    stage.broker.watchers.push(({ event }) => {
      const sinceMs = stage.clock.now - this.#dueAt
      // A process joins as it starts, and the real operator hears of that from Kubernetes.
      if (event === 'member-added' || event === 'member-replaced') this.wake()
      else this.wake(sinceMs < 0 ? -sinceMs : this.#paceMs - (sinceMs % this.#paceMs))
    })
  }

  /** A restart that begins in a rollout needs nothing before the next reconcile, which dates it from the last. */
  protected override watch({ kind }: Change): void {
    if (kind === 'resources') return
    if (kind !== 'pods' || ![...this.cache.statefulSets.values()].some(({ rolling }) => rolling)) this.wake()
  }

  protected override ports(clock: Clock, leads: () => boolean, requeue: (key: string) => void): Ports {
    const ports = super.ports(clock, leads, requeue)
    const plan = (world: World): Plan => {
      const planned = ports.plan(world)
      return { ...planned, wakeInMs: this.#pauseAfter(planned, world) }
    }
    return { ...ports, plan }
  }

  /** A hold beats and ends on its own timer, so only a seat that is about to be released needs the real pace. */
  #pauseAfter({ wakeInMs, status }: Plan, { resource }: World): number {
    this.#paceMs = wakeInMs
    this.#dueAt = this.now + wakeInMs
    const rebalancing = status.group?.state === 'PreparingRebalance'
    const isUrgent = ({ state, restart }: SeatRecord): boolean =>
      state !== 'Seated' &&
      state !== 'Starting' &&
      (rebalancing || !restart || !!restart.blockedSince || state === 'Leaving')
    // A restart that began unseen must be found in time to hold it.
    const pauseMs = Math.min(longestPauseMs, parseDuration(resource.spec.hold.max) / 2)
    return status.seats.some(isUrgent) ? wakeInMs : Math.max(pauseMs, wakeInMs)
  }
}
