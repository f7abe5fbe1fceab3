import { appOf, type Container, type Pod } from '../model/workload.ts'
import { obstacleIn } from './blockage.ts'

/** What the kubelet says of a seat's app. A `run` names one life of it: the pod and when it started. */
export type Process =
  | { state: 'running'; run: string; startedAt: number; latestStartAt: number }
  /** Unless it is `final`, the kubelet may have started the next one `since`, and not have said so yet. */
  | { state: 'stopped'; run?: string; final: false; since: number; blocked: boolean }
  /** An exit in the second of the deletion may be a crash before it, after which a cut-off kubelet started the app. */
  | { state: 'stopped'; run?: string; final: true; mayHaveCrashed?: boolean }
  | { state: 'unknown'; run?: undefined }

const podKey = (pod: Pod): string => `${pod.uid.slice(-8)}.`
const runOf = (pod: Pod, startedAt: number): string => podKey(pod) + Math.floor(startedAt / 1000).toString(36)

export const ranIn = (run: string, pod: Pod | undefined): boolean => pod !== undefined && run.startsWith(podKey(pod))

/** A spec that names no container of this pod must not make its app look stopped. */
function appContainers(pod: Pod, named: string[] | undefined): Container[] {
  const app = appOf(pod.containers, named)
  return app.length > 0 ? app : pod.containers
}

/** The app's latest process to end in this pod. */
export function lastEnded(pod: Pod | undefined, named: string[] | undefined): Container['ended'] {
  const endings = pod ? appContainers(pod, named).flatMap(({ ended }) => ended ?? []) : []
  return endings.sort((a, b) => b.finishedAt - a.finishedAt)[0]
}

export function processOf(pod: Pod | undefined, named: string[] | undefined, unreachableNodes: string[]): Process {
  if (!pod) return { state: 'stopped', final: true }
  if (pod.node !== undefined && unreachableNodes.includes(pod.node)) return { state: 'unknown' }
  const app = appContainers(pod, named)
  const starts = app.filter(({ state }) => state === 'running').map(({ startedAt }) => startedAt ?? pod.createdAt)
  if (starts.length > 0) {
    // The oldest start, because a member may belong to any container that still runs.
    const startedAt = Math.min(...starts)
    return { state: 'running', run: runOf(pod, startedAt), startedAt, latestStartAt: Math.max(...starts) }
  }
  const ended = lastEnded(pod, named)
  const shutDown =
    pod.deletedAt !== undefined &&
    app.every(({ state }) => state === 'terminated') &&
    (ended?.finishedAt ?? 0) >= pod.deletedAt
  const run = ended && runOf(pod, ended.startedAt)
  if (pod.finished) return { state: 'stopped', run, final: true }
  if (shutDown) return { state: 'stopped', run, final: true, mayHaveCrashed: ended?.finishedAt === pod.deletedAt }
  const since = ended?.finishedAt ?? pod.createdAt
  return { state: 'stopped', run, final: false, since, blocked: obstacleIn(pod) !== undefined }
}
