import type { Pem } from '../model/connection.ts'
import type { ChannelSettings } from './channel.ts'
import { type Injection, sidecarPorts } from './injection.ts'
import { sidecarHooks } from './sidecar-hooks.ts'

export interface SidecarSettings {
  image: string
  pullPolicy: string
  pullSecrets: string[]
  resources: object
  channel?: ChannelSettings
}

type ProxyTerms = NonNullable<Injection['proxy']>

export const sidecarName = 'seatkeeper'
const volumeName = 'seatkeeper-tls'
const mountPath = '/var/run/seatkeeper/tls'
const imageUser = 65532

function sidecarArguments({ instanceId, sessionTimeoutMs }: Injection, proxy: ProxyTerms, files: string[]): string[] {
  const flags = [
    ...proxy.connection.bootstrapServers.map((server) => `--upstream=${server}`),
    `--listen=${sidecarPorts.kafka}`,
    `--http-port=${sidecarPorts.http}`,
    ...proxy.groups.map((group) => `--group=${group}`),
    `--instance-id=${instanceId}`,
    ...(sessionTimeoutMs === undefined ? [] : [`--session-timeout-ms=${sessionTimeoutMs}`]),
    ...(proxy.connection.tls ? ['--tls'] : []),
    ...files.map((file) => `--tls-${file}=${mountPath}/${file}`),
  ]
  // The kubelet would expand $(NAME) in a group id.
  return ['sidecar', ...flags.map((flag) => flag.replaceAll('$', () => '$$'))]
}

/** The sidecar's container, and the volume with its TLS files if it has any. */
export function sidecarFor(
  injection: Injection,
  proxy: ProxyTerms,
  settings: SidecarSettings,
  podUser: number | undefined,
): { container: object; volume?: { name: string; projected: object } } {
  const files = Object.entries(proxy.connection.tls ?? {}).filter((file): file is [string, Pem] => !!file[1])
  const sources = files.map(([path, { secret, key }]) => ({ secret: { name: secret, items: [{ key, path }] } }))
  const container = {
    name: sidecarName,
    image: settings.image,
    imagePullPolicy: settings.pullPolicy,
    args: sidecarArguments(
      injection,
      proxy,
      files.map(([file]) => file),
    ),
    // A native sidecar starts before the app and outlives its last commit.
    restartPolicy: 'Always',
    ports: [{ name: 'seatkeeper-http', containerPort: sidecarPorts.http }],
    resources: settings.resources,
    lifecycle: sidecarHooks(sidecarPorts.http),
    terminationMessagePolicy: 'FallbackToLogsOnError',
    securityContext: {
      runAsNonRoot: true,
      // Otherwise the pod's user stands, since some platforms allow only their own range.
      runAsUser: podUser === 0 ? imageUser : undefined,
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ['ALL'] },
      seccompProfile: { type: 'RuntimeDefault' },
    },
    volumeMounts: files.length > 0 ? [{ name: volumeName, mountPath, readOnly: true }] : undefined,
  }
  return { container, volume: files.length > 0 ? { name: volumeName, projected: { sources } } : undefined }
}
