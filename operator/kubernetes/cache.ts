import { setMaxListeners } from 'node:events'
import type { KubernetesObject } from '@kubernetes/client-node'
import type { Logger } from 'pino'
import type { Api } from '../../kubernetes/api.ts'
import { keyOf, type Plural, pathOf } from '../../kubernetes/paths.ts'
import { areRivals } from '../../seats/model/claims.ts'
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

/** The watched objects. It may be stale, so nothing is removed on its word alone. */
export class Cache {
  /** Told the key of each ConsumerGroup that a change concerns. */
  onChange: (key: string) => void = () => {}
  readonly #resources = new Store<Resource>(claimKeys)
  // Under its own name, and under those whose pods' ids its own could be taken for.
  readonly #sets = new Store<StatefulSetView>(({ namespace, name }) =>
    basesOf(name).map((base) => setKey(namespace, base)),
  )
  readonly #pods = new Store<PodView>((pod) => [
    setKeyOf(pod),
    ...pod.shutGates.map((name) => gateKey(pod.namespace, name)),
  ])

  /** Resolves once everything has been listed. */
  async start(api: Api, namespaces: string[], log: Logger, signal: AbortSignal): Promise<void> {
    setMaxListeners(0, signal)
    const watch = <Raw extends KubernetesObject, T>(
      plural: Plural,
      store: Store<T>,
      read: (object: Raw) => T | undefined,
      concerned: (before: T | undefined, after: T | undefined, key: string) => string[],
      query?: Record<string, string>,
    ): Promise<void>[] => {
      const put = (key: string, item: T | undefined): void => {
        for (const each of concerned(store.put(key, item), item, key)) this.onChange(each)
      }
      return namespaces.map((namespace) =>
        follow(api, { path: pathOf(plural, namespace), query, read, put }, log, signal),
      )
    }
    await Promise.all([
      ...watch('consumergroups', this.#resources, resourceOf, (before, after, key) =>
        before?.uid === after?.uid && before?.generation === after?.generation ? [] : [key],
      ),
      ...watch('statefulsets', this.#sets, statefulSetOf, (_before, _after, key) => this.#naming(`set ${key}`)),
      ...watch('pods', this.#pods, podOf, (before, after) => this.#concernedBy(after ?? before), {
        labelSelector: `${enabledLabel}=true`,
      }),
    ])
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

  resource(key: string): Resource | undefined {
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

  rivalsOf(resource: Resource): Resource[] {
    return this.#resources.find(...claimKeys(resource)).filter((other) => areRivals(resource, other))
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
