import type { GroupError, JoinAnswer, MemberRequest, SyncAnswer, SyncRequest } from '../../coordinator/messages.ts'
import { assign, isCooperative } from './assignors.ts'
import { groupId } from './broker.ts'
import { Consumer, rebalanceTimeoutMs } from './consumer.ts'
import { fromBytes, toBytes } from './partition-bytes.ts'

/** How long the leader takes to hand in an assignment. */
const assignMs = 50
const nothing = toBytes([])

export class ClassicConsumer extends Consumer {
  #ids: MemberRequest = { groupId, memberId: '', instanceId: this.config.instanceId, generation: -1 }
  /** The last assignment, which a sticky assignor is told of. */
  #had = nothing

  join(): void {
    const { assignor } = this.broker.shape
    if (!isCooperative(assignor)) this.read([])
    const request = {
      groupId,
      memberId: this.memberId,
      instanceId: this.config.instanceId,
      sessionTimeoutMs: this.config.sessionTimeoutMs,
      rebalanceTimeoutMs,
      protocolType: 'consumer',
      protocols: [{ name: assignor, metadata: this.#claim() }],
    }
    this.connection.join(request, this.#joined)
  }

  #claim(): Uint8Array {
    const { shape, ledger } = this.broker
    if (shape.assignor === 'stream' && this.#had === nothing) return toBytes(ledger.stateOf(this.host.podName))
    return shape.assignor === 'range' || shape.assignor === 'round-robin' ? nothing : this.#had
  }

  protected leave(left: () => void): void {
    const leaves = this.config.instanceId === undefined && this.broker.shape.leavesOnClose !== false
    if (leaves && this.memberId !== '') this.connection.leave(this.memberId, left)
    else left()
  }

  readonly #joined = ({ error, memberId, generation, members, skipAssignment }: JoinAnswer): void => {
    if (!this.running) return
    if (error === 'NONE' || error === 'MEMBER_ID_REQUIRED') this.memberId = memberId
    if (error !== 'NONE') {
      this.#recover(error)
      return
    }
    this.#ids = { groupId, memberId, instanceId: this.config.instanceId, generation }
    if (members.length === 0 || skipAssignment) this.connection.sync(this.#ids, this.#synced)
    else this.broker.clock.after(assignMs, () => this.connection.sync(this.#lead(members), this.#synced), this.timer)
  }

  #lead(members: JoinAnswer['members']): SyncRequest {
    const { assignor, partitions } = this.broker.shape
    const subscribers = members.map(({ memberId, instanceId, metadata }) => ({
      memberId,
      instanceId,
      had: fromBytes(metadata),
      owns: assignor === 'stream' ? this.broker.holderOf(memberId)?.reading : undefined,
    }))
    const shares = assign(assignor, subscribers, partitions)
    return {
      ...this.#ids,
      assignments: shares.map(({ memberId, share }) => ({ memberId, assignment: toBytes(share) })),
    }
  }

  readonly #synced = ({ error, assignment }: SyncAnswer): void => {
    if (!this.running) return
    if (error !== 'NONE') {
      this.#recover(error)
      return
    }
    const share = fromBytes(assignment)
    // Only a cooperative consumer still reads anything here.
    const revokes = this.reading.some((partition) => !share.includes(partition))
    this.#had = assignment
    this.read(share)
    if (revokes) this.join()
    // Clients do not heartbeat in step, so the first pause is some part of the interval.
    else this.#rest(this.broker.random())
  }

  #rest(share = 1): void {
    // The clients' default, since an app may not pass the injected interval on.
    const pauseMs = Math.ceil(Math.min(3000, this.config.sessionTimeoutMs / 3) * share)
    this.broker.clock.after(pauseMs, this.#beat, this.timer)
  }

  readonly #beat = (): void => this.connection.heartbeat(this.#ids, this.#answered)

  readonly #answered = (error: GroupError): void => {
    if (!this.running) return
    if (error === 'NONE') this.#rest()
    else this.#recover(error)
  }

  #recover(error: GroupError): void {
    if (error === 'UNKNOWN_MEMBER_ID') this.memberId = ''
    if (error === 'UNKNOWN_MEMBER_ID' || error === 'ILLEGAL_GENERATION') {
      this.#had = nothing
      this.read([])
      this.join()
    } else if (error === 'REBALANCE_IN_PROGRESS' || error === 'MEMBER_ID_REQUIRED') this.join()
    else this.giveUp()
  }
}
