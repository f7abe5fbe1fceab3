import type { V1Node, V1Pod, V1StatefulSet } from '@kubernetes/client-node'
import { type Api, isRefusal } from '../../kubernetes/api.ts'
import { pathOf } from '../../kubernetes/paths.ts'
import { placeOf, setNameOf } from '../../seats/model/identity.ts'
import type { Resource } from '../../seats/model/resource.ts'
import { enabledLabel, type Pod } from '../../seats/model/workload.ts'
import type { World } from '../../seats/model/world.ts'
import { ReadCache } from '../read-cache.ts'
import type { Cache } from './cache.ts'
import { Exits, mayExitUnreported } from './exits.ts'
import type { SidecarRoom } from './sidecar-room.ts'
import { podOf, type StatefulSetView, statefulSetOf } from './views.ts'

export type Workload = Pick<World, 'statefulSets' | 'deployments' | 'pods' | 'unreachableNodes'>

const maxAgeMs = { node: 2000, deployment: 10_000 }

/** Reads what runs a ConsumerGroup: from the cache, and from the API server what is not watched. */
export class Workloads {
  readonly #api: Api
  readonly #cache: Cache
  readonly #exits: Exits
  readonly #room: SidecarRoom
  readonly #facts = new ReadCache<boolean>()
  readonly #unlabelled = new ReadCache<Pod[]>({ fallbackMs: 30_000 })

  constructor(api: Api, cache: Cache, room: SidecarRoom) {
    this.#room = room
    this.#api = api
    this.#cache = cache
    this.#exits = new Exits(api)
  }

  async read(resource: Resource): Promise<Workload> {
    const { namespace, name, spec, status } = resource
    const names = [...new Set([...spec.statefulSets, ...(status?.seats.map(({ pod }) => setNameOf(pod)) ?? [])])]
    const statefulSets = this.#cache.statefulSets(namespace, names)
    const labelled = await this.#room.explain(
      this.#cache.pods(namespace, names, name),
      resource,
      this.#cache.rivalsOf(resource),
    )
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
    for (const pod of reported) {
      for (const container of mayExitUnreported(pod, statefulSets, spec)) this.#exits.ask(namespace, pod, container)
    }
    const pods = reported.map((pod) => this.#exits.applyTo(pod))
    return { statefulSets, deployments, pods, unreachableNodes: await this.#unreachableNodes(pods, maxAgeMs.node) }
  }

  /** The same, with these pods and their StatefulSets as the API server has them now. */
  async confirm(namespace: string, workload: Workload, podNames: string[]): Promise<Workload> {
    const setNames = [...new Set(podNames.map(setNameOf))]
    const [rawSets, rawPods] = await Promise.all([
      Promise.all(setNames.map((name) => this.#api.get<V1StatefulSet>(pathOf('statefulsets', namespace, name)))),
      Promise.all(podNames.map((name) => this.#api.get<V1Pod>(pathOf('pods', namespace, name)))),
    ])
    const obstacleOf = ({ uid }: Pod) => workload.pods.find((known) => known.uid === uid)?.sidecarObstacle
    const pods = [
      ...workload.pods.filter(({ name }) => !podNames.includes(name)),
      ...rawPods
        .flatMap((pod) => (pod && podOf(pod)) ?? [])
        .map((pod) => ({ ...this.#exits.applyTo(pod), sidecarObstacle: obstacleOf(pod) })),
    ]
    return {
      deployments: workload.deployments,
      statefulSets: [
        ...workload.statefulSets.filter(({ name }) => !setNames.includes(name)),
        ...rawSets.flatMap((set) => (set ? statefulSetOf(set) : [])),
      ],
      pods,
      unreachableNodes: await this.#unreachableNodes(pods, maxAgeMs.node),
    }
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

  /** The node controller marks the pods of a lost node unready, so the nodes of the others need no look. */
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
