import { isDeepStrictEqual } from 'node:util'
import type { Sources } from '../../seats/model/environment.ts'
import { api } from '../../seats/model/resource.ts'
import { isRecord, type Manifest } from './documents.ts'
import { Refusal } from './fault.ts'
import { type Autoscaler, autoscaler, configMapData } from './schemas.ts'
import { faultAt, metadataOf } from './validation.ts'

/** Other projects have kinds of the same names. A wrong or missing version is kept, to be reported. */
function isKind({ value: { kind, apiVersion } }: Manifest, wanted: string, group: string): boolean {
  const [written = '', version] = typeof apiVersion === 'string' ? apiVersion.split('/') : []
  if (wanted === api.kind && written.includes('seatkeeper')) return true
  const sameKind = typeof kind === 'string' && kind.toLowerCase() === wanted.toLowerCase()
  return sameKind && (version === undefined || written === group || !written.includes('.'))
}

const apiGroups = { StatefulSet: 'apps', Deployment: 'apps', ConfigMap: '', Secret: '' }

const isLive = ({ value }: Manifest): boolean => isRecord(value.metadata) && value.metadata.uid !== undefined

/** The same object may come from Git and from the cluster. Then Git's spec is forecast with the cluster's status. */
function merged(first: Manifest, second: Manifest): Manifest {
  if (isLive(first) !== isLive(second)) {
    const [live, wanted] = isLive(first) ? [first, second] : [second, first]
    return { ...wanted, value: { ...wanted.value, status: live.value.status } }
  }
  if (isDeepStrictEqual(first.value, second.value)) return first
  const message = `is also defined, differently, in ${first.file}. Pass one environment at a time, such as the output of kustomize build.`
  throw new Refusal(faultAt(second, ['metadata', 'name'], message))
}

/** Finds the objects that matter among all that were read. */
export class Inventory {
  readonly groups: Manifest[]
  readonly #all: Manifest[]
  readonly #fallback: string

  /** An object without a namespace goes where kubectl -n sends it. If only one is written down, that is likely there. */
  constructor(all: Manifest[], namespace: string | undefined) {
    const groups = all.filter((manifest) => isKind(manifest, api.kind, api.group))
    const sets = all.filter((manifest) => isKind(manifest, 'StatefulSet', 'apps'))
    const only = (manifests: Manifest[]): string | undefined => {
      const written = new Set(manifests.flatMap((manifest) => metadataOf(manifest).namespace ?? []))
      return written.size === 1 ? [...written][0] : undefined
    }
    this.#all = all
    this.#fallback = namespace ?? only(groups) ?? only(sets) ?? 'default'
    this.groups = this.#distinct(groups)
  }

  namespaceOf(manifest: Manifest): string {
    return metadataOf(manifest).namespace ?? this.#fallback
  }

  find(kind: keyof typeof apiGroups, namespace: string, name: string): Manifest | undefined {
    const isIt = (manifest: Manifest): boolean =>
      metadataOf(manifest).name === name &&
      this.namespaceOf(manifest) === namespace &&
      isKind(manifest, kind, apiGroups[kind])
    return this.#distinct(this.#all.filter(isIt))[0]
  }

  get workloads(): Manifest[] {
    return this.#all.filter((each) => isKind(each, 'StatefulSet', 'apps') || isKind(each, 'Deployment', 'apps'))
  }

  sourcesIn(namespace: string): Sources {
    return {
      configMap: (name) => configMapData.safeParse(this.find('ConfigMap', namespace, name)?.value.data).data,
      secretKeys: (name) => {
        const { data, stringData } = this.find('Secret', namespace, name)?.value ?? {}
        const parts = [data, stringData].filter(isRecord)
        return parts.length > 0 ? parts.flatMap(Object.keys) : undefined
      },
    }
  }

  autoscalerOf(namespace: string, statefulSet: string): Autoscaler | undefined {
    return this.#all
      .filter(({ value: { kind } }) => kind === 'HorizontalPodAutoscaler' || kind === 'ScaledObject')
      .filter((manifest) => this.namespaceOf(manifest) === namespace)
      .map(({ value }) => autoscaler.safeParse(value.spec).data)
      .find((found) => found?.target.kind === 'StatefulSet' && found.target.name === statefulSet)
  }

  #distinct(manifests: Manifest[]): Manifest[] {
    const byName = new Map<string, Manifest>()
    for (const manifest of manifests) {
      const key = `${this.namespaceOf(manifest)}/${metadataOf(manifest).name}`
      const earlier = byName.get(key)
      byName.set(key, earlier ? merged(earlier, manifest) : manifest)
    }
    return [...byName.values()]
  }
}
