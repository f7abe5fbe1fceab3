import type { Pod, StatefulSet } from '../../seats/model/workload.ts'

/** What the API server holds, or a cache of it. An object is replaced, never changed. */
export class Objects {
  readonly pods = new Map<string, Pod>()
  readonly statefulSets = new Map<string, StatefulSet>()
}

export type Change = (objects: Objects) => unknown

export class Api extends Objects {
  readonly unreachableNodes = new Set<string>()
  readonly watchers: ((kind: keyof Objects, change: Change) => void)[] = []

  write(kind: keyof Objects, change: Change): void {
    change(this)
    for (const watcher of this.watchers) watcher(kind, change)
  }
}

/** Kubernetes keeps times in whole seconds. */
export const inSeconds = (ms: number): number => ms - (ms % 1000)
