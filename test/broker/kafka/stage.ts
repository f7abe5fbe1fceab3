// Members that speak the group protocols by hand, so that a test decides when each one is silent.
import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import type { TestContext } from 'vitest'
import { Brokers } from '../../../kafka/brokers.ts'
import { connect } from '../../../kafka/cluster.ts'
import type { ClusterSettings } from '../../../kafka/cluster-api.ts'
import { accepted } from '../../../kafka/refusal.ts'
import type { Api, RequestInput } from '../../../protocol/api.ts'
import { consumerGroupHeartbeat, heartbeat, joinGroup, syncGroup } from '../../../protocol/apis/index.ts'
import { assignment, subscription } from '../../../protocol/consumer-protocol.ts'
import { ErrorCode } from '../../../protocol/error-codes.ts'
import { type Kafka, sharedKafka } from '../../lab/kafka/index.ts'

const PATIENT = { requestMs: 60_000, callMs: 120_000 }
const SETTING_UP = { action: 'set the test up', acl: 'everything' }

/** A fresh group and a topic of the same name, and a Cluster to try on them. */
export async function stage(
  { onTestFinished, expect }: TestContext,
  kafka: Kafka = sharedKafka(),
  groupId = randomUUID() as string,
) {
  await kafka.createTopic(groupId, 4)
  const closing = <T extends { close(): unknown }>(thing: T) => {
    onTestFinished(async () => void (await thing.close()))
    return thing
  }
  const open = (settings?: Partial<ClusterSettings>, deadlines = PATIENT) =>
    closing(connect({ bootstrapServers: kafka.servers(), ...settings }, deadlines))
  const wire = () => closing(new Wire(kafka.servers(), groupId))
  const cluster = open()
  return {
    kafka,
    groupId,
    cluster,
    open,
    wire,
    classic: (instanceId: string, timeoutMs = 240_000) => closing(new ClassicMember(wire(), instanceId, timeoutMs)),
    consumer: (instanceId: string) => new ConsumerMember(wire(), instanceId),
    /** Heartbeats until the members share the topic's four partitions evenly, and the broker knows. */
    async settle(...members: ConsumerMember[]) {
      const round = async () => {
        for (const member of members) expect(await member.beat()).toBe(ErrorCode.NONE)
        return members.map((member) => member.partitions.length)
      }
      await expect.poll(round).toEqual(members.map(() => 4 / members.length))
      await round()
    },
    instanceIds: async () => (await cluster.describe(groupId)).members.map((member) => member.instanceId).sort(),
  }
}

export class Wire {
  groupId: string
  brokers: Brokers

  constructor(bootstrapServers: string[], groupId: string) {
    this.groupId = groupId
    this.brokers = new Brokers({ bootstrapServers }, PATIENT)
  }

  send<A extends Api>(api: A, body: RequestInput<A>) {
    return this.brokers.coordinator(this.groupId, async (broker) => {
      // Under its own name the connection insists on SyncGroup 5, which only the probe needs.
      const answer = await broker.send({ ...api, name: 'A member' }, { groupId: this.groupId, ...(body as object) })
      const { errorCode } = answer as { errorCode: number }
      const moving = errorCode >= ErrorCode.COORDINATOR_LOAD_IN_PROGRESS && errorCode <= ErrorCode.NOT_COORDINATOR
      if (moving) accepted({ errorCode }, SETTING_UP)
      return answer
    })
  }

  close() {
    this.brokers.close()
  }
}

export class ClassicMember {
  memberId = ''
  generation = -1
  /** Every error that the broker gave this member's heartbeats. */
  errors: number[] = []
  instanceId: string
  #wire: Wire
  #timeoutMs: number
  #running: Promise<void> | undefined
  #stopped = false

  constructor(wire: Wire, instanceId: string, timeoutMs: number) {
    this.#wire = wire
    this.instanceId = instanceId
    this.#timeoutMs = timeoutMs
  }

  get ids() {
    return { memberId: this.memberId, instanceId: this.instanceId }
  }

  get #identity() {
    return { memberId: this.memberId, groupInstanceId: this.instanceId, generationId: this.generation }
  }

  /** The first half of a join. */
  async enter() {
    const metadata = subscription.encode(2, { topics: [this.#wire.groupId], generationId: this.generation })
    const timeouts = { sessionTimeoutMs: this.#timeoutMs, rebalanceTimeoutMs: 240_000 }
    const request = {
      ...this.#identity,
      ...timeouts,
      protocolType: 'consumer',
      protocols: [{ name: 'range', metadata }],
    }
    const joined = accepted(await this.#wire.send(joinGroup, request), SETTING_UP)
    this.memberId = joined.memberId
    this.generation = joined.generationId
    return joined.members
  }

  /** A leader gives the member with the nth instance id partition n. */
  async sync(members: { memberId: string }[]) {
    const assignments = members
      .map(({ memberId }) => memberId)
      .sort()
      .map((memberId, index) => ({
        memberId,
        assignment: assignment.encode(0, { assignedPartitions: [{ topic: this.#wire.groupId, partitions: [index] }] }),
      }))
    const request = { ...this.#identity, protocolType: 'consumer', protocolName: 'range', assignments }
    const answer = await this.#wire.send(syncGroup, request)
    if (answer.errorCode !== ErrorCode.REBALANCE_IN_PROGRESS) accepted(answer, SETTING_UP)
    return answer.errorCode
  }

  async join() {
    while ((await this.sync(await this.enter())) === ErrorCode.REBALANCE_IN_PROGRESS);
    return this
  }

  /** Joins, then heartbeats and rejoins as a client does until `close`. */
  async run(intervalMs = 100) {
    await this.join()
    this.#running = (async () => {
      while (!this.#stopped) {
        const { errorCode } = await this.#wire.send(heartbeat, this.#identity)
        if (errorCode) this.errors.push(errorCode)
        if (errorCode === ErrorCode.REBALANCE_IN_PROGRESS) await this.join()
        await sleep(intervalMs)
      }
    })().catch((error) => {
      if (!this.#stopped) throw error
    })
    return this
  }

  /** Falls silent, as a killed process does. */
  async close() {
    this.#stopped = true
    this.#wire.close()
    await this.#running
  }
}

/** A KIP-848 member. */
class ConsumerMember {
  memberId = randomUUID()
  epoch = 0
  owned: { topicId: string; partitions: number[] }[] = []
  instanceId: string
  #wire: Wire

  constructor(wire: Wire, instanceId: string) {
    this.#wire = wire
    this.instanceId = instanceId
  }

  get ids() {
    return { memberId: this.memberId, instanceId: this.instanceId }
  }

  get partitions() {
    return this.owned.flatMap(({ partitions }) => partitions).sort()
  }

  /** Resolves to the error code. */
  async beat() {
    const answer = await this.#wire.send(consumerGroupHeartbeat, {
      ...this.ids,
      memberEpoch: this.epoch,
      rebalanceTimeoutMs: 240_000,
      subscribedTopicNames: [this.#wire.groupId],
      topicPartitions: this.owned,
    })
    if (answer.errorCode) return answer.errorCode
    this.epoch = answer.memberEpoch
    this.owned = answer.assignment?.topicPartitions ?? this.owned
    return ErrorCode.NONE
  }
}
