import { injectionDigest } from '../admission/injection.ts'
import type { Action } from '../model/action.ts'
import type { Context } from '../model/context.ts'
import type { Sized } from '../model/session-timeout.ts'
import type { Status } from '../model/status.ts'
import type { Pod } from '../model/workload.ts'
import type { Group } from '../observe/group.ts'
import type { Entry } from '../observe/roster.ts'
import type { Seat } from '../observe/seats.ts'
import { isFailing } from '../observe/situation.ts'

export interface Reinjection {
  /** Pods that have opted in and have no injection at all. */
  missed: string[]
  /** The pod whose replacement missed injection too. */
  missedAgain?: string
  record?: Status['healing']
  actions: Action[]
}

type Wanted = Pick<Entry, 'name' | 'pod' | 'wantedBy'>
type Live = Wanted & { pod: Pod }

const isLive = (entry: Wanted): entry is Live => entry.pod !== undefined && entry.pod.deletedAt === undefined
const hasMissed = ({ pod }: Live): boolean => pod.labelled && pod.instanceId === undefined && !pod.sidecarObstacle

/** A pod that works is left alone. One that does not is replaced if a new one would be injected differently. */
function isOutdated({ pod, situation, restart }: Seat, { sizing, sessionTimeoutMs }: Sized, world: Context): boolean {
  if (!pod?.labelled || !isFailing(situation)) return false
  if (pod.injections[world.resource.name] !== injectionDigest(world.resource.spec)) return true
  const predatesRefusal = (restart?.podSeenAt ?? 0) < (sizing.refusedAt ?? 0)
  return predatesRefusal && (pod.sessionTimeoutMs ?? 0) > sessionTimeoutMs
}

/** A miss that a new leader is the first to see may have come while no replica ran, and proves nothing of the path. */
const mayHaveBeenDown = ({ lastObservedAt, last }: Context): boolean =>
  lastObservedAt === undefined && !last?.diagnoses.some(({ reason }) => reason === 'WebhookUnreachable')

/** One pod at a time, and no further one if a replacement misses injection too. */
function nextStep(entries: Wanted[], outdated: Set<Wanted>, world: Context): Reinjection {
  const wanted = entries.filter(({ wantedBy }) => wantedBy !== undefined)
  const live = wanted.filter(isLive)
  const due = live.filter((entry) => hasMissed(entry) || outdated.has(entry))
  const idle = { missed: live.filter(hasMissed).map(({ name }) => name), actions: [] }

  const record = world.last?.healing
  const replaced = wanted.find(({ name }) => name === record?.pod)
  if (replaced) {
    if (!isLive(replaced) || replaced.pod.uid === record?.uid) return { ...idle, record }
    const admittedSince = live.some(({ pod }) => pod.instanceId !== undefined && pod.createdAt > replaced.pod.createdAt)
    if (hasMissed(replaced) && !admittedSince && !mayHaveBeenDown(world))
      return { ...idle, missedAgain: replaced.name, record }
    if (!replaced.pod.ready && !due.includes(replaced)) return { ...idle, record }
  }

  // Under OrderedReady no later pod is created until the first that is not Ready is, so that one goes first.
  const allUp = live.length === wanted.length && live.every(({ pod }) => pod.ready)
  const next = due.find(({ pod }) => !pod.ready) ?? (allUp ? due[0] : undefined)
  return next
    ? { ...idle, actions: [{ type: 'replace', pod: next.name, uid: next.pod.uid, evict: next.pod.ready }] }
    : idle
}

/** Replaces pods whose injection is missing or outdated. */
export function reinject({ seats, timeout }: Group, world: Context): Reinjection {
  const step = nextStep(seats, new Set(seats.filter((seat) => isOutdated(seat, timeout, world))), world)
  return world.webhookReady && !world.resource.spec.suspend ? step : { ...step, actions: [] }
}

/** Replacing a pod that consumes, while Kafka may be down, could only make things worse. */
export const missedInjections = (entries: Entry[], world: Context): Reinjection => ({
  ...nextStep(entries, new Set(), world),
  actions: [],
})
