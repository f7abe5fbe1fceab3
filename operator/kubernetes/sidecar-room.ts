import type { Api } from '../../kubernetes/api.ts'
import { pathOf } from '../../kubernetes/paths.ts'
import { sidecarSpecOf } from '../../seats/admission/injection.ts'
import type { Requirements } from '../../seats/admission/pod-manifest.ts'
import type { Quota } from '../../seats/admission/quota.ts'
import type { LimitRange } from '../../seats/admission/resource-bounds.ts'
import { replacementObstacle } from '../../seats/admission/sidecar-fit.ts'
import { claimantsOf } from '../../seats/model/claims.ts'
import { setNameOf } from '../../seats/model/identity.ts'
import type { Resource } from '../../seats/model/resource.ts'
import type { Pod } from '../../seats/model/workload.ts'
import { ReadCache } from '../read-cache.ts'
import type { PodView } from './views.ts'

const maxAgeMs = 250

/** Reads what bounds a sidecar in a namespace. That is needed only as pods are created or replaced, so it is not watched. */
export class SidecarRoom {
  readonly #api: Api
  readonly #chartResources: Requirements
  // LimitRanges that are a little old serve an admission better than none.
  readonly #limitRanges = new ReadCache<LimitRange[]>({ fallbackMs: 600_000 })
  readonly #quotas = new ReadCache<Quota[]>()

  constructor(api: Api, chartResources: Requirements) {
    this.#api = api
    this.#chartResources = chartResources
  }

  limitRanges(namespace: string): Promise<LimitRange[]> {
    return this.#list(this.#limitRanges, pathOf('limitranges', namespace))
  }

  /** The same pods. Each that lacks its sidecar says why replacing it would not help, if it would not. */
  async explain(pods: PodView[], resource: Resource, overlapping: Resource[]): Promise<Pod[]> {
    const { namespace, spec } = resource
    if (spec.mode !== 'Proxy' || !pods.some(({ uninjectedSpec }) => uninjectedSpec)) return pods
    const lists = await Promise.all([
      this.limitRanges(namespace),
      this.#list(this.#quotas, pathOf('resourcequotas', namespace)),
    ]).catch(() => undefined)
    return pods.map((pod) => {
      if (!pod.uninjectedSpec) return pod
      if (!lists)
        return {
          ...pod,
          sidecarObstacle:
            "The namespace's LimitRanges and ResourceQuotas could not be listed. Give the operator the chart's RBAC rules.",
        }
      const [limitRanges, quotas] = lists
      const own = sidecarSpecOf(claimantsOf(namespace, setNameOf(pod.name), [resource, ...overlapping]))
      const fitting = { own, chartResources: this.#chartResources, limitRanges }
      return { ...pod, sidecarObstacle: replacementObstacle(pod.uninjectedSpec, fitting, quotas) }
    })
  }

  #list<T>(cache: ReadCache<T[]>, path: string): Promise<T[]> {
    const list = async (): Promise<T[]> => (await this.#api.list(path, {}, (item: T) => item)).items
    return cache.get(path, maxAgeMs, list)
  }
}
