import { appOf } from '../model/workload.ts'
import type { ChannelSettings } from './channel.ts'
import type { Injection } from './injection.ts'
import { type ContainerManifest, containersOf, type Named, type PodSpec, type Requirements } from './pod-manifest.ts'
import type { Fit } from './sidecar-fit.ts'
import { sidecarHooks } from './sidecar-hooks.ts'
import { tlsFor } from './sidecar-tls.ts'

export interface SidecarSettings {
  image: string
  pullPolicy: string
  pullSecrets: string[]
  resources: Requirements
  channel?: ChannelSettings
}

export type ProxyInjection = Injection & Required<Pick<Injection, 'proxy'>>

export const sidecarName = 'seatkeeper'
const imageUser = 65532

/**
 * The pod's shared memory outlives a container. So does an emptyDir, but kubectl drain and the cluster autoscaler
 * refuse to evict a pod that has one. Under hostIPC it is the node's, hence the UID.
 */
const stateDir = '/dev/shm/seatkeeper-$(POD_UID)'

function sidecarArguments(
  { instanceId, sessionTimeoutMs, roles, proxy }: ProxyInjection,
  { ports }: Fit,
  more: string[],
): string[] {
  const flags = [
    ...proxy.connection.bootstrapServers.map((server) => `--upstream=${server}`),
    `--listen=${ports.kafka}`,
    `--http-port=${ports.http}`,
    ...ports.avoid.map((port) => `--avoid-port=${port}`),
    ...proxy.groups.map((group) => `--group=${group}`),
    ...Object.entries(roles).map(([group, role]) => `--${role.toLowerCase()}-in=${group}`),
    `--instance-id=${instanceId}`,
    ...(sessionTimeoutMs === undefined ? [] : [`--session-timeout-ms=${sessionTimeoutMs}`]),
    ...more,
  ]
  // The kubelet would expand $(NAME) in a group id.
  return ['sidecar', ...flags.map((flag) => flag.replaceAll('$', () => '$$')), `--state-dir=${stateDir}`]
}

/** As strict as Pod Security's `restricted`, and in all else like the pod, which its platform's policies have let in. */
function securityContextFor(pod: PodSpec): object {
  const contexts = containersOf(pod).map(({ securityContext }) => securityContext)
  // Some platforms allow only their own range of ids, and demand one of every container.
  const appsId = (field: 'runAsUser' | 'runAsGroup'): number | undefined =>
    contexts.every((context) => context?.[field])
      ? appOf(pod.containers, undefined)[0]?.securityContext?.[field]
      : undefined
  // OpenShift's anyuid refuses a pod that names any seccomp profile.
  const confined = [pod.securityContext, ...contexts].some((context) => context?.seccompProfile)
  return {
    runAsNonRoot: true,
    runAsUser: appsId('runAsUser') ?? (pod.securityContext?.runAsUser === 0 ? imageUser : undefined),
    runAsGroup: appsId('runAsGroup'),
    allowPrivilegeEscalation: false,
    readOnlyRootFilesystem: true,
    capabilities: { drop: ['ALL'] },
    seccompProfile: confined ? { type: 'RuntimeDefault' } : undefined,
  }
}

/** The sidecar's container and its volumes. `pod` is without them. */
export function sidecarFor(
  pod: PodSpec,
  injection: ProxyInjection,
  fit: Fit,
  settings: SidecarSettings,
): { container: ContainerManifest; volumes: Named[] } {
  const tls = tlsFor(injection.proxy.connection, pod)
  const container = {
    name: sidecarName,
    image: settings.image,
    imagePullPolicy: settings.pullPolicy,
    args: sidecarArguments(injection, fit, tls.flags),
    env: [{ name: 'POD_UID', valueFrom: { fieldRef: { fieldPath: 'metadata.uid' } } }],
    // A native sidecar starts before the app and outlives its last commit.
    restartPolicy: 'Always',
    ports: [{ name: 'seatkeeper-http', containerPort: fit.ports.http }],
    resources: fit.resources,
    lifecycle: sidecarHooks(fit.ports.http),
    terminationMessagePolicy: 'FallbackToLogsOnError',
    securityContext: securityContextFor(pod),
    volumeMounts: tls.mounts,
  }
  return { container, volumes: tls.volumes }
}

/** The sidecar as others have left it, brought up to date with the ports and the room that they have taken. */
export function refitted(
  current: ContainerManifest,
  { args = [], ports = [], resources, lifecycle }: ContainerManifest,
): ContainerManifest {
  const flagOf = (arg: string): string => arg.replace(/=.*/s, '')
  const flags = args.filter((arg) => arg.startsWith('--'))
  const ours = new Set([...flags.map(flagOf), '--home-in', '--spare-in'])
  const before = current.args ?? []
  const unchanged = before.filter((arg) => ours.has(flagOf(arg))).join() === flags.join()
  if (unchanged) return { ...current, resources }
  return {
    ...current,
    args: [...before.filter((arg) => !ours.has(flagOf(arg))), ...flags],
    ports: [...ports, ...(current.ports?.slice(ports.length) ?? [])],
    resources,
    lifecycle,
  }
}
