import type { V1ConfigMap } from '@kubernetes/client-node'
import { LRUCache } from 'lru-cache'
import type { Api } from '../../kubernetes/api.ts'
import { pathOf } from '../../kubernetes/paths.ts'
import { variableNames } from '../../seats/admission/variables.ts'
import { type Template, templateOf } from '../../seats/model/client-settings.ts'
import { configMapsOf } from '../../seats/model/environment.ts'
import type { Resource } from '../../seats/model/resource.ts'
import { appOf } from '../../seats/model/workload.ts'
import type { StatefulSetView } from './views.ts'

/** A ConfigMap reaches a pod only as that starts, so it is read again with each rollout, and otherwise seldom. */
const maxAgeMs = 600_000

interface Entry {
  version: string
  readAt: number
  template?: Template
}

/** Reads what pod templates tell their apps. It only feeds diagnoses, so no reconcile waits for a ConfigMap. */
export class Templates {
  readonly #api: Api
  /** By the UIDs of the resource and the StatefulSet. */
  readonly #entries = new LRUCache<string, Entry>({ ttl: 2 * maxAgeMs, ttlAutopurge: true })

  constructor(api: Api) {
    this.#api = api
  }

  of(resource: Resource, sets: StatefulSetView[]): Template[] {
    const now = performance.now()
    return sets.flatMap((set) => {
      if (!resource.spec.statefulSets.includes(set.name)) return []
      const [key, version] = [resource.uid + set.uid, `${resource.generation} ${set.generation}`]
      const last = this.#entries.get(key)
      if (last?.version === version && now - last.readAt < maxAgeMs) return last.template ?? []

      const entry = { version, readAt: now, template: last?.template }
      this.#entries.set(key, entry)
      void this.#read(resource, set, entry)
      return entry.template ?? []
    })
  }

  async #read({ namespace, spec }: Resource, set: StatefulSetView, entry: Entry): Promise<void> {
    const data = new Map<string, Record<string, string> | undefined>()
    for (const name of new Set(appOf(set.variables, spec.containers).flatMap(configMapsOf))) {
      // What cannot be read is unknown, and no drift.
      const found = await this.#api.get<V1ConfigMap>(pathOf('configmaps', namespace, name)).catch(() => undefined)
      data.set(name, found?.data)
    }
    const wanted = { containers: spec.containers, also: variableNames(spec).bootstrapServers }
    entry.template = templateOf(set, wanted, { configMap: (name) => data.get(name), secretKeys: () => undefined })
  }
}
