import type { V1Pod } from '@kubernetes/client-node'
import { type Api, failedWith } from '../../kubernetes/api.ts'
import { pathOf } from '../../kubernetes/paths.ts'
import { sidecarName } from '../../seats/admission/sidecar-container.ts'
import { placeOf } from '../../seats/model/identity.ts'
import type { Report } from '../../seats/model/report.ts'
import type { Spec } from '../../seats/model/resource.ts'
import { appOf, type Container, type Pod, type StatefulSet, wants } from '../../seats/model/workload.ts'

interface Question {
  askedAt: number
  /** A request is under way, or the API server has refused one. */
  closed: boolean
  exited?: boolean
}

/** The kubelet ends the log of an exited container at once, so one that stays open this long is alive. */
const patienceMs = 5000
const forgetAfterMs = 60_000

const keyOf = (pod: Pod, { name }: Container): string => `${pod.uid}/${name}`
const runs = ({ state }: Container): boolean => state === 'running'

/** A consumer that is connected runs, and one that has left needs no exit. One that only disconnected may do either. */
function tellsEnough(report: Report | undefined, { groupId }: Spec): boolean {
  const slots = report?.slots.filter((slot) => slot.groupId === groupId) ?? []
  return slots.length > 0 && slots.every(({ state }) => state === 'Connected' || state === 'Left')
}

/** The app containers of a pod that is going for good, if another container could hide their exit. */
export function mayExitUnreported(pod: Pod, sets: StatefulSet[], spec: Spec, report?: Report): Container[] {
  const place = placeOf(pod.name)
  if (!place || pod.deletedAt === undefined || tellsEnough(report, spec)) return []
  const set = sets.find(({ name }) => name === place.statefulSet)
  if (wants(set, place.ordinal) && set.labelled && spec.statefulSets.includes(set.name)) return []
  const app = appOf(pod.containers, spec.containers)
  const others = [...pod.containers, ...pod.initContainers].filter((each) => !app.includes(each))
  return others.some((each) => runs(each) && each.name !== sidecarName) ? app.filter(runs) : []
}

/**
 * The kubelet reports no container of a deleted pod as terminated until all of them are (kubernetes#106896), so a mesh
 * proxy that drains slowly hides the app's exit. The end of the app's log stream gives it away.
 */
export class Exits {
  readonly #api: Pick<Api, 'get' | 'endsEmpty'>
  readonly #questions = new Map<string, Question>()

  constructor(api: Pick<Api, 'get' | 'endsEmpty'>) {
    this.#api = api
  }

  /** Asks in the background, so that no reconcile waits for a kubelet. */
  ask(namespace: string, pod: Pod, container: Container): void {
    const now = Date.now()
    for (const [key, { askedAt }] of this.#questions) if (now - askedAt > forgetAfterMs) this.#questions.delete(key)
    const question = this.#questions.get(keyOf(pod, container)) ?? { askedAt: now, closed: false }
    question.askedAt = now
    this.#questions.set(keyOf(pod, container), question)
    if (question.closed) return
    question.closed = true
    this.#hasExited(namespace, pod, container).then(
      (exited) => Object.assign(question, exited ? { exited } : { closed: false }),
      // Any failure leaves the matter to the kubelet's own report.
      (error) => Object.assign(question, { closed: failedWith(error, 403) }),
    )
  }

  /** The pod as the kubelet would report it if it were up to date. */
  applyTo(pod: Pod): Pod {
    if (pod.deletedAt === undefined) return pod
    const containers = pod.containers.map(
      (container): Container =>
        this.#questions.get(keyOf(pod, container))?.exited ? { ...container, state: 'terminated' } : container,
    )
    return { ...pod, containers }
  }

  async #hasExited(namespace: string, { name, uid }: Pod, container: Container): Promise<boolean> {
    const query = { container: container.name, follow: 'true', tailLines: '0', limitBytes: '1' }
    // The kubelet writes its own errors into the body, so only an empty one counts.
    const logEnds = (): Promise<boolean> =>
      this.#api.endsEmpty(pathOf('pods', namespace, name, 'log'), query, AbortSignal.timeout(patienceMs))
    // A stream also ends when the API server loses the kubelet, but then the next request fails.
    if (!(await logEnds()) || !(await logEnds())) return false
    return (await this.#api.get<V1Pod>(pathOf('pods', namespace, name)))?.metadata?.uid === uid
  }
}
