import { setMaxListeners } from 'node:events'
import { isDeepStrictEqual } from 'node:util'
import type { KubernetesObject } from '@kubernetes/client-node'
import type { Logger } from 'pino'
import type { Api } from '../../kubernetes/api.ts'
import { keyOf, type Plural, pathOf } from '../../kubernetes/paths.ts'
import { Mirror } from '../../reconciler/mirror.ts'
import type { StoredResource } from '../../reconciler/ports.ts'
import { overlap } from '../../seats/model/claims.ts'
import { basesOf, placeOf } from '../../seats/model/identity.ts'
import type { Resource } from '../../seats/model/resource.ts'
import { enabledLabel } from '../../seats/model/workload.ts'
import { Store } from './store.ts'
import { type PodView, podOf, resourceOf, type StatefulSetView, statefulSetOf } from './views.ts'
import { follow } from './watch.ts'

const setKey = (namespace: string, name: string): string => `set ${keyOf(namespace, name)}`
const gateKey = (namespace: string, resource: string): string => `gate ${keyOf(namespace, resource)}`
const setKeyOf = ({ namespace, name }: PodView): string => setKey(namespace, placeOf(name)?.statefulSet ?? '')
const claimKeys = ({ namespace, spec }: Resource): string[] => [
  `group ${spec.groupId}`,
  ...spec.statefulSets.map((name) => setKey(namespace, name)),
]

/** By namespace, where the empty name stands for all. */
type Mirrors<T> = Map<string, Mirror<T>>

function confirm<T>(mirrors: Mirrors<T>, namespace: string, name: string, item: T | undefined, version: string): void {
  const mirror = mirrors.get(namespace) ?? mirrors.get('')
  mirror?.read(keyOf(namespace, name), item, Number(version))
}

/** The watched objects. It may be stale, so nothing is removed on its word alone. */
export class Cache {
  /** Told the key of each ConsumerGroup that a change concerns. */
  onChange: (key: string) => void = () => {}
  readonly #resources = new Store<StoredResource>(claimKeys)
  // Under its own name, and under those whose pods' ids its own could be taken for.
  readonly #sets = new Store<StatefulSetView>(({ namespace, name }) =>
    basesOf(name).map((base) => setKey(namespace, base)),
  )
  readonly #pods = new Store<PodView>((pod) => [
    setKeyOf(pod),
    ...pod.shutGates.map((name) => gateKey(pod.namespace, name)),
  ])

  readonly #setMirrors: Mirrors<StatefulSetView> = new Map()
  readonly #podMirrors: Mirrors<PodView> = new Map()

  /** Resolves once everything has been listed. */
  async start(api: Api, namespaces: string[], log: Logger, signal: AbortSignal): Promise<void> {
    setMaxListeners(0, signal)
    const watch = <Raw extends KubernetesObject, T>(
      plural: Plural,
      store: Store<T>,
      mirrors: Mirrors<T>,
      read: (object: Raw) => T | undefined,
      concerned: (before: T | undefined, after: T | undefined, key: string) => string[],
      query?: Record<string, string>,
    ): Promise<void>[] => {
      const put = (key: string, item: T | undefined): void => {
        if (isDeepStrictEqual(store.get(key), item)) return
        for (const each of concerned(store.put(key, item), item, key)) this.onChange(each)
      }
      return namespaces.map((namespace) => {
        const mirror = new Mirror(put)
        mirrors.set(namespace, mirror)
        return follow(api, { path: pathOf(plural, namespace), query, read, mirror }, log, signal)
      })
    }
    await Promise.all([
      ...watch('consumergroups', this.#resources, new Map(), resourceOf, (before, after, key) =>
        before?.uid === after?.uid &&
        before?.generation === after?.generation &&
        before?.request?.id === after?.request?.id
          ? []
          : [key],
      ),
      ...watch('statefulsets', this.#sets, this.#setMirrors, statefulSetOf, (_before, _after, key) =>
        this.#naming(`set ${key}`),
      ),
      ...watch('pods', this.#pods, this.#podMirrors, podOf, (before, after) => this.#concernedBy(after ?? before), {
        labelSelector: `${enabledLabel}=true`,
      }),
    ])
  }

  /** Takes what the API server has just said, so that a late watch cannot undo it. */
  confirmPod(namespace: string, name: string, pod: PodView | undefined, version: string): void {
    confirm(this.#podMirrors, namespace, name, pod?.labelled ? pod : undefined, version)
  }

  confirmStatefulSet(namespace: string, name: string, set: StatefulSetView | undefined, version: string): void {
    confirm(this.#setMirrors, namespace, name, set, version)
  }

  #naming(indexKey: string): string[] {
    return this.#resources.find(indexKey).map(({ namespace, name }) => keyOf(namespace, name))
  }

  #concernedBy(pod: PodView | undefined): string[] {
    return pod ? [...this.#naming(setKeyOf(pod)), ...pod.shutGates.map((name) => keyOf(pod.namespace, name))] : []
  }

  /** Every ConsumerGroup that exists, or that a pod still waits for. */
  keys(): string[] {
    const waitedFor = this.#pods.entries().flatMap(([, pod]) => this.#concernedBy(pod))
    return [...new Set([...this.#resources.entries().map(([key]) => key), ...waitedFor])]
  }

  resource(key: string): StoredResource | undefined {
    return this.#resources.get(key)
  }

  pod(namespace: string, name: string): PodView | undefined {
    return this.#pods.get(keyOf(namespace, name))
  }

  /** For news of a pod that does not come from the API server. */
  touch(namespace: string, name: string): void {
    for (const key of this.#concernedBy(this.pod(namespace, name))) this.onChange(key)
  }

  resourcesNaming(namespace: string, statefulSet: string): Resource[] {
    return this.#resources.find(setKey(namespace, statefulSet))
  }

  overlappingWith(resource: Resource): Resource[] {
    return this.#resources.find(...claimKeys(resource)).filter((other) => overlap(resource, other))
  }

  /** Those named, and their lookalikes. */
  statefulSets(namespace: string, names: string[]): StatefulSetView[] {
    return this.#sets.find(...names.map((name) => setKey(namespace, name)))
  }

  /** The labelled pods of these StatefulSets, and any other that waits at this resource's gate. */
  pods(namespace: string, statefulSets: string[], resource: string): PodView[] {
    return this.#pods.find(gateKey(namespace, resource), ...statefulSets.map((name) => setKey(namespace, name)))
  }
}
