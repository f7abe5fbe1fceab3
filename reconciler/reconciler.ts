import type { Action } from '../seats/model/action.ts'
import type { World } from '../seats/model/world.ts'
import type { Plan } from '../seats/plan.ts'
import { afterActions, followUpMs, type Outcome } from '../seats/report/outcome.ts'
import { Dispatcher } from './dispatcher.ts'
import { isSameWorkload } from './equality.ts'
import { EventRecorder } from './events.ts'
import { GroupObserver } from './group-observer.ts'
import { Holds } from './holds.ts'
import { OffsetWatcher } from './offset-watcher.ts'
import { Performer } from './performer.ts'
import { PlanCache } from './plan-cache.ts'
import type { Ports, StoredResource } from './ports.ts'
import { StatusWriter } from './status-writer.ts'

/** How soon an action that got no answer is planned again. */
const retryMs = 500

/** Keeps the seats of one ConsumerGroup, one reconcile at a time. */
export class Reconciler {
  readonly uid: string
  readonly dispatcher: Dispatcher
  readonly #ports: Ports
  readonly #group: GroupObserver
  readonly #holds: Holds
  readonly #offsets: OffsetWatcher
  readonly #plans: PlanCache
  readonly #performer: Performer
  readonly #status: StatusWriter
  readonly #events: EventRecorder

  constructor(key: string, resource: StoredResource, ports: Ports) {
    this.uid = resource.uid
    this.#ports = ports
    this.dispatcher = new Dispatcher(ports)
    this.#group = new GroupObserver(key, ports)
    this.#holds = new Holds(key, ports)
    this.#offsets = new OffsetWatcher(ports.clock)
    this.#plans = new PlanCache(ports)
    this.#performer = new Performer(key, ports)
    this.#status = new StatusWriter(key, resource, ports)
    this.#events = new EventRecorder(ports)
  }

  /** Returns in how many milliseconds to reconcile again. */
  async reconcile(stored: StoredResource): Promise<number> {
    const { observe, clock, clusterName } = this.#ports
    let resource: StoredResource = { ...stored, status: this.#status.latest }
    this.#holds.reconcileBegan()

    // Observe the group first, so that the pods are the fresher of the two.
    const lastObservedAt = this.#group.observedAt
    const { kafka, problem, client } = await this.#group.observe(resource)
    if (kafka && client) this.#offsets.refresh(resource.spec.groupId, kafka, client)
    const workload = await observe.workload(resource)
    const recovered = this.#performer.recoverLostAnswers(resource.status, kafka)
    if (recovered) resource = this.#record(resource, recovered, recovered.done)
    const observed: World = {
      now: clock.now(),
      lastObservedAt,
      unchangedForMs: this.#status.unchangedForMs,
      clusterName,
      resource,
      overlapping: observe.overlapping(resource),
      kafka,
      problem: problem ?? this.#performer.problem ?? this.#holds.problem,
      progress: this.#offsets.progress,
      held: this.#holds.accepted(),
      webhookReady: observe.webhookReady(),
      ...workload,
    }

    // Plan. A hold removes nobody, so it starts without waiting for a confirmation.
    const { world, planned: draft } = this.#plans.plan(observed)
    if (client) this.#holds.follow(draft, world, client)
    const planned = await this.#confirm(draft, world)

    // Perform. What failed is left out of the status, so the next reconcile plans it again.
    if (!this.#ports.leads()) return planned.wakeInMs
    const { done, error } = await this.#performer.perform(planned.actions, world, client)

    // Store, and only then command.
    if (!this.#ports.leads()) return planned.wakeInMs
    this.#record(resource, afterActions(planned, done, clock.now()), done)
    await this.#status.write(stored)
    if (this.#status.hasStoredCommands) this.dispatcher.send(planned.orders ?? [])

    if (error) throw error
    if (client) this.#holds.reconcileSucceeded()
    const unanswered = this.#performer.problem?.reason === 'BrokerUnreachable'
    return followUpMs(done) ?? (unanswered ? Math.min(retryMs, planned.wakeInMs) : planned.wakeInMs)
  }

  stop(): void {
    this.#holds.stop()
  }

  /** Returns the resource with its new status. */
  #record(resource: StoredResource, outcome: Outcome, done: Action[]): StoredResource {
    const status = this.#status.update(outcome.status, followUpMs(done) !== undefined)
    this.#ports.store.record(resource, { status, notices: outcome.notices, lag: this.#offsets.records }, done)
    this.#events.record(resource, outcome.notices)
    return { ...resource, status }
  }

  /** The cache may be stale, so the plan is made again from what the API server says of the pods that it rests on. */
  async #confirm(planned: Plan, world: World, confirmed = new Set<string>()): Promise<Plan> {
    const { confirm, plan, clock } = this.#ports
    const doubted = planned.confirm.filter((pod) => !confirmed.has(pod))
    if (doubted.length === 0) return planned
    const workload = await confirm.pods(world.resource, world, doubted)
    if (isSameWorkload(workload, world)) return planned
    const fresh = { ...world, ...workload, now: clock.now() }
    return this.#confirm(plan(fresh), fresh, new Set([...confirmed, ...doubted]))
  }
}
