import type { KubernetesObject, V1Node } from '@kubernetes/client-node'
import { type Api, isRefusal } from '../../kubernetes/api.ts'
import { type Plural, pathOf } from '../../kubernetes/paths.ts'
import type { Workload } from '../../reconciler/ports.ts'
import { placeOf, setNameOf } from '../../seats/model/identity.ts'
import type { Resource } from '../../seats/model/resource.ts'
import { enabledLabel, type Pod } from '../../seats/model/workload.ts'
import { ReadCache } from '../read-cache.ts'
import type { Cache } from './cache.ts'
import { Exits, mayExitUnreported } from './exits.ts'
import type { SidecarRoom } from './sidecar-room.ts'
import { Templates } from './templates.ts'
import { type PodView, podOf, type StatefulSetView, statefulSetOf } from './views.ts'

/** What is known of pods beyond their status. */
export interface Insight {
  reportsOf: (pods: Pod[]) => Workload['reports']
  /** Whether their logs may be opened. */
  podLogs?: boolean
}

/** More objects than this are read with one list of their namespace. */
const mostSingleReads = 32
const maxAgeMs = { node: 2000, deployment: 10_000 }

const setNamesOf = ({ spec, status }: Resource): string[] => [
  ...new Set([...spec.statefulSets, ...(status?.seats.map(({ pod }) => setNameOf(pod)) ?? [])]),
]

/** Reads what runs a ConsumerGroup: from the cache, and from the API server what is not watched. */
export class Workloads {
  readonly #api: Api
  readonly #cache: Cache
  readonly #insight: Insight
  readonly #exits: Exits
  readonly #room: SidecarRoom
  readonly #templates: Templates
  readonly #facts = new ReadCache<boolean>()
  readonly #unlabelled = new ReadCache<Pod[]>({ fallbackMs: 30_000 })

  constructor(api: Api, cache: Cache, room: SidecarRoom, insight: Insight) {
    this.#room = room
    this.#insight = insight
    this.#api = api
    this.#cache = cache
    this.#exits = new Exits(api)
    this.#templates = new Templates(api)
  }

  watched(resource: Resource, names = setNamesOf(resource)): { statefulSets: StatefulSetView[]; pods: PodView[] } {
    const { namespace, name } = resource
    return { statefulSets: this.#cache.statefulSets(namespace, names), pods: this.#cache.pods(namespace, names, name) }
  }

  async read(resource: Resource): Promise<Workload> {
    const { namespace, spec, status } = resource
    const names = setNamesOf(resource)
    const { statefulSets, pods: watched } = this.watched(resource, names)
    const labelled = await this.#room.explain(watched, resource, this.#cache.overlappingWith(resource))
    const adopting = status?.seats.some(({ state, uninjected }) => state === 'Unmanaged' || uninjected) ?? true
    const incomplete = statefulSets.filter((set) => {
      const cached = labelled.filter((pod) => setNameOf(pod.name) === set.name).length
      return names.includes(set.name) && cached < (adopting || !set.labelled ? Math.max(set.pods, set.replicas) : 0)
    })
    const absent = spec.statefulSets.filter((wanted) => !statefulSets.some((set) => set.name === wanted))
    const [unlabelled, deployments] = await Promise.all([
      Promise.all(incomplete.map((set) => this.#unlabelledPodsOf(set))),
      this.#those(
        absent,
        maxAgeMs.deployment,
        (each) => pathOf('deployments', namespace, each),
        (found) => found !== undefined,
      ),
    ])
    const reported = [...new Map([...labelled, ...unlabelled.flat()].map((pod) => [pod.name, pod])).values()]
    const reports = this.#insight.reportsOf(reported)
    for (const pod of this.#insight.podLogs ? reported : []) {
      for (const container of mayExitUnreported(pod, statefulSets, spec, reports.get(pod.uid)))
        this.#exits.ask(namespace, pod, container)
    }
    const pods = reported.map((pod) => this.#exits.applyTo(pod))
    return {
      statefulSets,
      deployments,
      templates: this.#templates.of(resource, statefulSets),
      pods,
      reports,
      unreachableNodes: await this.#unreachableNodes(pods, maxAgeMs.node),
    }
  }

  /** The same, with these pods and their StatefulSets as the API server has them now. */
  async confirm(namespace: string, workload: Workload, podNames: string[]): Promise<Workload> {
    const named = new Set(podNames)
    const setNames = [...new Set(podNames.map(setNameOf))]
    const [sets, fresh] = await Promise.all([
      this.#readNow('statefulsets', namespace, setNames, statefulSetOf),
      this.#readNow('pods', namespace, podNames, podOf),
    ])
    for (const { name, item, version } of sets) this.#cache.confirmStatefulSet(namespace, name, item, version)
    for (const { name, item, version } of fresh) this.#cache.confirmPod(namespace, name, item, version)
    const obstacleOf = ({ uid }: Pod) => workload.pods.find((known) => known.uid === uid)?.sidecarObstacle
    const pods = [
      ...workload.pods.filter(({ name }) => !named.has(name)),
      ...fresh.flatMap(({ item }) => (item ? { ...this.#exits.applyTo(item), sidecarObstacle: obstacleOf(item) } : [])),
    ]
    return {
      deployments: workload.deployments,
      statefulSets: [
        ...workload.statefulSets.filter(({ name }) => !setNames.includes(name)),
        ...sets.flatMap(({ item }) => item ?? []),
      ],
      pods,
      reports: this.#insight.reportsOf(pods),
      unreachableNodes: await this.#unreachableNodes(pods, maxAgeMs.node),
    }
  }

  /** Reads with lists, because only a list says at which version an object was absent. */
  async #readNow<Raw extends KubernetesObject, T>(
    plural: Plural,
    namespace: string,
    names: string[],
    view: (object: Raw) => T | undefined,
  ): Promise<{ name: string; item?: T; version: string }[]> {
    const read = async (wanted: Set<string>, query: Record<string, string>) => {
      const { items, version } = await this.#api.list(pathOf(plural, namespace), query, (object: Raw) => {
        const name = object.metadata?.name ?? ''
        return [name, wanted.has(name) ? view(object) : undefined] as const
      })
      const found = new Map(items)
      return [...wanted].map((name) => ({ name, item: found.get(name), version }))
    }
    if (names.length > mostSingleReads) return read(new Set(names), {})
    const reads = names.map((name) => read(new Set([name]), { fieldSelector: `metadata.name=${name}` }))
    return (await Promise.all(reads)).flat()
  }

  /** Only labelled pods are watched. Others exist while a StatefulSet is being adopted or let go. */
  #unlabelledPodsOf({ namespace, name, selector }: StatefulSetView): Promise<Pod[]> {
    return this.#unlabelled.get(pathOf('statefulsets', namespace, name), 0, async () => {
      const { items } = await this.#api.list(
        pathOf('pods', namespace),
        { labelSelector: `${selector},${enabledLabel}!=true` },
        podOf,
      )
      return items.flatMap((pod) => (pod && placeOf(pod.name)?.statefulSet === name ? pod : []))
    })
  }

  /** The node controller marks the pods of a lost node unready, so the nodes of the others need not be read. */
  #unreachableNodes(pods: Pod[], maxAge: number): Promise<string[]> {
    const doubtful = pods.flatMap(({ ready, deletedAt, node }) =>
      node && (!ready || deletedAt !== undefined) ? node : [],
    )
    const isLost = (node: V1Node | undefined): boolean =>
      !node?.status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True')
    return this.#those([...new Set(doubtful)], maxAge, (name) => pathOf('nodes', '', name), isLost)
  }

  async #those<T>(
    names: string[],
    maxAge: number,
    pathTo: (name: string) => string,
    test: (object: T | undefined) => boolean,
  ): Promise<string[]> {
    const answers = await Promise.allSettled(
      names.map(pathTo).map((path) => this.#facts.get(path, maxAge, () => this.#api.get<T>(path).then(test))),
    )
    for (const answer of answers) if (answer.status === 'rejected' && isRefusal(answer.reason)) throw answer.reason
    // What cannot be read just now is not known to be so.
    return names.filter((_, index) => answers[index]?.status === 'fulfilled' && answers[index].value)
  }
}
