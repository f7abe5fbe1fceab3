import type { V1ObjectMeta } from '@kubernetes/client-node'
import type { Api } from '../../kubernetes/api.ts'
import { pathOf } from '../../kubernetes/paths.ts'
import { injectionFor } from '../../seats/admission/injection.ts'
import type { PatchStep, PodManifest } from '../../seats/admission/pod-manifest.ts'
import { patchFor } from '../../seats/admission/pod-patch.ts'
import type { SidecarSettings } from '../../seats/admission/sidecar-container.ts'
import { claimantsOf } from '../../seats/model/claims.ts'
import { type Place, placeOf } from '../../seats/model/identity.ts'
import type { Resource } from '../../seats/model/resource.ts'
import type { Cache } from '../kubernetes/cache.ts'
import type { Connections } from '../kubernetes/secrets.ts'
import type { SidecarRoom } from '../kubernetes/sidecar-room.ts'
import { resourceOf, type StatefulSetView } from '../kubernetes/views.ts'
import { ReadCache } from '../read-cache.ts'
import { ownerFinder } from './owners.ts'

export type NewPod = PodManifest & { metadata: V1ObjectMeta }
export type Admission =
  | { patch: PatchStep[]; instanceId: string }
  | { skipped: string; patch?: PatchStep[] }
  /** The caller may be anyone, so the reason rests on its request alone. */
  | { unknown: string }
export type Admit = (namespace: string, pod: NewPod) => Promise<Admission>

export interface Admitting {
  api: Api
  cache: Cache
  connections: Connections
  clusterName: string
  sidecar: () => SidecarSettings
  room: SidecarRoom
}

const listMaxAgeMs = 250

export function admitter({ api, cache, connections, clusterName, sidecar, room }: Admitting): Admit {
  const lists = new ReadCache<Resource[]>({ fallbackMs: 10_000 })
  const findOwner = ownerFinder(api, cache)

  async function claimants(namespace: string, statefulSet: string): Promise<Resource[]> {
    const list = async (): Promise<Resource[]> =>
      (await api.list(pathOf('consumergroups', namespace), {}, resourceOf)).items
    const cached = cache.resourcesNaming(namespace, statefulSet)
    // A ConsumerGroup applied just before its StatefulSet may not be in the cache yet.
    const candidates = cached.length > 0 ? cached : await lists.get(namespace, listMaxAgeMs, list)
    const naming = candidates.filter(({ spec }) => spec.statefulSets.includes(statefulSet))
    const all = [...naming.flatMap((resource) => cache.overlappingWith(resource)), ...naming]
    return claimantsOf(namespace, statefulSet, [...new Map(all.map((resource) => [resource.uid, resource])).values()])
  }

  async function inject(pod: NewPod, place: Place, set: StatefulSetView): Promise<Admission> {
    const { namespace, name } = set
    const [first, ...others] = await claimants(namespace, name)
    if (!first) return { skipped: `no ConsumerGroup manages the StatefulSet ${name}` }
    const connection = first.spec.mode === 'Proxy' ? await connections.of(first) : undefined
    // Without a sidecar the pod still works, with the broker settings in its template.
    if (connection && 'reason' in connection) return { skipped: connection.message }
    const injection = injectionFor([first, ...others], place, {
      cluster: clusterName,
      connection,
      set,
      now: Date.now(),
    })
    const { patch, obstacle } = patchFor(pod, injection, sidecar(), connection && (await room.limitRanges(namespace)))
    return obstacle ? { skipped: obstacle, patch } : { patch, instanceId: injection.instanceId }
  }

  return async (namespace, pod) => {
    const place = placeOf(pod.metadata.name ?? '')
    const owner = pod.metadata.ownerReferences?.find(({ controller }) => controller)
    if (!place || owner?.kind !== 'StatefulSet' || !owner.uid) return { unknown: 'it belongs to no StatefulSet' }
    const set = await findOwner(namespace, place.statefulSet, owner.uid)
    return set ? inject(pod, place, set) : { unknown: 'the operator does not know its StatefulSet' }
  }
}
