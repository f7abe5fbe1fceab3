import type * as Message from '../../coordinator/messages.ts'
import { type Broker, groupId } from './broker.ts'
import type { Consumer } from './consumer.ts'

/** One consumer's way to its coordinator. A request that cannot be served now is tried again until it can. */
export interface Connection {
  /** A sidecar keeps the consumer out of the group. */
  readonly parked: boolean
  join(request: Message.JoinRequest, reply: Message.Reply<Message.JoinAnswer>): void
  sync(request: Message.SyncRequest, reply: Message.Reply<Message.SyncAnswer>): void
  heartbeat(request: Message.MemberRequest, reply: Message.Reply<Message.GroupError>): void
  consumerHeartbeat(request: Message.ConsumerHeartbeat, reply: Message.Reply<Message.ConsumerAnswer>): void
  leave(memberId: string, reply: () => void): void
  close(): void
}

/** Straight to the broker, with nothing in between. */
export class DirectConnection implements Connection {
  readonly parked = false
  readonly #broker: Broker
  readonly #consumer: Consumer

  constructor(broker: Broker, consumer: Consumer) {
    this.#broker = broker
    this.#consumer = consumer
  }

  join(request: Message.JoinRequest, reply: Message.Reply<Message.JoinAnswer>): void {
    this.#broker.caller = this.#consumer
    this.#broker.engine.join(request, reply)
  }

  sync(request: Message.SyncRequest, reply: Message.Reply<Message.SyncAnswer>): void {
    this.#broker.engine.sync(request, reply)
  }

  heartbeat(request: Message.MemberRequest, reply: Message.Reply<Message.GroupError>): void {
    reply(this.#broker.engine.heartbeat(request))
  }

  consumerHeartbeat(request: Message.ConsumerHeartbeat, reply: Message.Reply<Message.ConsumerAnswer>): void {
    reply(this.#broker.engine.consumerHeartbeat(request))
  }

  leave(memberId: string, reply: () => void): void {
    this.#broker.engine.leave(groupId, [{ memberId }])
    reply()
  }

  close(): void {}
}
