import { isDeepStrictEqual } from 'node:util'
import type { Sources } from '../../seats/model/environment.ts'
import { api } from '../../seats/model/resource.ts'
import { isRecord, type Manifest } from './documents.ts'
import { Refusal } from './fault.ts'
import { type Autoscaler, autoscaler } from './schemas.ts'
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

interface Contents {
  manifest: Manifest
  data: Record<string, string>
  /** In characters. */
  weight: number
}

const mostCharactersUsed = 64 * 2 ** 20
const weightOfKey = 100

function contentsOf(manifest: Manifest | undefined, kind: 'ConfigMap' | 'Secret'): Contents | undefined {
  if (!manifest) return undefined
  const entries = [manifest.value.data, manifest.value.stringData]
    .filter(isRecord)
    .flatMap(Object.entries)
    .map(([key, value]) => [key, kind === 'Secret' || typeof value === 'object' ? '' : String(value)] as const)
  const weight = entries.reduce((sum, [key, value]) => sum + weightOfKey + key.length + value.length, 0)
  // A Secret without keys is one that a controller fills in later.
  return kind === 'Secret' && entries.length === 0 ? undefined : { manifest, data: Object.fromEntries(entries), weight }
}

/** Finds the objects that matter among all that were read. */
export class Inventory {
  readonly groups: Manifest[]
  readonly #all: Manifest[]
  readonly #fallback: string
  readonly #byName = new Map<string, Manifest[]>()
  readonly #contents = new Map<string, Contents | undefined>()
  #room = mostCharactersUsed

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
    for (const manifest of all) {
      const key = this.#keyOf(manifest)
      if (!this.#byName.get(key)?.push(manifest)) this.#byName.set(key, [manifest])
    }
  }

  namespaceOf(manifest: Manifest): string {
    return metadataOf(manifest).namespace ?? this.#fallback
  }

  find(kind: keyof typeof apiGroups, namespace: string, name: string): Manifest | undefined {
    const named = this.#byName.get(`${namespace}/${name}`) ?? []
    return this.#distinct(named.filter((manifest) => isKind(manifest, kind, apiGroups[kind])))[0]
  }

  get workloads(): Manifest[] {
    return ['StatefulSet', 'Deployment'].flatMap((kind) =>
      this.#distinct(this.#all.filter((each) => isKind(each, kind, 'apps'))),
    )
  }

  sourcesIn(namespace: string): Sources {
    return {
      configMap: (name) => this.#dataOf('ConfigMap', namespace, name),
      secretKeys: (name) => {
        const data = this.#dataOf('Secret', namespace, name)
        return data && Object.keys(data)
      },
    }
  }

  /** A Secret's values are left out. Pods that all refer to one large object would multiply the work, so uses count. */
  #dataOf(kind: 'ConfigMap' | 'Secret', namespace: string, name: string): Record<string, string> | undefined {
    const key = `${kind}/${namespace}/${name}`
    if (!this.#contents.has(key)) this.#contents.set(key, contentsOf(this.find(kind, namespace, name), kind))
    const contents = this.#contents.get(key)
    this.#room -= contents?.weight ?? 0
    if (contents && this.#room < 0)
      throw new Refusal(
        faultAt(contents.manifest, [], "is too large to be used so often. Pass only the consumer's manifests."),
      )
    return contents?.data
  }

  autoscalerOf(namespace: string, statefulSet: string): Autoscaler | undefined {
    return this.#all
      .filter(({ value: { kind } }) => kind === 'HorizontalPodAutoscaler' || kind === 'ScaledObject')
      .filter((manifest) => this.namespaceOf(manifest) === namespace)
      .map(({ value }) => autoscaler.safeParse(value.spec).data)
      .find((found) => found?.target.kind === 'StatefulSet' && found.target.name === statefulSet)
  }

  #keyOf(manifest: Manifest): string {
    return `${this.namespaceOf(manifest)}/${metadataOf(manifest).name}`
  }

  #distinct(manifests: Manifest[]): Manifest[] {
    const byName = new Map<string, Manifest>()
    for (const manifest of manifests) {
      const key = this.#keyOf(manifest)
      const earlier = byName.get(key)
      byName.set(key, earlier ? merged(earlier, manifest) : manifest)
    }
    return [...byName.values()]
  }
}
