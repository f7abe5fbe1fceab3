import type { ContainerManifest, Named } from './pod-manifest.ts'

/** How a sidecar finds and recognises the operator. Nothing here is secret, since anyone may read it in a pod. */
export interface ChannelSettings {
  /** The operator's Service, which is also the name in its certificate and the audience of the token. */
  host: string
  port: number
  /** PEM certificates. */
  authorities: string
}

interface Sidecar {
  container: ContainerManifest
  volumes: Named[]
}

export const channelVolume = 'seatkeeper-channel'
const mountPath = '/var/run/seatkeeper/channel'
/** The kubelet renews the token well before this. */
const expirationSeconds = 3600

/**
 * Adds what the channel needs. A pod has no UID yet at admission, so the proof of who it is comes later, from the
 * kubelet. The API server refuses a token with this audience, so it grants no rights.
 */
export function withChannel(sidecar: Sidecar, channel: ChannelSettings | undefined): Sidecar {
  if (!channel) return sidecar
  const { args = [], env = [], volumeMounts = [] } = sidecar.container
  const token = { path: 'token', audience: channel.host, expirationSeconds }
  const volume = { name: channelVolume, projected: { sources: [{ serviceAccountToken: token }] } }
  const container = {
    ...sidecar.container,
    args: [...args, `--operator=${channel.host}:${channel.port}`, `--operator-token=${mountPath}/${token.path}`],
    env: [...env, { name: 'SEATKEEPER_OPERATOR_CA', value: channel.authorities }],
    volumeMounts: [...volumeMounts, { name: channelVolume, mountPath, readOnly: true }],
  }
  return { container, volumes: [...sidecar.volumes, volume] }
}
