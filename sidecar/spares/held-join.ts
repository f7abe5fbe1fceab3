import { topicsDigest } from '../../channel/messages.ts'
import type { ResponseInput } from '../../protocol/api.ts'
import type { joinGroup } from '../../protocol/apis/index.ts'
import { ErrorCode } from '../../protocol/error-codes.ts'
import { type Call, notYet, type Rule, type Verdict } from '../groups/interceptor.ts'
import { subscriptionOf } from '../groups/subscriptions.ts'
import { isKafkajs } from './departure.ts'
import { parkedId, probe, probeMs } from './parking.ts'

type Join = typeof joinGroup

/** An app may not finish starting until its first join is answered. */
export type HoldKind = 'None' | 'First' | 'Long'

/** A home pod is about to get its seat back. A spare waits only in case it is needed just now. */
const firstHoldMs = { home: 5000, spare: 1000 }
/** No handover begins in the last part of a hold, since the join might be answered before the seat is free. */
const lastPartOf = (holdMs: number): number => holdMs - Math.min(Math.round(holdMs / 5), 4000)
const firstRetryMs = 250

/** Version 0 has one timeout for both purposes. */
export const rebalanceTimeoutOf = ({ body, version }: Call<Join>): number =>
  version === 0 ? body.sessionTimeoutMs : body.rebalanceTimeoutMs

/** Some clients with a short rebalance timeout, such as sarama, give up on any request after 30 s. */
function longestHoldMs(call: Call<Join>): number {
  const limitMs = Math.min(rebalanceTimeoutOf(call), 300_000)
  const patient = limitMs >= 120_000 || isKafkajs({ assignor: call.body.protocols[0]?.name })
  return Math.max(Math.min(Math.round(limitMs / 2), 20_000), patient ? limitMs - 5000 : 0)
}

/** With a high generation, an old cooperative leader would believe this consumer over the partitions' real owners. */
export const localJoin = ({ body }: Call<Join>): ResponseInput<Join> => ({
  generationId: 0,
  protocolType: body.protocolType,
  protocolName: body.protocols[0]?.name,
  memberId: parkedId,
  leader: 'seatkeeper',
})

/** One join of a parked consumer. It goes to the broker the moment that a seat is free, or else is answered here. */
class HeldJoin {
  readonly #call: Call<Join>
  readonly #cancels: (() => void)[] = []
  #over: boolean
  /** The hold is in its last part. */
  #closing = false
  /** How far a first hold has run. It is stretched while a seat is in prospect. */
  #first?: 'Early' | 'Closing' | 'Over'
  #probeDue = true
  #retryMs = firstRetryMs

  constructor(call: Call<Join>, hold: HoldKind) {
    const { standby, link } = call
    this.#call = call
    this.#over = hold === 'None'
    const end = (): void => {
      this.#over = true
      standby.changes.fire()
    }
    const longestMs = longestHoldMs(call)
    this.#after(lastPartOf(longestMs), () => {
      this.#closing = true
    })
    this.#after(longestMs, end)
    if (hold === 'First') this.#timeFirstHold(standby.isHome)
    link.onNextRequest(end)
  }

  async run(joinAsMember: Rule<Join>): Promise<Verdict<Join>> {
    const { body, standby, link } = this.#call
    for (;;) {
      const changed = standby.changes.next()
      const offered = !this.#over && link.open && standby.offersSeat()
      const verdict = offered ? await joinAsMember({ ...this.#call, body: { ...body, memberId: '' } }) : notYet
      const errorCode = verdict === notYet ? await this.#probe(offered) : ErrorCode.NONE
      if (verdict !== notYet || errorCode !== ErrorCode.NONE) {
        standby.parking.unpark(link)
        return verdict === notYet ? { answer: { errorCode } } : verdict
      }
      if (!this.#park()) return { answer: localJoin(this.#call) }
      await changed
    }
  }

  /** Returns whether the hold goes on. */
  #park(): boolean {
    const { body, group, standby, link } = this.#call
    const first = standby.awaitsSeat ? undefined : this.#first
    const over = this.#over || !link.open || group.pod.terminating || first === 'Over'
    const assignors = body.protocols.map(({ name }) => name)
    standby.parking.park(link, {
      topics: topicsDigest(subscriptionOf(body).topics),
      assignors,
      armed: !over && !this.#closing && first !== 'Closing',
    })
    return !over
  }

  stop(): void {
    for (const cancel of this.#cancels) cancel()
  }

  /** A seat that was offered and could not be taken may mean that the coordinator has moved. */
  async #probe(offered: boolean): Promise<number> {
    const { group, link } = this.#call
    if (!link.open || !(this.#probeDue || offered)) return ErrorCode.NONE
    if (this.#probeDue) this.#after(probeMs, () => this.#probeAgain())
    if (offered && this.#retryMs < probeMs) this.#after(this.#retryMs, () => {})
    if (offered) this.#retryMs *= 2
    this.#probeDue = false
    return probe(link, group.id)
  }

  #probeAgain(): void {
    this.#probeDue = true
  }

  #timeFirstHold(isHome: boolean): void {
    const holdMs = firstHoldMs[isHome ? 'home' : 'spare']
    const become = (stage: 'Closing' | 'Over') => (): void => {
      this.#first = stage
    }
    this.#first = isHome ? 'Early' : 'Closing'
    this.#after(lastPartOf(holdMs), become('Closing'))
    this.#after(holdMs, become('Over'))
  }

  #after(ms: number, ring: () => void): void {
    const { group, standby } = this.#call
    this.#cancels.push(
      group.pod.after(ms, () => {
        ring()
        standby.changes.fire()
      }),
    )
  }
}

export function holdJoin(call: Call<Join>, hold: HoldKind, joinAsMember: Rule<Join>): Promise<Verdict<Join>> {
  const held = new HeldJoin(call, hold)
  return held.run(joinAsMember).finally(() => held.stop())
}
