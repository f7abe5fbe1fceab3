import { offsetFetch } from '../../protocol/apis/index.ts'
import { ErrorCode } from '../../protocol/error-codes.ts'
import type { Group } from '../groups/group.ts'
import type { Session, Slot } from '../groups/slot.ts'
import type { Link } from '../relay/link.ts'
import type { Fetches, Position, Withholding } from './fetches.ts'
import { type Alarm, Signal } from './signal.ts'

/**
 * Reading: it has not been told. Revoking: it has, and commits. Idle: it is known to have committed all that it was
 * given, though it still takes the partitions for its own. LetGo: it has none. GivenUp: it has not let go in time.
 */
type Stage = 'Reading' | 'Revoking' | 'Idle' | 'LetGo' | 'GivenUp'

/** The clients' defaults, for a consumer that has not joined since the sidecar started. */
const assumed = { sessionTimeoutMs: 45_000, rebalanceTimeoutMs: 300_000 }
/** How long a consumer gets to work off the records that it has in hand, before it is told anyway. */
const drainMs = 2000
/** A cooperative consumer that is still busy gets this long, since it would repeat its last poll. */
const longestDrainMs = 60_000
/** One that fetches this often in a drain has time on its hands, and has paused the partitions that it leaves out. */
const idleFetches = 10
/** A request that waits behind a held heartbeat may be what the app is waiting for. */
const queuedMs = 100

/** It fetches only when its handler is idle. To join it waits for every fetcher, and one with no partitions sleeps. */
export const isKafkajs = ({ assignor }: Pick<Session, 'assignor'>): boolean => assignor === 'RoundRobinAssigner'

/** Java commits before its first join, goes on returning records, and does not commit when it revokes. */
export const isCooperative = ({ assignor }: Session): boolean => assignor?.includes('cooperative') === true

async function areCommitted(positions: Position[], groupId: string, link: Link): Promise<boolean> {
  const topics = positions.map(({ topic = '', partition }) => ({ name: topic, partitionIndexes: [partition] }))
  const response = await link.ask(offsetFetch, 5, { groupId, topics })
  const matches = ({ topic, partition, offset }: Position): boolean =>
    response.topics.some(
      ({ name, partitions }) =>
        name === topic &&
        partitions.some(
          ({ partitionIndex, committedOffset, errorCode }) =>
            partitionIndex === partition && errorCode === ErrorCode.NONE && [offset, -1n].includes(committedOffset),
        ),
    )
  return positions.every(matches)
}

/** One consumer's way out of its seat, from the command until it parks. It has what Kafka's own timeouts allow it. */
export class Departure {
  readonly slot: Slot
  /** Of the heartbeat that told it to revoke. */
  generation = -1
  /** It has been let into a round of its own, whose sync gives it nothing. */
  emptying = false
  #stage: Stage = 'Reading'
  readonly #group: Group
  readonly #fetches: Fetches
  readonly #onFree: () => void
  readonly #changes = new Signal()
  #withholding?: Withholding
  #draining?: Alarm
  #drains = 0
  #withheldFetches = 0
  #checking = false
  #cancelSilence?: () => void
  readonly #cancelDeadline: () => void

  constructor(slot: Slot, group: Group, fetches: Fetches, onFree: () => void) {
    this.slot = slot
    this.#group = group
    this.#fetches = fetches
    this.#onFree = onFree
    const { rebalanceTimeoutMs = assumed.rebalanceTimeoutMs } = slot.session
    this.#cancelDeadline = group.pod.after(rebalanceTimeoutMs, () => this.giveUp())
    slot.dropLeave()
    this.expectHeartbeat()
    if (isKafkajs(slot.session)) this.#drain()
  }

  get stage(): Stage {
    return this.#stage
  }

  /** Whether another pod may take the instance id. */
  get free(): boolean {
    return this.#stage !== 'Reading' && this.#stage !== 'Revoking'
  }

  /** At each heartbeat. Resolves to whether its answer should tell the consumer to revoke. */
  async isDue(link: Link): Promise<boolean> {
    const { session } = this.slot
    this.expectHeartbeat()
    if (session.owesRound) return false
    if (this.#stage !== 'Reading' || !(isKafkajs(session) || isCooperative(session))) return true
    const draining = this.#drain()
    // kafkajs awaits its heartbeat between two records, so that must not be held.
    if (isKafkajs(session)) return draining?.rung ?? true
    let queued: Alarm | undefined
    link.onNextRequest(() => {
      queued ??= this.#changes.alarm(queuedMs, this.#group.pod.after)
    })
    const hasRecords = (): boolean => this.#withholding !== undefined && !this.#positions()
    while (draining && !draining.rung && !queued?.rung && hasRecords()) await this.#changes.next()
    return !hasRecords() || (draining?.rung === true && this.#hasDrainedEnough())
  }

  /** Otherwise the next heartbeat begins another drain. */
  #hasDrainedEnough(): boolean {
    const busy = this.#withholding && this.#fetches.knows(this.#withholding) && this.#withheldFetches < idleFetches
    if (!busy || ++this.#drains * drainMs >= longestDrainMs) return true
    this.#draining = undefined
    this.#withheldFetches = 0
    return false
  }

  revoking(): void {
    if (this.#stage === 'Reading') this.#stage = 'Revoking'
  }

  /** The consumer could not be told, or is in a rebalance of its own. It reads on until the next heartbeat. */
  postpone(): void {
    if (this.#stage === 'Reading') this.#lift()
  }

  giveUp(): void {
    if (this.free) return
    if (this.slot.inUse) this.#group.note('gave_up', this.slot)
    this.#withhold()
    this.#become('GivenUp')
  }

  /** The consumer has parked, left or died. */
  end(): void {
    if (!this.free && this.slot.inUse) this.#group.note('let_go', this.slot)
    this.#lift()
    this.#become('LetGo')
  }

  #become(stage: Stage): void {
    this.#stage = stage
    this.#cancelSilence?.()
    this.#cancelDeadline()
    if (this.slot.inUse) this.slot.leave()
    this.#onFree()
  }

  /** A consumer that is frozen must lose its seat before Kafka ends its session, which would rebalance. */
  expectHeartbeat(): void {
    const { session } = this.slot
    const { sessionTimeoutMs = assumed.sessionTimeoutMs } = session
    const silent = (): void => (session.joining && this.slot.link ? this.expectHeartbeat() : this.giveUp())
    this.#cancelSilence?.()
    if (!this.free) this.#cancelSilence = this.#group.pod.after(Math.round((sessionTimeoutMs * 2) / 3), silent)
  }

  #withhold(): void {
    const { clientId = null, partitions } = this.slot.session
    if (this.#withholding || !partitions) return
    const onWithheld = (): void => {
      this.#withheldFetches++
      this.#withheld()
    }
    const withholding = { clientId, partitions, onWithheld }
    if (this.#fetches.withhold(withholding)) this.#withholding = withholding
  }

  /** Returns the alarm that ends the wait, unless records cannot be withheld. */
  #drain(): Alarm | undefined {
    this.#withhold()
    if (!this.#withholding) return undefined
    this.#draining ??= this.#changes.alarm(drainMs, this.#group.pod.after)
    this.#withheld()
    return this.#draining
  }

  #lift(): void {
    if (this.#withholding) this.#fetches.lift(this.#withholding)
    this.#draining?.cancel()
    this.#withholding = undefined
    this.#draining = undefined
    this.#changes.fire()
  }

  #positions(): Position[] | undefined {
    return this.#withholding && this.#fetches.positionsOf(this.#withholding)
  }

  #withheld(): void {
    this.#changes.fire()
    const { link, session } = this.slot
    const positions = isKafkajs(session) && !this.free && !this.#checking && this.#positions()
    if (!positions || !link) return
    const withholding = this.#withholding
    this.#checking = true
    areCommitted(positions, this.#group.id, link)
      .catch(() => false)
      .then((committed) => {
        this.#checking = false
        if (!committed || this.free || withholding !== this.#withholding) return
        this.#group.note('let_go', this.slot)
        this.#become('Idle')
      })
  }
}
