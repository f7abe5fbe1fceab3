// The real rules of sidecar/groups between simulated consumers and the engine. Requests stay objects, and are never encoded.
import { assignment, subscription } from '../../protocol/consumer-protocol.ts'
import { ErrorCode } from '../../protocol/error-codes.ts'
import { classicJoin } from '../../sidecar/groups/classic-join.ts'
import { classicHeartbeat, classicLeave, classicSync } from '../../sidecar/groups/classic-member.ts'
import { consumerHeartbeat } from '../../sidecar/groups/consumer-heartbeat.ts'
import { Group } from '../../sidecar/groups/group.ts'
import { groupId, topic } from '../../simulator/group/broker.ts'

const retryMs = 500
const errorNames = Object.fromEntries(Object.entries(ErrorCode).map(([name, code]) => [code, name]))
const topics = [topic]
const none = Buffer.alloc(0)
const somePartition = [{ topic, partitions: [0] }]
/** The sidecar reads only the topics in these bytes, and whether there are partitions. */
const bytes = {
  subscribed: subscription.encode(1, { topics }),
  owning: subscription.encode(1, { topics, ownedPartitions: somePartition }),
  assigned: assignment.encode(0, { assignedPartitions: somePartition }),
}

const identityOf = ({ memberId, groupInstanceId }) => ({ memberId, instanceId: groupInstanceId ?? undefined })

/** The broker's answers to what the sidecar asks on its own behalf, by API. */
const answers = {
  DescribeGroups(engine) {
    const group = engine.describe(groupId)
    const members = (group?.type === 'classic' ? group.members : []).map(({ memberId, instanceId, assignment }) => ({
      memberId,
      groupInstanceId: instanceId ?? null,
      clientId: null,
      memberMetadata: group.state === 'Stable' ? bytes.subscribed : none,
      memberAssignment: assignment.length > 0 ? bytes.assigned : none,
    }))
    return { groups: [{ errorCode: 0, members }] }
  },
  ConsumerGroupDescribe(engine) {
    const members = (engine.describe(groupId)?.members ?? []).map(({ memberId, instanceId }) => ({
      memberId,
      instanceId: instanceId ?? null,
      clientId: null,
      subscribedTopicNames: topics,
    }))
    return { groups: [{ errorCode: 0, members }] }
  },
  Heartbeat: (engine, body) => ({
    errorCode: ErrorCode[engine.heartbeat({ groupId, generation: body.generationId, ...identityOf(body) })],
  }),
  LeaveGroup: (engine, { members }) => ({
    errorCode: 0,
    members: engine.leave(groupId, members.map(identityOf)).map((error) => ({ errorCode: ErrorCode[error] })),
  }),
  ConsumerGroupHeartbeat: (engine, { memberId, instanceId, memberEpoch: epoch }) => ({
    errorCode: ErrorCode[engine.consumerHeartbeat({ groupId, memberId, instanceId, epoch }).error],
  }),
}

/** One socket from a consumer to one run of the sidecar. */
class Link {
  open = true
  #listeners = []

  constructor(group, engine) {
    this.group = group
    this.engine = engine
  }

  onClose(listener) {
    if (this.open) this.#listeners.push(listener)
    else listener()
  }

  close() {
    if (!this.open) return
    this.open = false
    for (const listener of this.#listeners) listener()
  }

  async ask(api, _version, body) {
    return answers[api.name](this.engine, body)
  }
}

/** A consumer's connection. As a client does, it dials again when the sidecar has gone, and repeats its request. */
class ProxiedConnection {
  #link?: Link
  #closed = false
  /** Repeats the request that awaits its answer. */
  #repeat?: () => void
  #sidecar
  #consumer
  #broker

  constructor(sidecar, consumer, broker) {
    this.#sidecar = sidecar
    this.#consumer = consumer
    this.#broker = broker
  }

  join(request, reply) {
    const { memberId, instanceId = null, sessionTimeoutMs, rebalanceTimeoutMs } = request
    const protocols = [{ metadata: this.#consumer.reading.length > 0 ? bytes.owning : bytes.subscribed }]
    const body = { groupId, memberId, groupInstanceId: instanceId, sessionTimeoutMs, rebalanceTimeoutMs, protocols }
    const forward = (sent, answered) => {
      this.#broker.caller = this.#consumer
      this.#broker.engine.join({ ...request, ...identityOf(sent), sessionTimeoutMs: sent.sessionTimeoutMs }, answered)
    }
    this.#exchange(classicJoin, 9, body, forward, reply)
  }

  sync(request, reply) {
    const forward = (sent, answered) =>
      this.#broker.engine.sync({ ...request, ...identityOf(sent) }, (answer) =>
        answered({
          ...answer,
          share: answer.assignment,
          assignment: answer.assignment.length > 0 ? bytes.assigned : none,
        }),
      )
    const body = { groupId, memberId: request.memberId }
    this.#exchange(classicSync, 5, body, forward, ({ error, share }) => reply({ error, assignment: share }))
  }

  heartbeat({ memberId, generation }, reply) {
    const forward = (sent, answered) =>
      answered({
        error: this.#broker.engine.heartbeat({
          groupId,
          generation,
          memberId,
          instanceId: sent.groupInstanceId ?? undefined,
        }),
      })
    this.#exchange(classicHeartbeat, 4, { groupId, memberId }, forward, ({ error }) => reply(error))
  }

  consumerHeartbeat(request, reply) {
    const body = { groupId, memberId: request.memberId, memberEpoch: request.epoch, subscribedTopicNames: topics }
    const forward = ({ instanceId, memberEpoch }, answered) =>
      answered(
        this.#broker.engine.consumerHeartbeat({ ...request, instanceId: instanceId ?? undefined, epoch: memberEpoch }),
      )
    this.#exchange(consumerHeartbeat, 1, body, forward, reply)
  }

  leave(memberId, reply) {
    const forward = (_, answered) => answered({ error: this.#broker.engine.leave(groupId, [{ memberId }])[0] })
    this.#exchange(classicLeave, 5, { groupId, members: [{ memberId, groupInstanceId: null }] }, forward, reply)
  }

  close() {
    this.#closed = true
    this.#link?.close()
  }

  #dial() {
    if (this.#link?.open) return this.#link
    this.#link = this.#sidecar.accept()
    this.#link?.onClose(() => this.#retry())
    return this.#link
  }

  #retry() {
    const repeat = this.#repeat
    if (repeat && !this.#closed) this.#broker.clock.after(retryMs, () => this.#repeat === repeat && repeat())
  }

  #exchange(rule, version, body, forward, reply) {
    if (this.#closed) return
    const repeat = () => this.#exchange(rule, version, body, forward, reply)
    this.#repeat = repeat
    const link = this.#dial()
    if (!link) return this.#retry()
    const respond = (response) => {
      const error = errorNames[response.errorCode ?? 0]
      if (this.#repeat !== repeat) return
      if (error === 'COORDINATOR_LOAD_IN_PROGRESS') return this.#retry()
      this.#repeat = undefined
      response.error = error
      reply(response)
    }
    const carryOut = (verdict) => {
      if (!link.open) return
      if (verdict?.answer) return respond({ ...verdict.answer })
      forward(verdict?.forward ?? body, (answer) => {
        if (!link.open) return
        const response = { errorCode: ErrorCode[answer.error], ...answer }
        verdict?.onResponse?.(response)
        respond(response)
      })
    }
    const verdict = rule.decide({ body, version, clientId: null, group: link.group, link })
    if (!(verdict instanceof Promise)) return carryOut(verdict)
    this.#broker.clock.awaitPromises()
    verdict.then(carryOut).catch((error) => this.#sidecar.history.abort(error))
  }
}

const log = { info() {}, problem() {} }

/** One pod's sidecar, through its restarts. */
export class Sidecar {
  #group?: Group
  #links: Link[] = []

  constructor(history, pod) {
    this.history = history
    this.pod = pod
  }

  start() {
    const { stage, channel } = this.history
    const { instanceId, sessionTimeoutMs = 0 } = this.pod
    const host = { after: stage.clock.setTimer, changed: () => channel.changed(this) }
    this.#group = new Group(groupId, {
      instanceId,
      sessionTimeoutMs,
      leaveGraceMs: 5000,
      terminating: false,
      log,
      ...host,
    })
    channel.started(this)
  }

  stop() {
    if (!this.#group) return
    this.#group = undefined
    this.history.channel.stopped(this)
    for (const link of this.#links.splice(0)) link.close()
  }

  terminate() {
    if (!this.#group) return
    this.#group.pod.terminating = true
    this.history.channel.changed(this)
  }

  report() {
    return { terminating: this.#group.pod.terminating, slots: this.#group.report() }
  }

  connect(consumer) {
    return new ProxiedConnection(this, consumer, this.history.stage.broker)
  }

  accept() {
    if (!this.#group) return undefined
    this.#links.push(new Link(this.#group, this.history.stage.broker.engine))
    return this.#links.at(-1)
  }
}
