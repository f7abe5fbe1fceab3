// Builds a consumer's manifests, and runs init on them without a process.
import { stringify } from 'yaml'
import type { Choices } from '../../../adoption/advice.ts'
import { propose } from '../../../adoption/proposal.ts'
import { subjectsIn } from '../../../adoption/subjects.ts'
import { render } from '../../../cli/output/advice.ts'
import { plain } from '../../../cli/output/terminal.ts'

export interface App {
  /** A text is a value, and anything else a valueFrom. */
  env?: Record<string, unknown>
  args?: string[]
  /** Mounted from a ConfigMap. */
  files?: Record<string, string>
  container?: object
  pod?: object
  kind?: string
  name?: string
  beside?: object[]
}

export const brokers = 'kafka.data.svc:9092'
export const usual = { KAFKA_BOOTSTRAP_SERVERS: brokers, KAFKA_GROUP_ID: 'orders' }
export const fromSecret = (name: string, key: string) => ({ secretKeyRef: { name, key } })
export const fromField = (fieldPath: string) => ({ fieldRef: { fieldPath } })
export const holder = (kind: string, name: string, data: object) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name },
  data,
})

export const variables = (env: object) =>
  Object.entries(env).map(([name, value]) => (typeof value === 'object' ? { name, valueFrom: value } : { name, value }))

export function manifestsOf(app: App, labels = {}): string {
  const { env = {}, args, files, container, pod, kind = 'StatefulSet', name = 'shop', beside = [] } = app
  const volumeMounts = files && [{ name: 'files', mountPath: '/etc/app' }]
  const spec = {
    containers: [{ name: 'app', env: variables(env), args, volumeMounts, ...container }],
    volumes: files && [{ name: 'files', configMap: { name: 'files' } }],
    ...pod,
  }
  const template = { metadata: { labels: { app: name, ...labels } }, spec }
  const workload = {
    apiVersion: 'apps/v1',
    kind,
    metadata: { name },
    spec: { replicas: 3, podManagementPolicy: 'Parallel', selector: { matchLabels: { app: name } }, template },
  }
  const objects = [workload, ...(files ? [holder('ConfigMap', 'files', files)] : []), ...beside]
  return objects.map((object) => stringify(object, { version: '1.1' })).join('---\n')
}

export function init(app: App | string, choices: Choices = {}) {
  const text = typeof app === 'string' ? app : manifestsOf(app)
  const { resource, advice } = propose(
    subjectsIn([{ file: 'in.yaml', text }], 'in.yaml', undefined, choices.namespace),
    choices,
  )
  const printed = resource && JSON.parse(JSON.stringify(resource))
  return { ...advice, resource: printed, spec: printed?.spec, said: render(advice, plain) }
}
