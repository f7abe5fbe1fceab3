import { type Api, failedWith } from '../../kubernetes/api.ts'
import { pathOf } from '../../kubernetes/paths.ts'
import type { Event } from '../../reconciler/ports.ts'
import type { Action, OpenGate } from '../../seats/model/action.ts'
import { timestamp } from '../../seats/model/duration.ts'
import { apiVersion, api as kind, type Resource } from '../../seats/model/resource.ts'
import type { Status } from '../../seats/model/status.ts'
import { gatePrefix } from '../../seats/model/workload.ts'
import { gateWords } from '../../seats/report/outcome.ts'
import type { ResourceObject } from './views.ts'

/** False if the object has gone, has been replaced or may not be disrupted now. */
const attempt = (write: Promise<unknown>, ...refusals: number[]): Promise<boolean> =>
  write.then(
    () => true,
    (error) => (failedWith(error, 404, 409, ...refusals) ? false : Promise.reject(error)),
  )

export function openGate(
  api: Api,
  namespace: string,
  resource: string,
  { pod, uid, reason }: OpenGate,
): Promise<boolean> {
  const condition = {
    type: gatePrefix + resource,
    status: 'True',
    reason,
    message: gateWords[reason],
    lastTransitionTime: timestamp(Date.now()),
  }
  // A UID cannot be changed, so naming it keeps the patch off a later pod of the same name.
  const patch = { metadata: { uid }, status: { conditions: [condition] } }
  return attempt(api.patch(pathOf('pods', namespace, pod, 'status'), 'strategic', patch), 422)
}

export function replacePod(
  api: Api,
  namespace: string,
  { pod, uid, evict }: Extract<Action, { type: 'replace' }>,
): Promise<boolean> {
  const deleteOptions = { preconditions: { uid } }
  if (!evict) return attempt(api.delete(pathOf('pods', namespace, pod), deleteOptions))
  const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: pod, namespace }, deleteOptions }
  return attempt(api.create(pathOf('pods', namespace, pod, 'eviction'), eviction), 429)
}

/** Returns the new version, or undefined if the resource is no longer at this one. */
export function writeStatus(
  api: Api,
  { namespace, name }: Resource,
  status: Status,
  version: string,
): Promise<string | undefined> {
  const patch = [
    { op: 'replace', path: '/metadata/resourceVersion', value: version },
    { op: 'add', path: '/status', value: status },
  ]
  return api.patch(pathOf('consumergroups', namespace, name, 'status'), 'json', patch).then(
    (written) => (written as ResourceObject).metadata?.resourceVersion,
    (error) => (failedWith(error, 404, 409) ? undefined : Promise.reject(error)),
  )
}

export function writeEvent(
  api: Api,
  { namespace, name, uid }: Resource,
  { reason, message, warning, instanceId, count }: Event,
): Promise<boolean> {
  const now = timestamp(Date.now())
  const event = {
    metadata: { generateName: `${name}-` },
    involvedObject: { apiVersion, kind: kind.kind, namespace, name, uid },
    type: warning ? 'Warning' : 'Normal',
    reason,
    message: instanceId && !message.includes(instanceId) ? `${message} Instance id: ${instanceId}` : message,
    source: { component: 'seatkeeper' },
    firstTimestamp: now,
    lastTimestamp: now,
    count,
  }
  // 403: the namespace is being deleted.
  return attempt(api.create(pathOf('events', namespace), event), 403)
}
