import type {
  KubernetesObject,
  V1ContainerStatus,
  V1LabelSelector,
  V1Pod,
  V1StatefulSet,
} from '@kubernetes/client-node'
import type { StoredResource } from '../../reconciler/ports.ts'
import type { PodSpec } from '../../seats/admission/pod-manifest.ts'
import type { Variables } from '../../seats/model/environment.ts'
import { parseRequest, requestAnnotation } from '../../seats/model/request.ts'
import type { Spec } from '../../seats/model/resource.ts'
import type { Status } from '../../seats/model/status.ts'
import {
  annotations,
  type Container,
  enabledLabel,
  gatePrefix,
  type Pod,
  type StatefulSet,
} from '../../seats/model/workload.ts'

export type PodView = Pod & {
  namespace: string
  /** Kept only for a pod that lacks injection, to tell whether its replacement would get a sidecar. */
  uninjectedSpec?: PodSpec
}
export type StatefulSetView = StatefulSet & {
  namespace: string
  uid: string
  generation: number
  selector: string
  pods: number
  variables: Variables[]
}
export type ResourceObject = KubernetesObject & { spec: Spec; status?: Status }

/** The library's types say Date where plain JSON has text. */
const timeOf = (time: Date | string | undefined | null): number => new Date(time ?? 0).getTime()

function containerOf(name: string, status: V1ContainerStatus | undefined): Container {
  const { running, terminated, waiting } = status?.state ?? {}
  const last = terminated ?? status?.lastState?.terminated
  return {
    name,
    state: running ? 'running' : terminated ? 'terminated' : 'waiting',
    reason: waiting?.reason,
    runs: (status?.restartCount ?? 0) + (running || last ? 1 : 0),
    exit: last && { code: last.exitCode, reason: last.reason },
  }
}

/** Undefined for a pod that some other kind of controller owns. An orphan may still be a StatefulSet's. */
export function podOf({ metadata = {}, spec, status }: V1Pod): PodView | undefined {
  if (metadata.ownerReferences?.some(({ controller, kind }) => controller && kind !== 'StatefulSet')) return undefined
  const conditions = new Map(status?.conditions?.map((condition) => [condition.type, condition.status]))
  const containersOf = (declared: { name: string }[] = [], statuses: V1ContainerStatus[] = []): Container[] =>
    declared.map(({ name }) =>
      containerOf(
        name,
        statuses.find((each) => each.name === name),
      ),
    )
  const noted = metadata.annotations ?? {}
  const uninjected = noted[annotations.instanceId] === undefined
  const gates = (spec?.readinessGates ?? []).map(({ conditionType }) => conditionType)
  return {
    name: metadata.name ?? '',
    namespace: metadata.namespace ?? '',
    uid: metadata.uid ?? '',
    createdAt: timeOf(metadata.creationTimestamp),
    // The deletion timestamp is the end of the grace period.
    deletedAt:
      metadata.deletionTimestamp &&
      timeOf(metadata.deletionTimestamp) - (metadata.deletionGracePeriodSeconds ?? 0) * 1000,
    finished: status?.phase === 'Succeeded' || status?.phase === 'Failed',
    node: spec?.nodeName,
    revision: metadata.labels?.['controller-revision-hash'],
    unschedulable: conditions.get('PodScheduled') === 'False',
    ready: conditions.get('Ready') === 'True',
    labelled: metadata.labels?.[enabledLabel] === 'true',
    instanceId: noted[annotations.instanceId],
    uninjectedSpec: uninjected ? spec : undefined,
    addresses: uninjected && !spec?.hostNetwork ? status?.podIPs?.flatMap(({ ip }) => ip ?? []) : undefined,
    sessionTimeoutMs: Number.parseInt(noted[annotations.sessionTimeoutMs] ?? '', 10) || undefined,
    injections: Object.fromEntries(noted[annotations.injections]?.split(',').map((entry) => entry.split('=')) ?? []),
    shutGates: gates
      .filter((gate) => gate.startsWith(gatePrefix) && conditions.get(gate) !== 'True')
      .map((gate) => gate.slice(gatePrefix.length)),
    containers: containersOf(spec?.containers, status?.containerStatuses),
    initContainers: containersOf(spec?.initContainers, status?.initContainerStatuses),
  }
}

function selectorOf({ matchLabels = {}, matchExpressions = [] }: V1LabelSelector = {}): string {
  const expressions = matchExpressions.map(({ key, operator, values }) =>
    values?.length ? `${key} ${operator.toLowerCase()} (${values.join()})` : operator === 'Exists' ? key : `!${key}`,
  )
  return [...Object.entries(matchLabels).map((pair) => pair.join('=')), ...expressions].join()
}

export function statefulSetOf({ metadata = {}, spec, status }: V1StatefulSet): StatefulSetView {
  const replicas = spec?.replicas ?? 1
  const partition = spec?.updateStrategy?.rollingUpdate?.partition ?? 0
  const behind =
    status?.currentRevision !== status?.updateRevision && (status?.updatedReplicas ?? 0) < replicas - partition
  const containers = spec?.template.spec?.containers ?? []
  const replaces = spec?.updateStrategy?.type !== 'OnDelete'
  return {
    name: metadata.name ?? '',
    namespace: metadata.namespace ?? '',
    uid: metadata.uid ?? '',
    generation: metadata.generation ?? 0,
    start: spec?.ordinals?.start ?? 0,
    replicas,
    deleting: metadata.deletionTimestamp !== undefined,
    ordered: spec?.podManagementPolicy !== 'Parallel',
    partition,
    rolling: behind && replaces,
    revision: replaces && status?.observedGeneration === metadata.generation ? status?.updateRevision : undefined,
    minReadyMs: (spec?.minReadySeconds ?? 0) * 1000,
    labelled: spec?.template.metadata?.labels?.[enabledLabel] === 'true',
    containers: containers.map(({ name }) => name),
    variables: containers.map(({ name, env, envFrom }) => ({ name, env, envFrom })),
    selector: selectorOf(spec?.selector),
    pods: status?.replicas ?? 0,
  }
}

const statusFields = ['conditions', 'diagnoses', 'recentRebalances', 'seats', 'sizing'] satisfies (keyof Status)[]

/** The API server has checked the object against the same schema and filled in its defaults. */
export function resourceOf({ metadata = {}, spec, status }: ResourceObject): StoredResource {
  return {
    name: metadata.name ?? '',
    namespace: metadata.namespace ?? '',
    uid: metadata.uid ?? '',
    version: metadata.resourceVersion ?? '',
    generation: metadata.generation ?? 0,
    createdAt: timeOf(metadata.creationTimestamp),
    spec,
    request: parseRequest(metadata.annotations?.[requestAnnotation]),
    // Until the first write, status holds only its default. One that somebody has gutted counts as none.
    status: status && statusFields.every((field) => field in status) ? status : undefined,
  }
}
