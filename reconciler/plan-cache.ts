import type { World } from '../seats/model/world.ts'
import type { Plan } from '../seats/plan.ts'
import { isQuiet } from '../seats/report/pace.ts'
import { isSame, isSameWorkload } from './equality.ts'
import type { Ports } from './ports.ts'

/** An entry of status may expire this much too late. */
const reusedForMs = 60_000

export interface Planned {
  world: World
  planned: Plan
}

const changesNothing = ({ world, planned: { actions, notices, status } }: Planned): boolean =>
  actions.length === 0 && notices.length === 0 && isSame(status, world.resource.status)

/** The same but for its times and offsets. */
const isSameWorld = (a: World, b: World): boolean =>
  a.kafka?.groupsByBaseId === b.kafka?.groupsByBaseId &&
  isSame(a.kafka, b.kafka) &&
  isSameWorkload(a, b) &&
  isSame(
    [a.resource, a.overlapping, a.templates, a.problem, a.webhookReady, [...a.held]],
    [b.resource, b.overlapping, b.templates, b.problem, b.webhookReady, [...b.held]],
  )

/** Nearly every reconcile finds a quiet group just as the last one did, and then needs no new plan. */
export class PlanCache {
  readonly #ports: Pick<Ports, 'plan'>
  #last?: Planned

  constructor(ports: Pick<Ports, 'plan'>) {
    this.#ports = ports
  }

  /** With a reused plan comes its world, so that the new one, which is equal, need not stay in memory. */
  plan(world: World): Planned {
    const last = this.#last
    const { now, lastObservedAt } = world
    const isRecent = last && Math.abs(now - last.world.now) < reusedForMs
    if (isRecent && isQuiet(last.planned, world) && isSameWorld(last.world, world))
      return { world: { ...last.world, now, lastObservedAt }, planned: last.planned }

    const planned = this.#ports.plan(world)
    const { status } = world.resource
    const lasts = status && isQuiet(planned, world) && changesNothing({ world, planned })
    this.#last = lasts ? { world, planned: { ...planned, status } } : undefined
    return this.#last ?? { world, planned }
  }
}
