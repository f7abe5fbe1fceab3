// A broker does not tell its release. It is read from the versions of APIs that came with the releases that matter here.
import type { NewTimeouts } from './cluster-api.ts'
import type { SupportedVersions } from './versions.ts'

const KEYS = { Fetch: 1, LeaderAndIsr: 4, DescribeAcls: 29, ConsumerGroupHeartbeat: 68 }

const newestOf = (api: keyof typeof KEYS, supported: SupportedVersions): number =>
  supported.find(({ apiKey }) => apiKey === KEYS[api])?.maxVersion ?? -1

const isSince35 = (supported: SupportedVersions): boolean =>
  newestOf('Fetch', supported) >= 14 || newestOf('ConsumerGroupHeartbeat', supported) >= 0

/** Only Apache Kafka with ZooKeeper has LeaderAndIsr. Fetch 12 came with 2.7, and is beyond Redpanda 24. */
const isApacheKafka = (supported: SupportedVersions): boolean =>
  newestOf('LeaderAndIsr', supported) >= 0 || newestOf('Fetch', supported) >= 12

/** Up to 3.3.1 a static member keeps its first timeout (KAFKA-14009). No API tells 3.3.1 from 3.3.2. */
export function newTimeoutsOn(supported: SupportedVersions): NewTimeouts {
  if (isSince35(supported)) return 'Applied'
  const isBefore33 = [0, 1, 2].includes(newestOf('DescribeAcls', supported))
  return isApacheKafka(supported) && isBefore33 ? 'Ignored' : 'Unknown'
}

/** Up to 3.3, ListGroups logs a denial for each group that the user may not see. */
export const listsQuietly = isSince35
