import type { Authority, Connection, Pem } from '../model/connection.ts'
import type { Named, PodSpec } from './pod-manifest.ts'

export interface SidecarTls {
  flags: string[]
  volumes: (Named & { projected: object })[]
  mounts: (Named & { mountPath: string; readOnly: true })[]
}

const root = '/var/run/seatkeeper'

/** The whole Secret is mounted, since only then do keys appear that are added later. */
function authoritySource({ secret, key, directory }: Authority, pod: PodSpec): object {
  if (!directory) return { secret: { name: secret, items: [{ key, path: 'ca.crt' }] } }
  // In a shared process namespace the app can read the sidecar's files through /proc.
  const wouldExpose = directory.holdsMore && (pod.shareProcessNamespace || pod.hostPID)
  const items = directory.keys.map((each) => ({ key: each, path: each }))
  return { secret: { name: secret, ...(wouldExpose && { items, optional: true }) } }
}

/** What the sidecar needs to speak TLS to the brokers. No other container mounts it. */
export function tlsFor({ tls }: Connection, pod: PodSpec): SidecarTls {
  const { ca, ...identity } = tls ?? {}
  const files = Object.entries<Pem | undefined>(identity).flatMap(([path, pem]) => (pem ? { ...pem, path } : []))
  const directories = Object.entries({
    ca: ca ? [authoritySource(ca, pod)] : [],
    tls: files.map(({ secret, key, path }) => ({ secret: { name: secret, items: [{ key, path }] } })),
  }).filter(([, sources]) => sources.length > 0)
  return {
    flags: [
      ...(tls ? ['--tls'] : []),
      ...(ca ? [`--tls-ca=${root}/ca`] : []),
      ...files.map(({ path }) => `--tls-${path}=${root}/tls/${path}`),
    ],
    volumes: directories.map(([name, sources]) => ({ name: `seatkeeper-${name}`, projected: { sources } })),
    mounts: directories.map(([name]) => ({ name: `seatkeeper-${name}`, mountPath: `${root}/${name}`, readOnly: true })),
  }
}
