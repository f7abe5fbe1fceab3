// A container's variables, as the kubelet works them out.

interface KeyReference {
  name?: string
  key: string
}

interface ValueFrom {
  configMapKeyRef?: KeyReference
  secretKeyRef?: KeyReference
  fieldRef?: { fieldPath: string }
}

export interface Variables {
  name: string
  env?: { name: string; value?: string; valueFrom?: ValueFrom }[]
  envFrom?: { prefix?: string; configMapRef?: { name?: string }; secretRef?: { name?: string } }[]
}

export interface Variable {
  /** What differs from pod to pod is written as in an instance id template. A Secret's value is never here. */
  value?: string
  secret?: { name: string; key: string }
}

export type Environment = Map<string, Variable>

/** Each gives undefined for an object that is not at hand. */
export interface Sources {
  configMap(name: string): Record<string, string> | undefined
  secretKeys(name: string): string[] | undefined
}

const placeholders = new Map([
  ['metadata.name', '{pod}'],
  ['metadata.namespace', '{namespace}'],
  ["metadata.labels['statefulset.kubernetes.io/pod-name']", '{pod}'],
  ["metadata.labels['apps.kubernetes.io/pod-index']", '{ordinal}'],
])

/** Variables that each repeat the one before would otherwise grow without bound. */
const mostExpanded = 32_768

/** Replaces each `$(NAME)` whose value is known, while there is room. */
export function expand(text: string, environment: Environment, budget = { room: mostExpanded }): string {
  return text.replace(/\$\$|\$\(([-.\w]+)\)/g, (reference, name?: string) => {
    if (name === undefined) return '$'
    const value = environment.get(name)?.value
    if (value === undefined || value.length > budget.room) return reference
    budget.room -= value.length
    return value
  })
}

export const configMapsOf = ({ env = [], envFrom = [] }: Variables): string[] => [
  ...envFrom.flatMap(({ configMapRef }) => configMapRef?.name ?? []),
  ...env.flatMap(({ valueFrom }) => valueFrom?.configMapKeyRef?.name ?? []),
]

function variableFrom(from: ValueFrom, sources: Sources): Variable {
  const { configMapKeyRef: config, secretKeyRef: secret, fieldRef } = from
  if (secret) return { secret: { name: secret.name ?? '', key: secret.key } }
  if (!config) return { value: placeholders.get(fieldRef?.fieldPath ?? '') }
  const data = sources.configMap(config.name ?? '') ?? {}
  return { value: Object.hasOwn(data, config.key) ? data[config.key] : undefined }
}

export function environmentOf({ env = [], envFrom = [] }: Variables, sources: Sources): Environment {
  const environment: Environment = new Map()
  for (const { prefix = '', configMapRef, secretRef: { name = '' } = {} } of envFrom) {
    const data = (configMapRef && sources.configMap(configMapRef.name ?? '')) ?? {}
    for (const [key, value] of Object.entries(data)) environment.set(prefix + key, { value })
    for (const key of (name && sources.secretKeys(name)) || []) environment.set(prefix + key, { secret: { name, key } })
  }
  const budget = { room: mostExpanded }
  for (const { name, value = '', valueFrom } of env)
    environment.set(name, valueFrom ? variableFrom(valueFrom, sources) : { value: expand(value, environment, budget) })
  return environment
}
