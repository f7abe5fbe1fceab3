import type { Status } from '../seats/model/status.ts'
import { isSame } from './equality.ts'
import type { Ports, StoredResource } from './ports.ts'

/** Every write puts the whole status into etcd, so a large group's waits a second for each of this many seats. */
const seatsPerSecond = 100

/**
 * Keeps the stored status equal to the latest. Each write names the version that it replaces, so one that arrives after
 * the next leader has written is refused.
 */
export class StatusWriter {
  /** Ahead of the stored status while a write fails or waits. */
  latest?: Status
  readonly #key: string
  readonly #ports: Ports
  /** The resource as it was last read or written. */
  #stored: Pick<StoredResource, 'version' | 'status'>
  /** The versions that led up to it, which a stale cache may still show. */
  readonly #superseded = new Set<string>()
  #writtenAt = Number.NEGATIVE_INFINITY
  #changedAt: number
  #urgent = false

  constructor(key: string, resource: StoredResource, ports: Ports) {
    this.#key = key
    this.#ports = ports
    this.#stored = resource
    this.latest = resource.status
    this.#changedAt = ports.clock.elapsed()
  }

  /** An urgent status skips a large group's wait. Returns the last one if it is the same, so that one copy is kept. */
  update(status: Status, urgent: boolean): Status {
    if (!this.latest || !isSame(status, this.latest)) {
      this.latest = status
      this.#changedAt = this.#ports.clock.elapsed()
    }
    this.#urgent ||= urgent || !this.hasStoredCommands
    return this.latest
  }

  get unchangedForMs(): number {
    return this.#ports.clock.elapsed() - this.#changedAt
  }

  get hasStoredCommands(): boolean {
    return isSame(this.latest?.commands, this.#stored.status?.commands)
  }

  /** `cached` shows whether someone else has changed the resource. */
  async write(cached: StoredResource): Promise<void> {
    const { store, confirm, clock } = this.#ports
    if (cached.version === this.#stored.version) this.#caughtUp(cached)
    else if (!this.#superseded.has(cached.version)) this.#learn(cached)
    const status = this.latest
    if (!status) return

    this.#urgent ||= status.observedGeneration !== this.#stored.status?.observedGeneration
    const waitMs = Math.floor(status.seats.length / seatsPerSecond) * 1000
    if (!this.#urgent && clock.elapsed() - this.#writtenAt < waitMs) return

    while (!isSame(status, this.#stored.status)) {
      // The version is from before this check, so it is from before any write of the next leader.
      if (!this.#ports.leads()) return
      const version = await store.status(cached, status, this.#stored.version)
      if (version !== undefined) {
        this.#learn({ version, status })
        this.#writtenAt = clock.elapsed()
        break
      }
      const current = await confirm.resource(this.#key)
      if (current?.uid !== cached.uid) return
      this.#learn(current)
    }
    this.#urgent = false
  }

  /** The cache has the last write. Its copy of the status then serves for both. */
  #caughtUp({ version, status }: StoredResource): void {
    this.#superseded.clear()
    if (!isSame(status, this.latest)) return
    this.#stored = { version, status }
    this.latest = status
  }

  #learn(stored: Pick<StoredResource, 'version' | 'status'>): void {
    this.#superseded.add(this.#stored.version)
    this.#stored = stored
  }
}
