import { annotations, appOf, gatePrefix } from '../model/workload.ts'
import { withChannel } from './channel.ts'
import type { Injection } from './injection.ts'
import { type SidecarSettings, sidecarFor, sidecarName } from './sidecar-container.ts'

interface Named {
  name: string
}

/** The parts of a pod that admission reads. */
export interface PodManifest {
  metadata: { annotations?: Record<string, string> }
  spec: {
    containers: (Named & { env?: Named[] })[]
    initContainers?: Named[]
    volumes?: Named[]
    imagePullSecrets?: Partial<Named>[]
    readinessGates?: { conditionType: string }[]
    securityContext?: { runAsUser?: number }
  }
}

export interface PatchStep {
  op: 'add'
  path: string
  value: unknown
}

const set = (path: string, value: unknown): PatchStep => ({ op: 'add', path, value })
const without = <T extends Partial<Named>>(list: T[] | undefined, names: string[]): T[] =>
  (list ?? []).filter(({ name = '' }) => !names.includes(name))

function variableSteps({ spec }: PodManifest, { variables }: Injection): PatchStep[] {
  return spec.containers.flatMap((container, index) => {
    const meant = variables.filter(({ containers }) => appOf([container], containers).length > 0)
    const values: Record<string, string> = Object.assign({}, ...meant.map((each) => each.values))
    const injected = Object.entries(values).map(([name, value]) => ({ name, value }))
    // They go first so that $(NAME) expands, and replace their namesakes because the kubelet keeps the last.
    const env = [...injected, ...without(container.env, Object.keys(values))]
    return injected.length > 0 ? set(`/spec/containers/${index}/env`, env) : []
  })
}

function sidecarSteps({ spec }: PodManifest, injection: Injection, settings: SidecarSettings): PatchStep[] {
  if (!injection.proxy) return []
  const own = sidecarFor(injection, injection.proxy, settings, spec.securityContext?.runAsUser)
  const sidecar = { container: own.container, volumes: own.volume ? [own.volume] : [] }
  const { container, volumes } = withChannel(sidecar, settings.channel)
  // Last, so that a mesh's proxy is up before it.
  const steps = [set('/spec/initContainers', [...without(spec.initContainers, [sidecarName]), container])]
  const names = volumes.map(({ name }) => name)
  if (volumes.length > 0) steps.push(set('/spec/volumes', [...without(spec.volumes, names), ...volumes]))
  if (settings.pullSecrets.length > 0) {
    const ours = settings.pullSecrets.map((name) => ({ name }))
    steps.push(set('/spec/imagePullSecrets', [...without(spec.imagePullSecrets, settings.pullSecrets), ...ours]))
  }
  return steps
}

/** The JSON patch for a new pod. Applied to its own result it changes nothing. */
export function patchFor(pod: PodManifest, injection: Injection, settings: SidecarSettings): PatchStep[] {
  const otherGates = (pod.spec.readinessGates ?? []).filter(
    ({ conditionType }) => !conditionType.startsWith(gatePrefix),
  )
  return [
    set('/metadata/annotations', {
      ...pod.metadata.annotations,
      [annotations.instanceId]: injection.instanceId,
      [annotations.sessionTimeoutMs]: injection.sessionTimeoutMs?.toString(),
      [annotations.injections]: Object.entries(injection.digests)
        .map((entry) => entry.join('='))
        .join(),
    }),
    set('/spec/readinessGates', [
      ...otherGates,
      ...injection.gates.map((name) => ({ conditionType: gatePrefix + name })),
    ]),
    ...variableSteps(pod, injection),
    ...sidecarSteps(pod, injection, settings),
  ]
}
