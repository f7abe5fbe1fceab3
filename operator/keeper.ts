import type { Logger } from 'pino'
import { KafkaFailure } from '../kafka/cluster-api.ts'
import type { Api } from '../kubernetes/api.ts'
import { type Action, podsLosingMembers } from '../seats/model/action.ts'
import type { Notice } from '../seats/model/notice.ts'
import type { Resource } from '../seats/model/resource.ts'
import type { Status } from '../seats/model/status.ts'
import type { Problem, World } from '../seats/model/world.ts'
import { type Plan, plan } from '../seats/plan.ts'
import { afterActions, followUpMs } from '../seats/report/outcome.ts'
import { type Link, type Links, type Look, problemOf } from './kafka-link.ts'
import type { Cache } from './kubernetes/cache.ts'
import type { Term } from './kubernetes/election.ts'
import type { Connections } from './kubernetes/secrets.ts'
import type { Workloads } from './kubernetes/workloads.ts'
import { writeEvent, writeStatus } from './kubernetes/writes.ts'
import type { Metrics } from './metrics.ts'
import { perform } from './perform.ts'
import { ownTurn } from './turns.ts'

export interface Surroundings {
  api: Api
  cache: Cache
  workloads: Workloads
  connections: Connections
  links: Links
  metrics: Metrics
  log: Logger
  term: Term
  clusterName: string
  webhookReady: () => boolean
}

/** Beyond this many in one pass, notices are only logged. */
const mostEvents = 25

/** Keeps the seats of one ConsumerGroup: observes, plans, acts and reports, one pass at a time. */
export class Keeper {
  readonly uid: string
  /** Ahead of the stored status while a write fails. */
  status?: Status
  readonly #around: Surroundings
  readonly #log: Logger
  #written = ''
  #previousLookAt?: number
  /** Why the last look, or else one of the last actions, failed. */
  #outage?: { problem: Problem; link?: Link; retrying?: boolean }
  #refusal?: Problem

  constructor(resource: Resource, around: Surroundings) {
    this.uid = resource.uid
    this.status = resource.status
    this.#around = around
    this.#log = around.log.child({
      namespace: resource.namespace,
      consumerGroup: resource.name,
      groupId: resource.spec.groupId,
    })
  }

  /** Returns in how many milliseconds to pass again. */
  async pass(stored: Resource): Promise<number> {
    const resource = { ...stored, status: this.status }
    const { link, look } = await this.#look(resource)
    const lookedAt = Date.now()
    await ownTurn()
    const { actions, wakeInMs, ...planned } = await this.#plan(resource, look)
    if (!this.#around.term.holds()) return wakeInMs
    const results = await Promise.allSettled(
      actions.map((action) => perform(action, resource, this.#around.api, link?.cluster)),
    )

    const done = results.flatMap((result) => (result.status === 'fulfilled' && result.value) || [])
    const { status, notices } = afterActions(planned, done, Date.now())
    const errors = results.flatMap((result) => (result.status === 'rejected' ? [result.reason] : []))
    this.#refusal = errors.filter((error) => error instanceof KafkaFailure).map(problemOf)[0]
    if (look.kafka) this.#previousLookAt = lookedAt
    await this.#report(resource, status, notices, done)
    const unexpected = errors.find((error) => !(error instanceof KafkaFailure))
    if (unexpected) throw unexpected
    return followUpMs(done) ?? wakeInMs
  }

  async #look(resource: Resource): Promise<{ link?: Link; look: Look }> {
    const connection = await this.#around.connections.of(resource, this.#outage !== undefined)
    if ('reason' in connection) return { look: { problem: connection } }
    if (!this.#around.term.holds()) return { look: {} }
    const link = this.#around.links.to(connection)
    if (this.#outage?.link === link) return { look: this.#duringOutage(this.#outage, link, resource) }
    const look = await link.look(resource).catch((error): Look => ({ problem: problemOf(error) }))
    this.#outage = look.kafka || !look.problem ? undefined : { problem: look.problem, link }
    return { link, look }
  }

  /** A look at a dead broker takes many seconds. It is repeated on the side, so that no pod's gate waits for it. */
  #duringOutage(outage: { problem: Problem; retrying?: boolean }, link: Link, resource: Resource): Look {
    if (!outage.retrying) {
      outage.retrying = true
      link.look(resource).then(
        () => {
          if (this.#outage === outage) this.#outage = undefined
        },
        (error) =>
          Object.assign(outage, { retrying: false }, error instanceof KafkaFailure && { problem: problemOf(error) }),
      )
    }
    return { problem: outage.problem }
  }

  /** The cache may be stale, so a plan that would take a member away is made again from what the API server says. */
  async #plan(resource: Resource, { kafka, problem = this.#refusal }: Look): Promise<Plan> {
    const { cache, workloads, clusterName, webhookReady } = this.#around
    const known = {
      resource,
      kafka,
      problem,
      clusterName,
      rivals: cache.rivalsOf(resource),
      previousLookAt: this.#previousLookAt,
      webhookReady: webhookReady(),
      held: new Set<string>(),
    }
    const confirmed = new Set<string>()
    for (let workload = await workloads.read(resource); ; ) {
      const world: World = { ...known, ...workload, now: Date.now() }
      const planned = plan(world)
      const doubted = podsLosingMembers(planned.actions).filter((pod) => !confirmed.has(pod))
      if (doubted.length === 0) return planned
      workload = await workloads.confirm(resource.namespace, workload, doubted)
      for (const pod of doubted) confirmed.add(pod)
    }
  }

  async #report(resource: Resource, status: Status, notices: Notice[], done: Action[]): Promise<void> {
    const { api, metrics, term } = this.#around
    if (!term.holds()) return
    metrics.count(resource, status, done)
    this.status = status
    for (const { message, warning, ...fields } of notices) this.#log[warning ? 'warn' : 'info'](fields, message)
    for (const notice of notices.slice(0, mostEvents))
      writeEvent(api, resource, notice).catch((error) =>
        this.#log.warn({ err: error }, 'An Event could not be written'),
      )
    const text = JSON.stringify(status)
    if (text !== this.#written && (await writeStatus(api, resource, status))) this.#written = text
  }
}
