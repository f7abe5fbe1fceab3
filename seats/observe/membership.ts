import { timestamp } from '../model/duration.ts'
import type { Join, Release } from '../model/status.ts'
import { type Observed, wasLooking } from '../model/world.ts'
import type { Process } from './process.ts'
import { type Entry, type StaticMember, tagOf } from './roster.ts'

/**
 * Kafka shows a stopped static member exactly like a live one, so its standing comes from when it was first seen.
 * `ended` alone may be removed. `returned` came back after its removal, although no process was started for it.
 */
export type Standing = 'current' | 'unsure' | 'ended' | 'returned'

export interface SeatMember extends StaticMember {
  standing: Standing
  seenAt: number
}

export interface Membership {
  joins: Join[]
  members: SeatMember[]
  /** Members first seen in this look. */
  arrived: SeatMember[]
  /** For each member that is gone since the last look, its join. */
  departed: Join[]
}

/** A kubelet that has said for this long that a pod cannot start is believed, however late its reports are. */
const reportLagMs = 30_000

/** The longest that a process takes from one thread's join to the next. */
const startupMs = 30_000
/** How far the operator's clock may be behind a node's. */
const skewMs = 120_000
/** The epoch of a KIP-848 member that has left and keeps its seat. */
export const away = -2

/** A join is dated by the operator's clock and a start by the node's, so a join that no process explains gets leeway. */
const isCurrent = (join: Join, process: Process): boolean =>
  process.state === 'running' &&
  (join.run === process.run || Date.parse(join.at) >= process.startedAt - (join.unexplained ? skewMs : 0))

function standingOf(join: Join, process: Process, now: number): Standing {
  if (process.state === 'unknown') return 'unsure'
  if (process.state === 'running') return isCurrent(join, process) ? 'current' : 'ended'
  if (process.final) return process.mayHaveCrashed && join.unexplained ? 'unsure' : 'ended'
  // A member first seen since the kubelet's last word may belong to a process that it has not reported yet.
  const seenAt = Date.parse(join.at)
  if (seenAt <= process.since && !join.unexplained) return 'ended'
  // That word is rounded down to the second, in which no process can both be blocked and join.
  const sameSecond = seenAt < process.since + 1000 && !join.unexplained
  return process.blocked && (sameSecond || now - seenAt >= reportLagMs) ? 'ended' : 'unsure'
}

/** Whether a member that was removed, or whose id was freed, is back with no new process to explain it. */
function cameBack(member: StaticMember, join: Join, release: Release | undefined, unclaimed: boolean): boolean {
  if (join.vacated) return member.epoch !== away
  // A KIP-848 client keeps its member id for life. A classic one is back with the same id only when a coordinator
  // failover has undone the removal, and then no process is behind it.
  return release?.members.includes(tagOf(member.memberId)) ? member.epoch !== undefined : unclaimed
}

function departedFrom(earlier: Join[], tags: string[]): Join[] {
  const departed: Join[] = []
  for (const join of earlier) for (const tag of join.members) if (!tags.includes(tag)) departed.push(join)
  return departed
}

/** Whether a process that has these members already could only now be adding a thread. */
const mayAddThread = ({ at, unexplained }: Join, now: number): boolean =>
  !unexplained && now >= Date.parse(at) && now - Date.parse(at) < startupMs

/** Carries the seat's joins one look further. The members that none of them has are the last, new one. */
function joinsOf({ before }: Entry, tags: string[], departed: Join[], process: Process, world: Observed): Join[] {
  const { now } = world
  const earlier = before?.joins ?? []
  const running = process.state === 'running' ? process.run : undefined
  const joins = earlier.map((join): Join => {
    const run = isCurrent(join, process) ? running : join.run
    // A process that was known already, as when a lost node returns, explains nothing.
    const unexplained = run === join.run || run === before?.run ? join.unexplained : undefined
    const members = join.members.filter((tag) => tags.includes(tag))
    return { at: join.at, run, unexplained, late: join.late, vacated: join.vacated, members }
  })
  const fresh = tags.filter((tag) => !earlier.some((join) => join.members.includes(tag)))
  if (fresh.length > 0) {
    // The kubelet's report and the cache both trail the group, so the next process may be here before news of it.
    const own = earlier.findLast(({ run }) => run === running)
    const early = running === undefined || (own && (departed.includes(own) || !mayAddThread(own, now)))
    const isNew = before !== undefined || world.resource.status?.group !== undefined
    const unexplained = (early && isNew) || undefined
    const late = (running === undefined && !wasLooking(world)) || undefined
    joins.push({ at: timestamp(now), run: running, unexplained, late, vacated: undefined, members: fresh })
  }
  return joins.filter((join) => join.members.length > 0)
}

export function membershipOf(entry: Entry, process: Process, world: Observed): Membership {
  const { now, resource } = world
  const earlier = entry.before?.joins ?? []
  const tags = entry.members.map(({ memberId }) => tagOf(memberId))
  const departed = departedFrom(earlier, tags)
  const joins = joinsOf(entry, tags, departed, process, world)

  const release = resource.status?.released?.find(({ pod }) => pod === entry.name)
  // A release counts until another process has run. A seat with no pod and no member keeps no record of its runs.
  const lastRun = process.run ?? entry.before?.run ?? release?.run
  const releasedAt =
    release && release.run === lastRun ? Math.min(Date.parse(release.at), now) : Number.POSITIVE_INFINITY
  const members: SeatMember[] = []
  for (const join of joins) {
    const seenAt = Date.parse(join.at)
    const presumed = standingOf(join, process, now)
    const unclaimed = presumed === 'ended' && join.run === undefined && seenAt >= releasedAt
    for (const member of entry.members.filter(({ memberId }) => join.members.includes(tagOf(memberId)))) {
      const { memberId, instanceId, topics, assignment, epoch } = member
      const standing = cameBack(member, join, release, unclaimed) ? 'returned' : presumed
      members.push({ memberId, instanceId, topics, assignment, epoch, standing, seenAt })
    }
  }
  const stayed = earlier.reduce((sum, join) => sum + join.members.length, 0) - departed.length
  return { joins, members, arrived: members.slice(stayed), departed }
}
