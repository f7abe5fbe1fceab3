import { isDeepStrictEqual } from 'node:util'
import { KafkaFailure } from '../../kafka/cluster-api.ts'
import { Mirror } from '../../reconciler/mirror.ts'
import { groupClientOf } from '../../simulator/group/admin.ts'
import { noObjects } from '../../simulator/kubernetes/api.ts'
import { Operator } from '../../simulator/operator.ts'
import { describeReport } from './trace.ts'

class ApiFailure extends Error {}

// Errors are made once, since a stack trace costs more than a pass.
const kafkaFailure = new KafkaFailure('BrokerUnreachable', 'No broker answered.')
const apiFailure = new ApiFailure('The API server did not answer.')
const kinds = ['pods', 'statefulSets', 'resources']

/** The simulator's operator with all that goes wrong for a real one, and with a witness to what it does. */
export class TroubledOperator extends Operator {
  kafkaDown = false
  /** The share of calls that fail, half of them after they have had their effect. */
  failureRate = 0
  skewMs = 0
  /** The most that a call takes, and that a watch event is late. */
  slowestCallMs = 10
  watchLagMs = 10
  /** What every call to the API server takes on top. */
  apiDelayMs = 0
  /** A watch that has gone silent loses its events, until the next list. */
  deaf = false
  /** When the last answer or watch event that is on its way arrives, at the latest. */
  lateUntil = 0
  /** The present term's ports and its client for Kafka, in which a test may replace a function. */
  term
  client
  readonly apiFailure = apiFailure
  #watches
  #history

  constructor(history, namespace) {
    super(history.stage, namespace)
    this.#history = history
    this.cache = noObjects()
    this.relist()
  }

  /** Starts every watch afresh. What the old ones had yet to deliver is lost. */
  relist() {
    const { objects, version } = this.stage.api
    this.deaf = false
    this.#watches = {}
    for (const kind of kinds) {
      this.cache[kind].clear()
      const mirror = new Mirror((name, object) => this.#cached(kind, name, object))
      this.#watches[kind] = { mirror, deliveredAt: 0 }
      mirror.listed(objects[kind], version)
    }
  }

  start() {
    this.stop()
    this.relist()
    this.#history.witness.freeingUntraceable()
    if (!this.#history.status) this.#history.witness.statusLost()
    super.start()
    for (const pod of this.cache.pods.values()) for (const gate of pod.shutGates) this.requeue(gate)
    this.#history.channel.reset(10_000)
  }

  hear(pod, report) {
    if (!isDeepStrictEqual(report, this.reports.get(pod.uid)))
      this.#history.log(() => `report ${pod.name} ${describeReport(report)}`)
    super.hear(pod, report)
  }

  watch({ kind, name, object, version }) {
    if (this.deaf) return
    const { clock } = this.stage
    const watch = this.#watches[kind]
    watch.deliveredAt = Math.max(watch.deliveredAt, clock.now + this.#history.dice.between(0, this.watchLagMs))
    this.lateUntil = Math.max(this.lateUntil, watch.deliveredAt)
    clock.after(watch.deliveredAt - clock.now, () => {
      if (this.#watches[kind] === watch) watch.mirror.watched(name, object, version)
    })
  }

  #cached(kind, name, object) {
    const before = this.cache[kind].get(name)
    if (before === object) return
    if (object) this.cache[kind].set(name, object)
    else this.cache[kind].delete(name)
    if (kind === 'resources') {
      if (before?.generation !== object?.generation) this.requeue(name)
      return
    }
    this.wake()
    for (const gate of object?.shutGates ?? []) this.requeue(gate)
  }

  readPods(workload, names) {
    const { objects, version } = this.stage.api
    for (const name of names) this.#watches.pods.mirror.read(name, objects.pods.get(name), version)
    for (const { spec } of this.stage.sets)
      this.#watches.statefulSets.mirror.read(spec.name, objects.statefulSets.get(spec.name), version)
    return super.readPods(workload, names)
  }

  get now() {
    return super.now + this.skewMs
  }

  failed(error) {
    if (error !== apiFailure) this.stage.clock.fail(error)
  }

  toKafka(request) {
    return this.#call(request, kafkaFailure, this.kafkaDown ? 1 : 0, 0)
  }

  toApi(request) {
    return this.#call(request, apiFailure, 0, this.apiDelayMs)
  }

  /** The request takes some time to arrive, and its answer some to come back. Either may be lost. */
  #call(request, failure, down, delayMs) {
    const { clock } = this.stage
    const { between, chance } = this.#history.dice
    const fails = () => this.failureRate > 0 && chance(this.failureRate / 2)
    const latencyMs = () => between(1, (this.slowestCallMs + delayMs) / 2) + delayMs / 4
    this.lateUntil = Math.max(this.lateUntil, clock.now + this.slowestCallMs + delayMs * 1.5)
    return new Promise((resolve, reject) => {
      const answer = (settle, value) =>
        clock.after(latencyMs(), () => {
          clock.awaitPromises()
          settle(value)
        })
      clock.after(latencyMs(), () => {
        if (down || fails()) return answer(reject, failure)
        const result = request()
        return fails() ? answer(reject, failure) : answer(resolve, result)
      })
    })
  }

  groupClient() {
    const { witness } = this.#history
    const direct = groupClientOf(this.stage.broker, (request) => request() as any)
    const send = (name, [groupId, subject, ...rest]) => {
      witness.arriving(name, subject)
      const answer = direct[name](groupId, subject, ...rest)
      if (name === 'heartbeat') witness.heartbeatAnswered(subject, answer)
      return answer
    }
    const witnessed =
      (name) =>
      (...request) => {
        const answer = this.toKafka(() => send(name, request))
        if (name === 'vacate') answer.catch(() => witness.freeingUntraceable())
        return answer
      }
    this.client = Object.fromEntries(Object.keys(direct).map((name) => [name, witnessed(name)]))
    return this.client
  }

  ports(clock, leads, requeue) {
    this.term = this.#history.witness.watch({ ...super.ports(clock, leads, requeue), plan: this.#history.planner })
    return this.term
  }
}
