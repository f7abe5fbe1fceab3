// A container's variables, as the kubelet works them out.

interface KeyReference {
  name?: string
  key: string
}

export interface Variables {
  name: string
  env?: {
    name: string
    value?: string
    valueFrom?: { configMapKeyRef?: KeyReference; secretKeyRef?: KeyReference; fieldRef?: { fieldPath: string } }
  }[]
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
const longestValue = 65_536

/** Replaces each `$(NAME)` whose value is known. */
export function expand(text: string, environment: Environment): string {
  let room = longestValue
  return text.replace(/\$\$|\$\(([-.\w]+)\)/g, (reference, name?: string) => {
    const value = name === undefined ? '$' : (environment.get(name)?.value ?? reference)
    room -= value.length
    return room < 0 ? reference : value
  })
}

export const configMapsOf = ({ env = [], envFrom = [] }: Variables): string[] => [
  ...envFrom.flatMap(({ configMapRef }) => configMapRef?.name ?? []),
  ...env.flatMap(({ valueFrom }) => valueFrom?.configMapKeyRef?.name ?? []),
]

function variableOf(entry: NonNullable<Variables['env']>[number], before: Environment, sources: Sources): Variable {
  const { configMapKeyRef: config, secretKeyRef: secret, fieldRef } = entry.valueFrom ?? {}
  if (secret) return { secret: { name: secret.name ?? '', key: secret.key } }
  if (config) return { value: new Map(Object.entries(sources.configMap(config.name ?? '') ?? {})).get(config.key) }
  return { value: entry.valueFrom ? placeholders.get(fieldRef?.fieldPath ?? '') : expand(entry.value ?? '', before) }
}

export function environmentOf({ env = [], envFrom = [] }: Variables, sources: Sources): Environment {
  const environment: Environment = new Map()
  for (const { prefix = '', configMapRef, secretRef: { name = '' } = {} } of envFrom) {
    const data = (configMapRef && sources.configMap(configMapRef.name ?? '')) ?? {}
    for (const [key, value] of Object.entries(data)) environment.set(prefix + key, { value })
    for (const key of (name && sources.secretKeys(name)) || []) environment.set(prefix + key, { secret: { name, key } })
  }
  for (const entry of env) environment.set(entry.name, variableOf(entry, environment, sources))
  return environment
}
