/** The parts of Kubernetes' objects that admission reads. */

export interface Named {
  name: string
}

export type Quantities = Partial<Record<string, string | number>>

export interface Requirements {
  requests?: Quantities
  limits?: Quantities
}

export interface SecurityContext {
  runAsUser?: number
  runAsGroup?: number
  seccompProfile?: object
  windowsOptions?: object
}

/** A probe or a lifecycle hook. */
export type Handler = Partial<Record<'httpGet' | 'tcpSocket' | 'grpc', { port: number | string; path?: string }>> & {
  exec?: object
}

export interface ContainerManifest extends Named {
  args?: string[]
  env?: Named[]
  volumeMounts?: Named[]
  ports?: { containerPort: number }[]
  resources?: Requirements
  restartPolicy?: string
  securityContext?: SecurityContext
  startupProbe?: Handler
  readinessProbe?: Handler
  livenessProbe?: Handler
  lifecycle?: { postStart?: Handler; preStop?: Handler }
}

export interface Expression {
  operator: string
  values?: string[]
}

export interface PodSpec {
  containers: ContainerManifest[]
  initContainers?: ContainerManifest[]
  volumes?: Named[]
  imagePullSecrets?: Partial<Named>[]
  readinessGates?: { conditionType: string }[]
  securityContext?: SecurityContext
  resources?: Requirements
  priorityClassName?: string
  terminationGracePeriodSeconds?: number
  hostNetwork?: boolean
  hostPID?: boolean
  shareProcessNamespace?: boolean
  os?: Named
  nodeSelector?: Record<string, string>
  affinity?: {
    nodeAffinity?: {
      requiredDuringSchedulingIgnoredDuringExecution?: {
        nodeSelectorTerms: { matchExpressions?: (Expression & { key: string })[] }[]
      }
    }
  }
}

export interface PodManifest {
  metadata: { annotations?: Record<string, string> }
  spec: PodSpec
}

export interface PatchStep {
  op: 'add'
  path: string
  value: unknown
}

export const set = (path: string, value: unknown): PatchStep => ({ op: 'add', path, value })

export const containersOf = ({ containers, initContainers = [] }: PodSpec): ContainerManifest[] => [
  ...containers,
  ...initContainers,
]

export const without = <T extends Partial<Named>>(list: T[] | undefined, names: string[]): T[] =>
  (list ?? []).filter(({ name = '' }) => !names.includes(name))

/** Whether a label with this value, or with none, satisfies a selector's expression. */
export function selects({ operator, values = [] }: Expression, value: string | undefined): boolean {
  const found = value !== undefined && (operator.endsWith('In') ? values.includes(value) : true)
  return operator.includes('Not') ? !found : found
}
