import { annotations, appOf, gatePrefix } from '../model/workload.ts'
import { channelVolume, withChannel } from './channel.ts'
import type { Injection } from './injection.ts'
import { type ContainerManifest, type Named, type PatchStep, type PodManifest, set, without } from './pod-manifest.ts'
import type { LimitRange } from './resource-bounds.ts'
import { type ProxyInjection, refitted, type SidecarSettings, sidecarFor, sidecarName } from './sidecar-container.ts'
import { fitSidecar, withoutSidecar } from './sidecar-fit.ts'
import { handoverHook } from './sidecar-hooks.ts'
import { tlsFor } from './sidecar-tls.ts'
import { variablesFor } from './variables.ts'

export interface Patched {
  patch: PatchStep[]
  /** Why the pod gets no sidecar. The patch then only takes back what an earlier call did. */
  obstacle?: string
}

/**
 * By container, the template's variables that ours took the place of, each with its index. A later webhook may
 * take the sidecar's room, and the pod then needs them back.
 */
type Replaced = Record<string, [number, Named][]>
const replacedAnnotation = 'seatkeeper.dev/replaced-variables'

function valuesFor(
  container: Named,
  { apps, instanceId, sessionTimeoutMs, proxy }: Injection,
  port = 0,
): Record<string, string> {
  const meant = apps.filter(({ containers }) => appOf([container], containers).length > 0)
  const values = meant.map((app) =>
    variablesFor(app, {
      instanceId,
      // Java refuses to start under KIP-848 with a session timeout or a heartbeat interval set.
      sessionTimeoutMs: app.protocol === 'Classic' ? sessionTimeoutMs : undefined,
      proxy: proxy && { port, sasl: proxy.connection.sasl !== undefined },
    }),
  )
  return Object.assign({}, ...values)
}

function variableSteps({ spec }: PodManifest, injection: Injection, port?: number): PatchStep[] {
  return spec.containers.flatMap((container, index) => {
    const values = valuesFor(container, injection, port)
    const injected = Object.entries(values).map(([name, value]) => ({ name, value }))
    // They go first so that $(NAME) expands, and replace their namesakes because the kubelet keeps the last.
    const env = [...injected, ...without(container.env, Object.keys(values))]
    return injected.length > 0 ? set(`/spec/containers/${index}/env`, env) : []
  })
}

/** `pod` is without the hooks that an earlier call gave `whole`. With no port it gets none. An app's own hook stands. */
function hookSteps(pod: PodManifest, whole: PodManifest, { apps, roles }: Injection, httpPort?: number): PatchStep[] {
  return pod.spec.containers.flatMap((container, index) => {
    const isApp = apps.some(({ containers }) => appOf([container], containers).length > 0)
    const wanted = httpPort && isApp && Object.keys(roles).length > 0 && !container.lifecycle?.preStop
    const lifecycle = wanted
      ? { ...container.lifecycle, preStop: handoverHook(pod.spec, httpPort) }
      : container.lifecycle
    return lifecycle === whole.spec.containers[index]?.lifecycle
      ? []
      : set(`/spec/containers/${index}/lifecycle`, lifecycle)
  })
}

/** The annotations and gates that mark the pod as injected. With no injection, they are removed. */
function markSteps({ metadata, spec }: PodManifest, injection?: Injection, replaced?: Replaced): PatchStep[] {
  const otherGates = (spec.readinessGates ?? []).filter(({ conditionType }) => !conditionType.startsWith(gatePrefix))
  const gates = (injection?.gates ?? []).map((name) => ({ conditionType: gatePrefix + name }))
  const digests = injection && Object.entries(injection.digests).map((entry) => entry.join('='))
  return [
    set('/metadata/annotations', {
      ...metadata.annotations,
      [annotations.instanceId]: injection?.instanceId,
      [annotations.sessionTimeoutMs]: injection?.sessionTimeoutMs?.toString(),
      [annotations.injections]: digests?.join(),
      [replacedAnnotation]: replaced && JSON.stringify(replaced),
    }),
    set('/spec/readinessGates', [...otherGates, ...gates]),
  ]
}

function replacedIn({ spec }: PodManifest, injection: Injection): Replaced {
  const namesakes = (container: ContainerManifest): [number, Named][] => {
    const names = Object.keys(valuesFor(container, injection))
    return [...(container.env ?? []).entries()].filter(([, { name }]) => names.includes(name))
  }
  return Object.fromEntries(spec.containers.map((container) => [container.name, namesakes(container)]))
}

/** `pod` is without the sidecar's container. */
function withdrawalSteps(pod: PodManifest, injection: ProxyInjection, replaced: Replaced): PatchStep[] {
  const { containers, initContainers, volumes } = pod.spec
  const ourVolumes = tlsFor(injection.proxy.connection, pod.spec).volumes.map(({ name }) => name)
  const restored = containers.map((container, index) => {
    const env = without(container.env, Object.keys(valuesFor(container, injection)))
    for (const [position, variable] of replaced[container.name] ?? []) env.splice(position, 0, variable)
    return set(`/spec/containers/${index}/env`, env)
  })
  return [
    ...markSteps(pod),
    ...restored,
    set('/spec/initContainers', initContainers),
    set('/spec/volumes', without(volumes, [...ourVolumes, channelVolume])),
  ]
}

const withMissing = <T extends Partial<Named>>(list: T[] | undefined, wanted: T[]): T[] => [
  ...(list ?? []),
  ...wanted.filter(({ name }) => !list?.some((each) => each.name === name)),
]

function proxyPatch(
  whole: PodManifest,
  injection: ProxyInjection,
  settings: SidecarSettings,
  limitRanges: LimitRange[],
): Patched {
  const noted = whole.metadata.annotations?.[replacedAnnotation]
  const current = noted ? whole.spec.initContainers?.find(({ name }) => name === sidecarName) : undefined
  const pod = { ...whole, spec: withoutSidecar(whole.spec) }
  const replaced: Replaced = { ...replacedIn(pod, injection), ...(current && JSON.parse(noted ?? '{}')) }
  const fit = fitSidecar(pod.spec, {
    own: injection.proxy.sidecar,
    chartResources: settings.resources,
    limitRanges,
    current: current?.resources,
  })
  if (typeof fit === 'string') {
    const patch = current ? [...withdrawalSteps(pod, injection, replaced), ...hookSteps(pod, whole, injection)] : []
    return { patch, obstacle: fit }
  }

  // A second call may reach another replica. The channel's flags, variable and volume stay as the first made them.
  const channel = current ? undefined : settings.channel
  const { container, volumes } = withChannel(sidecarFor(pod.spec, injection, fit, settings), channel)
  const otherVolumes = current
    ? pod.spec.volumes
    : without(
        pod.spec.volumes,
        volumes.map(({ name }) => name),
      )
  const pullSecrets = settings.pullSecrets.map((name) => ({ name }))
  const patch = [
    ...markSteps(pod, injection, replaced),
    ...variableSteps(pod, injection, fit.ports.kafka),
    ...hookSteps(pod, whole, injection, fit.ports.http),
    // Last, so that a mesh's proxy is up before it.
    set('/spec/initContainers', [
      ...(pod.spec.initContainers ?? []),
      current ? refitted(current, container) : container,
    ]),
    set('/spec/volumes', withMissing(otherVolumes, volumes)),
    set('/spec/imagePullSecrets', withMissing(pod.spec.imagePullSecrets, pullSecrets)),
  ]
  return { patch }
}

/**
 * The JSON patch for a new pod. The API server calls again once its own plugins and other webhooks have changed the
 * result, and what they set then stands.
 */
export function patchFor(
  pod: PodManifest,
  injection: Injection,
  settings: SidecarSettings,
  limitRanges: LimitRange[] = [],
): Patched {
  const { proxy } = injection
  if (proxy) return proxyPatch(pod, { ...injection, proxy }, settings, limitRanges)
  return { patch: [...markSteps(pod, injection), ...variableSteps(pod, injection)] }
}
