import type { StoredResource } from '../../reconciler/ports.ts'
import type { Resource } from '../../seats/model/resource.ts'
import type { Pod, StatefulSet } from '../../seats/model/workload.ts'

interface Kinds {
  pods: Pod
  statefulSets: StatefulSet
  resources: StoredResource
}

export type Kind = keyof Kinds

/** What the API server holds, or a cache of it, by name. An object is replaced, never changed. */
export type Objects = { readonly [K in Kind]: Map<string, Kinds[K]> }

export const noObjects = (): Objects => ({ pods: new Map(), statefulSets: new Map(), resources: new Map() })

export interface Change {
  kind: Kind
  name: string
  /** Undefined if it was deleted. */
  object: Kinds[Kind] | undefined
  version: number
}

/** The API server, with one namespace. */
export class Api {
  readonly objects = noObjects()
  readonly unreachableNodes = new Set<string>()
  readonly watchers: ((change: Change) => void)[] = []
  version = 0

  put<K extends Kind>(kind: K, name: string, object: Kinds[K] | undefined): void {
    const objects: Objects[K] = this.objects[kind]
    if (object) objects.set(name, object)
    else objects.delete(name)
    const change = { kind, name, object, version: ++this.version }
    for (const watcher of this.watchers) watcher(change)
  }

  /** Returns the resource's new version. */
  apply(resource: Resource): string {
    const version = `${this.version + 1}`
    this.put('resources', resource.name, { ...resource, version })
    return version
  }
}

/** Kubernetes keeps times in whole seconds. */
export const inSeconds = (ms: number): number => ms - (ms % 1000)
