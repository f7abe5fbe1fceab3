import type { Brokers } from '../../kafka/brokers.ts'
import { onGroup, refusal } from '../../kafka/refusal.ts'
import type { Api, RequestInput, ResponseOf } from '../../protocol/api.ts'
import { heartbeat, joinGroup, syncGroup } from '../../protocol/apis/index.ts'
import { assignment, subscription } from '../../protocol/consumer-protocol.ts'
import { errorName } from '../../protocol/error-codes.ts'

export interface ScratchGroup {
  brokers: Brokers
  groupId: string
  rebalanceTimeoutMs: number
}

/** The broker answered, and not as static membership requires. */
export class Deviation extends Error {}

/** Answers about the member. Any other error is about the connection, the coordinator or permissions. */
const verdicts = ['NONE', 'REBALANCE_IN_PROGRESS', 'ILLEGAL_GENERATION', 'UNKNOWN_MEMBER_ID', 'FENCED_INSTANCE_ID']
const protocol = { protocolType: 'consumer', protocolName: 'range' }
/** Under its own name the connection insists on version 5, which only the search for a generation needs. */
const memberSync = { ...syncGroup, name: "A member's SyncGroup" }

/** One process of a static member. It subscribes to no topic, so it can neither read nor commit anything. */
export class ScratchMember {
  readonly instanceId: string
  memberId = ''
  generation = -1
  assignment: Buffer = Buffer.alloc(0)
  readonly #group: ScratchGroup
  readonly #sessionTimeoutMs: number

  constructor(group: ScratchGroup, instanceId: string, sessionTimeoutMs: number) {
    this.#group = group
    this.instanceId = instanceId
    this.#sessionTimeoutMs = sessionTimeoutMs
  }

  successor(): ScratchMember {
    return new ScratchMember(this.#group, this.instanceId, this.#sessionTimeoutMs)
  }

  /** Joins and syncs. A leader gives each member its own id as its assignment, so that no two are alike. */
  async enter(): Promise<void> {
    const joined = await this.#send(joinGroup, {
      ...protocol,
      protocols: [{ name: protocol.protocolName, metadata: subscription.encode(0, { topics: [] }) }],
      sessionTimeoutMs: this.#sessionTimeoutMs,
      rebalanceTimeoutMs: this.#group.rebalanceTimeoutMs,
    })
    if (joined.errorCode) throw new Deviation(`A join was answered with ${errorName(joined.errorCode)}.`)
    this.memberId = joined.memberId
    this.generation = joined.generationId
    const assignments = joined.members.map(({ memberId }) => ({
      memberId,
      assignment: assignment.encode(0, { userData: Buffer.from(memberId) }),
    }))
    const synced = await this.#send(memberSync, { ...protocol, assignments })
    if (synced.errorCode) throw new Deviation(`A sync was answered with ${errorName(synced.errorCode)}.`)
    this.assignment = synced.assignment
  }

  async heartbeat(): Promise<string> {
    return errorName((await this.#send(heartbeat, {})).errorCode)
  }

  #send<A extends Api>(api: A, body: RequestInput<A>): Promise<ResponseOf<A>> {
    const { brokers, groupId } = this.#group
    const identity = {
      groupId,
      memberId: this.memberId,
      groupInstanceId: this.instanceId,
      generationId: this.generation,
    }
    return brokers.coordinator(groupId, async (broker) => {
      const answer = await broker.send(api, { ...identity, ...(body as object) })
      const { errorCode } = answer as { errorCode: number }
      if (verdicts.includes(errorName(errorCode))) return answer
      if (errorName(errorCode) !== 'INVALID_SESSION_TIMEOUT')
        throw refusal({ errorCode }, onGroup('admit a member to', groupId, 'Read'))
      throw new Error(
        `Kafka refused a session timeout of ${this.#sessionTimeoutMs} ms. Give --session-timeout within its bounds.`,
      )
    })
  }
}
