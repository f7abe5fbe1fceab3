import type { ConsumerAnswer, ConsumerHeartbeat, Partitions } from '../../coordinator/messages.ts'
import { groupId, topic } from './broker.ts'
import { Consumer, rebalanceTimeoutMs } from './consumer.ts'

/** A KIP-848 consumer. */
export class EpochConsumer extends Consumer {
  #epoch = 0

  join(): void {
    this.broker.caller = this
    this.memberId ||= this.broker.newId()
    this.#epoch = 0
    this.read([])
    const assignor = this.broker.shape.assignor === 'range' ? 'range' : 'uniform'
    this.#send({ ...this.#request(new Map()), rebalanceTimeoutMs, topics: [topic], assignor })
  }

  protected leave(left: () => void): void {
    this.#epoch = this.config.instanceId === undefined ? -1 : -2
    if (this.#epoch === -1 && this.broker.shape.leavesOnClose === false) left()
    else this.connection.consumerHeartbeat(this.#request(), left)
  }

  #request(owned?: Partitions): ConsumerHeartbeat {
    return { groupId, memberId: this.memberId, instanceId: this.config.instanceId, epoch: this.#epoch, owned }
  }

  readonly #beat = (): void => this.#send(this.#request())

  #send(request: ConsumerHeartbeat): void {
    this.connection.consumerHeartbeat(request, this.#answered)
  }

  readonly #answered = ({ error, epoch, assignment, heartbeatIntervalMs }: ConsumerAnswer): void => {
    if (!this.running) return
    if (error === 'UNKNOWN_MEMBER_ID' || error === 'FENCED_MEMBER_EPOCH') this.join()
    else if (error !== 'NONE') this.giveUp()
    else {
      this.#epoch = epoch
      if (assignment) {
        this.read(assignment.get(topic) ?? [])
        // It acknowledges at once, without waiting for the next heartbeat.
        this.#send(this.#request(assignment))
      } else this.broker.clock.after(heartbeatIntervalMs, this.#beat, this.timer)
    }
  }
}
