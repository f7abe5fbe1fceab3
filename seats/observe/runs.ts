import type { Context } from '../model/context.ts'
import { type SlotReport, type StandbyReport, slotsIn, standbyIn } from '../model/report.ts'
import { appOf, type Pod } from '../model/workload.ts'

/** One life of one container. */
export interface Run {
  /** The end of the pod's UID, the container's position and the run's number, such as `5f2c91d0.0.3`. */
  id: string
  position: number
  /** Counted from 1. A container that has never started is at 0. */
  number: number
  running: boolean
  /** How many of the container's runs are over. */
  ended: number
}

/** A seat's own pod, which may be missing. */
export interface Home {
  pod?: Pod
  /** The latest run of each container that may hold a consumer. */
  runs: Run[]
  /** The pod exists and is not shutting down. */
  staying: boolean
  /** What the kubelet last said may be long out of date. */
  nodeLost: boolean
  /** The sidecar's slots in the pod's own seat, if it reports. */
  slots?: SlotReport[]
  standby?: StandbyReport
}

export const podKeyOf = (pod: Pod): string => pod.uid.slice(-8)

export const runIdOf = (pod: Pod, position: number, number: number): string => `${podKeyOf(pod)}.${position}.${number}`

export const ranIn = (id: string | undefined, pod: Pod | undefined): boolean =>
  pod !== undefined && id?.startsWith(podKeyOf(pod)) === true

/** Undefined for an id that names only its pod, as a stored one may. */
export function parseRunId(id = ''): Pick<Run, 'position' | 'number'> | undefined {
  const [first, second] = [id.indexOf('.'), id.lastIndexOf('.')]
  return first === second
    ? undefined
    : { position: Number(id.slice(first + 1, second)), number: Number(id.slice(second + 1)) }
}

export const isRunning = (id: string | undefined, { runs }: Home): boolean =>
  runs.some((run) => run.running && run.id === id)

export const hasShutDown = ({ staying, runs }: Home): boolean => !staying && !runs.some(({ running }) => running)

function runsOf(pod: Pod, named: string[] | undefined): Run[] {
  const app = appOf(pod.containers, named)
  // A spec that names no container of this pod must not make its app look stopped.
  return (app.length > 0 ? app : pod.containers).map((container) => {
    const [position, number] = [pod.containers.indexOf(container), container.runs]
    const running = container.state === 'running' && !pod.finished
    return { id: runIdOf(pod, position, number), position, number, running, ended: number - Number(running) }
  })
}

export function homeOf(pod: Pod | undefined, { resource: { spec }, reports, unreachableNodes }: Context): Home {
  if (!pod) return { runs: [], staying: false, nodeLost: false }
  const report = reports.get(pod.uid)
  return {
    pod,
    runs: runsOf(pod, spec.containers),
    staying: pod.deletedAt === undefined && !pod.finished && !report?.terminating,
    nodeLost: pod.node !== undefined && unreachableNodes.includes(pod.node),
    slots: report && slotsIn(report, spec.groupId, pod.instanceId ?? ''),
    standby: standbyIn(report, spec.groupId),
  }
}
