import { setTimeout as sleep } from 'node:timers/promises'
import type { V1StatefulSet } from '@kubernetes/client-node'
import type { Api } from '../../kubernetes/api.ts'
import { pathOf } from '../../kubernetes/paths.ts'
import type { Cache } from '../kubernetes/cache.ts'
import { type StatefulSetView, statefulSetOf } from '../kubernetes/views.ts'

/** A new StatefulSet's first pod may overtake the watch by this much. */
const watchLag = { ms: 25, times: 20 }
const readEveryMs = 200

export type FindOwner = (namespace: string, name: string, uid: string) => Promise<StatefulSetView | undefined>

/**
 * Any pod can call the webhook, and the API server does not identify itself. But only those who can read a StatefulSet
 * or its pods know its UID. A wrong one takes the same way whether the StatefulSet exists or not.
 */
export function ownerFinder(api: Pick<Api, 'get'>, cache: Pick<Cache, 'statefulSets'>): FindOwner {
  let readAt = Number.NEGATIVE_INFINITY
  return async (namespace, name, uid) => {
    for (let waits = 0; waits < watchLag.times; waits++) {
      const watched = cache.statefulSets(namespace, [name]).find((set) => set.name === name && set.uid === uid)
      if (watched) return watched
      await sleep(watchLag.ms)
    }
    // The watch may have gone silent.
    if (performance.now() - readAt < readEveryMs) return undefined
    readAt = performance.now()
    const read = await api.get<V1StatefulSet>(pathOf('statefulsets', namespace, name)).catch(() => undefined)
    return read?.metadata?.uid === uid ? statefulSetOf(read) : undefined
  }
}
