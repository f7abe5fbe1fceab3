import { injectionDigest } from '../admission/injection.ts'
import type { Action } from '../model/action.ts'
import type { SeatRecord, Status } from '../model/status.ts'
import type { Pod } from '../model/workload.ts'
import type { World } from '../model/world.ts'
import type { Entry } from '../observe/roster.ts'

export interface Healing {
  /** Pods that have opted in and have no injection at all. */
  missed: string[]
  /** The pod whose replacement missed injection too. */
  missedAgain?: string
  record: Status['healing']
  action?: Action
}

type Wanted = Entry & { pod: Pod }

const isLive = (entry: Entry): entry is Wanted => entry.pod !== undefined && entry.pod.deletedAt === undefined
const hasMissed = ({ pod }: Wanted): boolean => pod.labelled && pod.instanceId === undefined && !pod.sidecarObstacle

/** A pod that works is left alone. One that does not is replaced if a new one would be injected differently. */
function isOutdated(
  { pod }: Wanted,
  record: SeatRecord | undefined,
  status: Pick<Status, 'sizing' | 'sessionTimeoutMs'>,
  world: World,
): boolean {
  if (!pod.labelled || (record?.state !== 'NoMember' && record?.state !== 'Blocked')) return false
  if (pod.injections[world.resource.name] !== injectionDigest(world.resource.spec)) return true
  const { refusedAt } = status.sizing
  const predatesRefusal = refusedAt !== undefined && pod.createdAt < Date.parse(refusedAt) - 1000
  return predatesRefusal && (pod.sessionTimeoutMs ?? 0) > status.sessionTimeoutMs
}

/** Replaces pods that missed injection, one at a time, and stops if a replacement misses too. */
export function heal(
  entries: Entry[],
  status: Pick<Status, 'seats' | 'sizing' | 'sessionTimeoutMs'>,
  world: World,
): Healing {
  const wanted = entries.filter(({ wantedBy }) => wantedBy !== undefined)
  const live = wanted.filter(isLive)
  const records = new Map(status.seats.map((record) => [record.pod, record]))
  const missed = live.filter(hasMissed).map(({ name }) => name)
  const due = live.filter((entry) => hasMissed(entry) || isOutdated(entry, records.get(entry.name), status, world))

  const record = world.resource.status?.healing
  const last = wanted.find(({ name }) => name === record?.pod)
  if (last) {
    if (!isLive(last) || last.pod.uid === record?.uid) return { missed, record }
    const admittedSince = live.some(({ pod }) => pod.instanceId !== undefined && pod.createdAt > last.pod.createdAt)
    if (hasMissed(last) && !admittedSince) return { missed, missedAgain: last.name, record }
    if (!last.pod.ready && !due.includes(last)) return { missed, record }
  }

  // Under OrderedReady no later pod is created until the first that is not Ready is, so that one goes first.
  const allUp = live.length === wanted.length && live.every(({ pod }) => pod.ready)
  const next = due.find(({ pod }) => !pod.ready) ?? (allUp ? due[0] : undefined)
  if (!next || !world.webhookReady || world.resource.spec.suspend) return { missed, record: undefined }
  return {
    missed,
    record: undefined,
    action: { type: 'replace', pod: next.name, uid: next.pod.uid, evict: next.pod.ready },
  }
}
