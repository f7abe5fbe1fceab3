import type { Api } from '../protocol/api.ts'
import { KafkaFailure } from './cluster-api.ts'

export type SupportedVersions = { apiKey: number; minVersion: number; maxVersion: number }[]

/** Older versions lack a field that makes the request safe, and would drop it in silence. */
const NEEDS: Record<string, [version: number, ability: string, release: string]> = {
  SaslHandshake: [1, 'take a login', '1.0'],
  SaslAuthenticate: [0, 'take a login', '1.0'],
  Metadata: [4, 'look up a topic without creating it', '0.11'],
  DescribeGroups: [4, "show members' instance ids", '2.4'],
  LeaveGroup: [3, 'remove a static member', '2.4'],
  Heartbeat: [3, "hold a static member's seat", '2.3'],
  JoinGroup: [5, 'admit a static member', '2.3'],
  SyncGroup: [5, "reveal a group's generation", '2.5'],
  OffsetFetch: [2, "show a group's offsets", '0.10.2'],
  ListOffsets: [2, "show a log's end", '0.11'],
  ListGroups: [0, 'list groups', '0.9'],
  ConsumerGroupDescribe: [0, 'describe a KIP-848 group', '4.0'],
  ConsumerGroupHeartbeat: [0, "free a KIP-848 member's instance id", '4.0'],
  DescribeConfigs: [1, 'show session timeout settings', '1.1'],
  IncrementalAlterConfigs: [0, "set a KIP-848 group's session timeout", '4.0'],
}

/** The newest version that both sides speak. */
export function versionFor(api: Api, supported: SupportedVersions, broker: string): number {
  const [least, ability, release] = NEEDS[api.name] ?? [0, 'serve consumer groups', '2.4']
  const offered = supported.find(({ apiKey }) => apiKey === api.key)
  const version = Math.min(api.maxVersion, offered?.maxVersion ?? -1)
  if (offered && version >= Math.max(least, offered.minVersion)) return version
  const has = offered ? `v${offered.minVersion} to v${offered.maxVersion}` : 'none'
  const fix = version < least ? `Use Apache Kafka ${release} or later, or its equal.` : 'Upgrade Seatkeeper.'
  throw new KafkaFailure(
    'BrokerUnsupported',
    `The broker at ${broker} cannot ${ability}: that takes ${api.name} v${least} to v${api.maxVersion}, and it offers ${has}. ${fix}`,
  )
}
