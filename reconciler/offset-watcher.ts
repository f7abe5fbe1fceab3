import { KafkaFailure } from '../kafka/cluster-api.ts'
import { followOffsets, type Progress } from '../seats/model/progress.ts'
import type { Observation, World } from '../seats/model/world.ts'
import type { Clock, GroupClient } from './ports.ts'

/** Just under two reconciles of a group at rest. */
const intervalMs = 9500
/** After readings have failed for this long, the last one is no longer shown. */
const keptMs = 45_000

/** A pattern that the broker resolves shows only in the assignment. */
const topicsIn = ({ members }: Observation): string[] => [
  ...new Set(members.flatMap(({ topics, assignment }) => [...topics, ...Object.keys(assignment)])),
]

/** Reads one group's offsets beside its reconciles, so that no hold or release waits for a partition's leader. */
export class OffsetWatcher {
  readonly #clock: Clock
  #progress?: Progress
  /** The topics that it last showed. Without them, all that it has offsets in are read. */
  #topics?: string[]
  #clusterId?: string
  #askedAt = Number.NEGATIVE_INFINITY
  /** When the first reading since the last good one was due. */
  #owedSince?: number
  #reading = false
  #fault?: unknown

  constructor(clock: Clock) {
    this.#clock = clock
  }

  get progress(): World['progress'] {
    const now = this.#clock.elapsed()
    return now - (this.#owedSince ?? now) >= keptMs ? 'Unreadable' : this.#progress
  }

  /** The lag at the last reading, unless that is out of date. */
  get records(): number | undefined {
    const fresh = this.#clock.elapsed() - this.#askedAt < keptMs && this.progress !== 'Unreadable'
    return fresh ? this.#progress?.records : undefined
  }

  /** Starts a reading if one is due. Throws what the last one failed with, unless that was Kafka's doing. */
  refresh(groupId: string, kafka: Observation, client: GroupClient): void {
    const [now, fault] = [this.#clock.elapsed(), this.#fault]
    this.#fault = undefined
    if (fault) throw fault
    if (!client.offsets || this.#reading || now - this.#askedAt < intervalMs) return
    // What happened in a long gap, or on another cluster, says nothing of the app's habits.
    if (kafka.clusterId !== this.#clusterId || now - this.#askedAt >= keptMs) this.#progress = undefined
    this.#clusterId = kafka.clusterId
    const topics = kafka.state === 'Stable' ? topicsIn(kafka) : []
    if (topics.length > 0) this.#topics = topics
    if (kafka.protocol === 'None' || kafka.protocol === 'Other') return

    this.#askedAt = now
    this.#owedSince ??= now
    this.#reading = true
    client
      .offsets(groupId, this.#topics)
      .then((offsets) => {
        const before = this.progress === 'Unreadable' ? undefined : this.#progress
        this.#progress = followOffsets(before, offsets, this.#clock.now())
        this.#owedSince = undefined
      })
      .catch((error) => {
        if (!(error instanceof KafkaFailure)) this.#fault = error
      })
      .finally(() => {
        this.#reading = false
      })
  }
}
