import { randomBytes } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect } from 'vitest'
import type { Api, RequestInput, ResponseOf } from '../../protocol/api.ts'
import * as apis from '../../protocol/apis/index.ts'
import { errorName } from '../../protocol/error-codes.ts'
import { Connection } from './connection.ts'
import type { Exchange } from './transcript.ts'

/** Adds the name of the answer's error code. */
export const named = <Answer extends { errorCode: number }>(answer: Answer) => ({
  ...answer,
  error: errorName(answer.errorCode),
})

/** One group on one broker, and a record of all that was asked about it. */
export class Stage {
  readonly groupId = `group-${randomBytes(6).toString('hex')}`
  readonly exchanges: Exchange[] = []
  /** The unit of time, in milliseconds, for scenarios about deadlines. */
  readonly beat: number
  readonly #address: string
  readonly #connections: Connection[] = []
  readonly #idle: Connection[] = []
  #opening: Promise<unknown> = Promise.resolve()
  #recording = true
  #closed = false

  constructor(address: string, beat: number) {
    this.#address = address
    this.beat = beat
  }

  /** Every request in flight has a connection of its own, so a parked one holds up nothing. */
  async send<A extends Api>(
    api: A,
    version: number,
    body: RequestInput<A>,
    clientId = 'admin',
  ): Promise<ResponseOf<A>> {
    const exchange: Exchange = { request: `${clientId}: ${api.name} v${version}` }
    if (this.#recording) this.exchanges.push(exchange)
    try {
      if (this.#closed) throw new Error('The stage is closed.')
      const connection = this.#idle.pop() ?? (await this.#open())
      const answer = await connection.send(api, version, body, clientId)
      exchange.answer = answer
      this.#idle.push(connection)
      return answer
    } catch (error) {
      if (!this.#closed) throw error
      // A scenario that failed has left requests behind that nobody awaits.
      return new Promise(() => {})
    }
  }

  /** Resolves once the broker has dealt with all that was sent, and its answers have arrived. */
  settle() {
    return this.unrecorded(async () => {
      await this.#opening
      // Deleting a group that does not exist waits for the coordinator's unfinished writes; a refused heartbeat does
      // not. The first trip may overtake a request, and the second an answer, that travels on another connection.
      for (let trip = 0; trip < 3; trip++) await this.send(apis.deleteGroups, 2, { groupsNames: ['no-such-group'] })
    })
  }

  /** Checks that the broker keeps a request waiting. */
  async park<Answer>(answer: Promise<Answer>) {
    const early = await Promise.race([answer, this.settle()])
    expect(early, 'the answer to a request that should wait').toBeUndefined()
    return { answer }
  }

  /** For polling and the like, where the number of requests depends on the machine. */
  async unrecorded<Result>(work: () => Promise<Result>) {
    const before = this.#recording
    this.#recording = false
    return work().finally(() => {
      this.#recording = before
    })
  }

  /** Resolves to the time at which the condition was seen to hold. */
  until(condition: () => Promise<boolean>) {
    return this.unrecorded(async () => {
      const deadline = performance.now() + 10 * this.beat
      while (!(await condition())) {
        if (performance.now() > deadline) expect.fail(`Still false after 10 beats: ${condition}`)
        await sleep(this.beat / 10)
      }
      const seenAt = performance.now()
      // A refusal may rest on a write that is not committed yet, and Kafka describes only what is.
      await this.settle()
      return seenAt
    })
  }

  wait(beats: number) {
    return sleep(beats * this.beat)
  }

  async describe(version = 5) {
    return named((await this.send(apis.describeGroups, version, { groups: [this.groupId] })).groups[0]!)
  }

  async state() {
    return (await this.describe()).groupState
  }

  async size() {
    return (await this.describe()).members.length
  }

  async describeConsumers() {
    return named((await this.send(apis.consumerGroupDescribe, 1, { groupIds: [this.groupId] })).groups[0]!)
  }

  /** One LeaveGroup. Resolves to each entry's error. */
  async remove(...leavers: { memberId?: string; instanceId?: string | null }[]) {
    const members = leavers.map(({ memberId, instanceId }) => ({ memberId, groupInstanceId: instanceId }))
    const answer = await this.send(apis.leaveGroup, 5, { groupId: this.groupId, members })
    expect(answer.errorCode).toBe(0)
    return answer.members.map(({ errorCode }) => errorName(errorCode))
  }

  close() {
    this.#closed = true
    for (const connection of this.#connections) connection.close()
  }

  /** The first round trip makes sure that the broker is reading from the connection. */
  #open() {
    const connection = new Connection(this.#address)
    this.#connections.push(connection)
    const opened = connection.send(apis.apiVersions, 0, {}).then(() => connection)
    this.#opening = Promise.all([this.#opening, opened]).catch(() => {})
    return opened
  }
}
