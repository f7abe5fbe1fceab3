import { idleTimer } from '../coordinator/timers.ts'
import { injectionFor } from '../seats/admission/injection.ts'
import { type Action, podsLosingMembers } from '../seats/model/action.ts'
import type { Notice } from '../seats/model/notice.ts'
import type { Resource } from '../seats/model/resource.ts'
import type { Status } from '../seats/model/status.ts'
import type { Observation, World } from '../seats/model/world.ts'
import { type Plan, plan } from '../seats/plan.ts'
import { afterActions, followUpMs } from '../seats/report/outcome.ts'
import type { Change, Objects } from './kubernetes/api.ts'
import { perform } from './perform.ts'
import type { Stage } from './stage.ts'

const clusterName = 'cluster'

/**
 * The operator's loop around the real planner: describe the group, read the cache, plan, confirm a removal with the API
 * server, act, and store the status. The protected methods are where it meets the world, and where a test adds faults.
 */
export class Operator {
  resource: Resource
  protected readonly stage: Stage
  protected cache: Objects
  protected previousLookAt?: number
  /** The next step of the look under way, or the next look. */
  protected readonly timer = idleTimer()
  #looking = false
  #stale = false

  constructor(stage: Stage, resource: Resource) {
    this.stage = stage
    this.resource = resource
    this.cache = stage.api
    stage.admit = (place) =>
      this.webhookReady && this.resource.spec.statefulSets.includes(place.statefulSet)
        ? injectionFor([this.resource], place, { cluster: clusterName, now: this.now })
        : undefined
    stage.api.watchers.push((kind, change) => this.hear(kind, change))
  }

  /** Asks for a look, at the latest after the given time. */
  wake(inMs = this.latencyMs()): void {
    if (this.#looking) this.#stale = true
    else if (this.timer.index < 0 || this.timer.due > this.stage.clock.now + inMs) this.#then(inMs, this.#look)
  }

  /** Drops the look under way, and all that the process remembers. */
  protected stop(): void {
    this.stage.clock.cancel(this.timer)
    this.#looking = false
    this.previousLookAt = undefined
  }

  protected hear(_kind: keyof Objects, _change: Change): void {
    this.wake()
  }

  protected get now(): number {
    return this.stage.clock.now
  }

  protected get webhookReady(): boolean {
    return true
  }

  protected latencyMs(): number {
    return 5
  }

  protected observe(): Observation | undefined {
    return this.stage.broker.observe()
  }

  protected plan(world: World): Plan {
    return plan(world)
  }

  protected store(status: Status, _notices: Notice[]): void {
    this.resource = { ...this.resource, status }
  }

  protected pauseAfter({ wakeInMs }: Plan): number {
    return wakeInMs
  }

  /** Returns as much of the action as took effect. */
  protected carryOut(action: Action): Action | undefined {
    return perform(action, this.stage)
  }

  #then(ms: number, step: () => void): void {
    this.stage.clock.after(ms, step, this.timer)
  }

  readonly #look = (): void => {
    this.#looking = true
    this.#stale = false
    const kafka = this.observe()
    this.#then(this.latencyMs(), () => {
      const planned = this.#decide(kafka)
      this.#then(this.latencyMs(), () => this.#act(planned))
    })
  }

  #decide(kafka: Observation | undefined): Plan {
    const { api } = this.stage
    const world: World = {
      now: this.now,
      previousLookAt: this.previousLookAt,
      clusterName,
      resource: this.resource,
      rivals: [],
      statefulSets: [...this.cache.statefulSets.values()],
      deployments: [],
      pods: [...this.cache.pods.values()],
      unreachableNodes: [...api.unreachableNodes],
      reports: new Map(),
      held: new Set(),
      kafka,
      problem: kafka ? undefined : { reason: 'BrokerUnreachable', message: 'No broker answered.' },
      webhookReady: this.webhookReady,
    }
    if (kafka) this.previousLookAt = world.now
    for (const confirmed = new Set<string>(); ; ) {
      const planned = this.plan(world)
      const doubted = podsLosingMembers(planned.actions).filter((pod) => !confirmed.has(pod))
      if (doubted.length === 0 || this.cache === api) return planned
      const others = world.pods.filter(({ name }) => !doubted.includes(name))
      world.pods = [...others, ...doubted.flatMap((name) => api.pods.get(name) ?? [])]
      world.statefulSets = [...api.statefulSets.values()]
      for (const pod of doubted) confirmed.add(pod)
    }
  }

  #act(planned: Plan): void {
    const done = planned.actions.flatMap((action) => this.carryOut(action) ?? [])
    const { status, notices } = afterActions(planned, done, this.now)
    this.store(status, notices)
    this.#looking = false
    this.wake(this.#stale ? this.latencyMs() : (followUpMs(done) ?? this.pauseAfter(planned)))
  }
}
