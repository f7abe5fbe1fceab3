/**
 * Keeps a cache of one collection from going back in time. It is fed by a watch, which may be late, and by reads from
 * the API server, whose answers stand until the watch has passed them. Versions are resourceVersions.
 */
export class Mirror<T> {
  readonly #put: (key: string, item: T | undefined) => void
  #keys = new Set<string>()
  #watchedTo = 0
  /** The version at which each key was read, while that is ahead of the watch. */
  readonly #ahead = new Map<string, number>()

  /** `put` is called for each object that is new or changed, and with undefined for each that is gone. */
  constructor(put: (key: string, item: T | undefined) => void) {
    this.#put = put
  }

  /** A list replaces everything, even if its version is older, as after a restore of etcd. */
  listed(items: ReadonlyMap<string, T | undefined>, version: number): void {
    for (const key of this.#keys) if (!items.has(key)) this.#put(key, undefined)
    for (const [key, item] of items) this.#put(key, item)
    this.#keys = new Set(items.keys())
    this.#ahead.clear()
    this.#watchedTo = version
  }

  watched(key: string, item: T | undefined, version: number): void {
    if (version > (this.#ahead.get(key) ?? Number.NEGATIVE_INFINITY)) this.#set(key, item)
    this.#watchedTo = version
    for (const [read, readAt] of this.#ahead) if (readAt <= version) this.#ahead.delete(read)
  }

  read(key: string, item: T | undefined, version: number): void {
    if (version <= (this.#ahead.get(key) ?? this.#watchedTo)) return
    this.#ahead.set(key, version)
    this.#set(key, item)
  }

  #set(key: string, item: T | undefined): void {
    if (item === undefined) this.#keys.delete(key)
    else this.#keys.add(key)
    this.#put(key, item)
  }
}
