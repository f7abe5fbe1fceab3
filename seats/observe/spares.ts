import { sidecarName } from '../admission/sidecar-container.ts'
import type { Context } from '../model/context.ts'
import { isInUse } from '../model/report.ts'
import { isSpareOrdinal } from '../model/workload.ts'
import type { Entry } from './roster.ts'
import { type Home, isRunning } from './runs.ts'

export interface Parking {
  /** It is a spare whose consumers are parked or cover a seat. */
  standsBy: boolean
  /** Since when it has had parked consumers and no seat. */
  parkedAt?: number
  /** Since when its ordinal has been a spare's, and its sidecar has not reported. */
  silentSince?: number
}

/** Kafka Streams reads its own data from every assignment, so it cannot be parked. */
export const isStreams = ({ kafka, last }: Context): boolean => (kafka?.assignor ?? last?.group?.assignor) === 'stream'

export const sparesWanted = (world: Context): number => (isStreams(world) ? 0 : world.resource.spec.spares)

const hasSpareOrdinal = ({ wantedBy, ordinal }: Entry, world: Context): boolean =>
  wantedBy !== undefined && isSpareOrdinal(wantedBy, ordinal, sparesWanted(world))

/** Whether the pod is told to hold a seat that is not its own. */
export const isCovering = ({ command, instanceId }: Pick<Entry, 'command' | 'instanceId'>): boolean =>
  command?.seat !== undefined && command.seat !== instanceId

/** Whether the seat's own pod has been given it, and has a consumer there. Kafka and the kubelet may not show that yet. */
export const isReturning = ({
  home: { staying, standby, slots },
  instanceId,
}: {
  home: Home
  instanceId: string
}): boolean => staying && standby?.seat === instanceId && slots?.some(({ state }) => state === 'Connected') === true

/** A pod that cannot be told to let go stays a seat, and one that covers stays a spare until it has handed back. */
export function markSpares(entries: Iterable<Entry>, world: Context): void {
  for (const entry of entries) {
    const canLetGo = !world.resource.spec.suspend && world.reports.has(entry.pod?.uid ?? '')
    const parks = hasSpareOrdinal(entry, world) && (entry.members.length === 0 || canLetGo)
    entry.spare = parks || (entry.wantedBy !== undefined && entry.members.length === 0 && isCovering(entry))
  }
}

function silenceOf(entry: Entry, { pod, slots }: Home, world: Context): number | undefined {
  if (slots || !hasSpareOrdinal(entry, world)) return undefined
  const running = pod?.initContainers.some(({ name, state }) => name === sidecarName && state === 'running')
  const before = entry.before?.podUid === pod?.uid.slice(0, 8) ? entry.before : undefined
  return before?.silentSince ?? (running ? world.now : undefined)
}

/** Whether a spare's consumers are in another pod's seat, or on their way in or out. */
function isVisiting(entry: Entry, { pod, standby }: Home, { reports, resource }: Context): boolean {
  if (isCovering(entry)) return !standby?.exited
  const slots = standby?.seat === null ? reports.get(pod?.uid ?? '')?.slots : undefined
  return slots?.some((slot) => slot.groupId === resource.spec.groupId && isInUse(slot)) === true
}

export function parkingOf(entry: Entry, home: Home, world: Context): Parking {
  const { before, spare } = entry
  const { standby, slots } = home
  const silentSince = silenceOf(entry, home, world)
  const since = isRunning(before?.run, home) ? before : undefined
  // While the sidecar does not report, what it last said of this run stands.
  if (!slots) {
    const stood = spare && since?.spare === true && !since.restart && since.lostAt === undefined
    return { standsBy: stood, parkedAt: stood ? since.parkedAt : undefined, silentSince }
  }
  const parked = standby !== undefined && standby.parked.length > 0
  const parkedAt = parked && standby.seat === null ? (since?.parkedAt ?? world.now) : undefined
  return { standsBy: spare && (parked || isVisiting(entry, home, world)), parkedAt }
}
