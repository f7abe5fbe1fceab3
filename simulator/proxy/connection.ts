import type * as Message from '../../coordinator/messages.ts'
import type { Api, RequestInput, RequestOf, ResponseInput, ResponseOf } from '../../protocol/api.ts'
import * as apis from '../../protocol/apis/index.ts'
import { ErrorCode } from '../../protocol/error-codes.ts'
import { classicLeave } from '../../sidecar/groups/classic-member.ts'
import type { Rule, Verdict } from '../../sidecar/groups/interceptor.ts'
import { beat, join, sync } from '../../sidecar/spares/classic.ts'
import { consumerBeat } from '../../sidecar/spares/consumer-protocol.ts'
import type { Standby } from '../../sidecar/spares/standby.ts'
import { type Broker, groupId } from '../group/broker.ts'
import type { Connection } from '../group/connection.ts'
import type { Consumer } from '../group/consumer.ts'
import { fromBytes, toBytes } from '../group/partition-bytes.ts'
import type { Socket } from './socket.ts'
import * as wire from './wire.ts'

const retryMs = 500

interface Exchange<A extends Api> {
  api: A
  rule: Rule<A>
  request: RequestInput<A>
  /** Takes what the sidecar passes on to the engine. */
  forward(sent: RequestOf<A>, answered: (response: ResponseInput<A>) => void): void
  reply(response: ResponseOf<A>, error: Message.GroupError): void
}

/** A consumer's way through the sidecar's real rules. As a client does, it dials again and repeats its request. */
export class ProxiedConnection implements Connection {
  /** Under KIP-848, the member id that the broker last heard from it. */
  knownAs?: string
  readonly #dial: () => Socket | undefined
  readonly #consumer: Consumer
  readonly #broker: Broker
  #socket?: Socket
  #closed = false
  /** Repeats the request that awaits its answer. */
  #repeat?: () => void

  constructor(dial: () => Socket | undefined, consumer: Consumer, broker: Broker) {
    this.#dial = dial
    this.#consumer = consumer
    this.#broker = broker
  }

  get standby(): Standby | undefined {
    return this.#socket?.standby
  }

  get parked(): boolean {
    return this.#socket?.standby.parking.at(this.#socket) !== undefined
  }

  join(request: Message.JoinRequest, reply: Message.Reply<Message.JoinAnswer>): void {
    const { memberId, instanceId = null, sessionTimeoutMs, rebalanceTimeoutMs, protocolType } = request
    const metadata = this.#consumer.reading.length > 0 ? wire.owning : wire.subscribed
    const protocols = request.protocols.map(({ name }) => ({ name, metadata }))
    const timeouts = { sessionTimeoutMs, rebalanceTimeoutMs }
    let members: Message.JoinAnswer['members'] = []
    this.#exchange({
      api: apis.joinGroup,
      rule: join,
      request: { groupId, memberId, groupInstanceId: instanceId, protocolType, protocols, ...timeouts },
      forward: (sent, answered) => {
        this.#broker.caller = this.#consumer
        const stamped = { ...request, ...wire.identityOf(sent), sessionTimeoutMs: sent.sessionTimeoutMs }
        this.#broker.engine.join(stamped, ({ error, generation: generationId, members: all, ...answer }) => {
          members = all
          answered({ errorCode: ErrorCode[error], generationId, ...answer })
        })
      },
      reply: ({ memberId, generationId: generation, leader, skipAssignment }, error) =>
        reply({ error, memberId, generation, leader, skipAssignment, members }),
    })
  }

  sync(request: Message.SyncRequest, reply: Message.Reply<Message.SyncAnswer>): void {
    this.#exchange({
      api: apis.syncGroup,
      rule: sync,
      request: { groupId, memberId: request.memberId },
      forward: (sent, answered) =>
        this.#broker.engine.sync({ ...request, ...wire.identityOf(sent) }, ({ error, assignment }) =>
          answered({ errorCode: ErrorCode[error], assignment: wire.assigned(fromBytes(assignment)) }),
        ),
      reply: ({ assignment }, error) => reply({ error, assignment: toBytes(wire.partitionsIn(assignment)) }),
    })
  }

  heartbeat({ memberId, generation }: Message.MemberRequest, reply: Message.Reply<Message.GroupError>): void {
    const { engine } = this.#broker
    this.#exchange({
      api: apis.heartbeat,
      rule: beat,
      request: { groupId, memberId, generationId: generation },
      forward: (sent, answered) =>
        answered({ errorCode: ErrorCode[engine.heartbeat({ groupId, generation, ...wire.identityOf(sent) })] }),
      reply: (_, error) => reply(error),
    })
  }

  consumerHeartbeat(request: Message.ConsumerHeartbeat, reply: Message.Reply<Message.ConsumerAnswer>): void {
    const { memberId, epoch, rebalanceTimeoutMs = -1, topics = null, assignor = null, owned } = request
    const subscription = { subscribedTopicNames: topics, serverAssignor: assignor, rebalanceTimeoutMs }
    const topicPartitions = owned ? wire.byTopicId(owned) : null
    this.#exchange({
      api: apis.consumerGroupHeartbeat,
      rule: consumerBeat,
      request: { groupId, memberId, memberEpoch: epoch, topicPartitions, ...subscription },
      forward: (sent, answered) => {
        this.knownAs = sent.memberId
        const { error, epoch, assignment, heartbeatIntervalMs } = this.#broker.engine.consumerHeartbeat({
          groupId,
          memberId: sent.memberId,
          instanceId: sent.instanceId ?? undefined,
          epoch: sent.memberEpoch,
          rebalanceTimeoutMs: sent.rebalanceTimeoutMs < 0 ? undefined : sent.rebalanceTimeoutMs,
          topics: sent.subscribedTopicNames ?? undefined,
          assignor: sent.serverAssignor ?? undefined,
          owned: sent.topicPartitions ? wire.byTopicName(sent.topicPartitions) : undefined,
        })
        const given = assignment ? { topicPartitions: wire.byTopicId(assignment) } : null
        answered({ errorCode: ErrorCode[error], memberEpoch: epoch, heartbeatIntervalMs, assignment: given })
      },
      reply: ({ memberEpoch: epoch, heartbeatIntervalMs, assignment: given }, error) =>
        reply({
          error,
          epoch,
          heartbeatIntervalMs,
          assignment: given ? wire.byTopicName(given.topicPartitions) : undefined,
        }),
    })
  }

  leave(memberId: string, reply: () => void): void {
    this.#exchange({
      api: apis.leaveGroup,
      rule: classicLeave,
      request: { groupId, members: [{ memberId, groupInstanceId: null }] },
      forward: (_, answered) => {
        this.#broker.engine.leave(groupId, [{ memberId }])
        answered({})
      },
      reply,
    })
  }

  close(): void {
    this.#closed = true
    this.#socket?.close('app')
  }

  #connect(): Socket | undefined {
    if (this.#socket?.open) return this.#socket
    this.#socket = this.#dial()
    this.#socket?.onClose(() => this.#retry())
    return this.#socket
  }

  #retry(): void {
    const repeat = this.#repeat
    if (repeat && !this.#closed) this.#broker.clock.after(retryMs, () => this.#repeat === repeat && repeat())
  }

  #exchange<A extends Api>(exchange: Exchange<A>): void {
    if (this.#closed) return
    const { api, rule, request, forward, reply } = exchange
    const repeat = (): void => this.#exchange(exchange)
    this.#repeat = repeat
    const link = this.#connect()
    if (!link) {
      this.#retry()
      return
    }
    const requestOf = (given: unknown): RequestOf<A> => wire.whole(api, api.request, given) as RequestOf<A>
    const respond = (given: unknown, see?: (response: ResponseOf<A>) => void): void => {
      if (!link.open) return
      const response = wire.whole(api, api.response, given) as ResponseOf<A> & { errorCode: number }
      see?.(response)
      if (this.#repeat !== repeat) return
      if (response.errorCode === ErrorCode.COORDINATOR_LOAD_IN_PROGRESS) this.#retry()
      else {
        this.#repeat = undefined
        reply(response, wire.errorOf(response.errorCode))
      }
    }
    const { standby } = link
    const body = requestOf(request)
    link.receive<Verdict<A>>(
      () => rule({ body, version: api.maxVersion, clientId: null, group: standby.group, standby, link }),
      (verdict) => {
        if (verdict && 'answer' in verdict) respond(verdict.answer)
        else forward(verdict ? requestOf(verdict.forward) : body, (given) => respond(given, verdict?.onResponse))
      },
    )
  }
}
