// Kafka shows a stopped static member exactly like a live one. So each member is put down to a run when it is first
// seen, by the order of the operator's own observations: the pod is read after the group, so no later pod can hold it.
import type { Observed } from '../model/context.ts'
import type { Memory, SeatMemory } from '../model/memory.ts'
import { obstacleIn } from './obstacles.ts'
import { type StaticMember, tagOf } from './roster.ts'
import { type Home, isRunning, parseRunId, type Run, ranIn } from './runs.ts'

export type Join = NonNullable<SeatMemory['joins']>[number]
type Release = NonNullable<Memory['released']>[number]

/** What a seat's members are put down to in one reconcile. */
export interface Candidate {
  home: Home
  /** The latest run of the consumer's container. */
  run?: Run
  /** That run has had a member replaced or has lost one, so a new member may well be its successor's. */
  spent: boolean
  /** The member before it may have been put down to one run too many, and then so will this one. */
  followsLate: boolean
  /** The seat's last release. */
  release?: Release
  /** No run has started since that release, so whoever joins has survived it. */
  released: boolean
  /** A process whose pod vanished may have been removed a moment ago, and be joining again. */
  awaitsReturn: boolean
  /** The operator has not been able to watch this pod until now. */
  resumed: boolean
}

/** The kubelet of a Ready node is taken to report a container's start within this time. */
const reportLagMs = 30_000
/** A running consumer learns of its removal from its next heartbeat, and has joined again within this time. */
const returnMs = 15_000

/** The wait for a removed process to return counts only while the group is observed without a break. */
export function followRelease(release: Release, { now, continuous }: Observed): Release {
  if (!release.exitUnseen) return release
  if (!continuous) return { ...release, at: now }
  return now - release.at < returnMs ? release : { ...release, exitUnseen: undefined }
}

/** Whether the members may yet turn out to be another run's of this pod. */
export const isOpen = ({ run, unexplained }: Join, { pod }: Home): boolean =>
  run === undefined ? unexplained === true : ranIn(run, pod) && (unexplained === true || !parseRunId(run))

/** Whether an earlier run may have joined and ended with the operator seeing neither. */
function mayBeEarlier({ running, ended }: Run, { home, spent, resumed }: Candidate): boolean {
  return running ? resumed && (ended > 0 || !home.pod?.ready) : ended > 0 && !spent
}

/** Under KIP-848 a process that outlived its pod waits for the id, and gets it when the next pod's seat is released. */
function mayBeLockedOut({ epoch, memberId }: StaticMember, { home, release }: Candidate): boolean {
  const reported = home.slots?.some((slot) => slot.memberId === memberId)
  return epoch !== undefined && !reported && !home.staying && ranIn(release?.run, home.pod)
}

/** For a member that is seen for the first time. */
export function firstJoin(member: StaticMember, candidate: Candidate, { now }: Observed): Join {
  const { home, run, spent, release, released } = candidate
  const join: Join = { at: now, members: [] }
  // A KIP-848 client keeps its member id for life. A classic one is back with the same id only when a coordinator
  // failover has undone the removal, and then no process is behind it.
  const reported = home.standby && home.slots?.some(({ memberId }) => memberId === member.memberId)
  if (!reported && release?.members.includes(tagOf(member.memberId)))
    return member.epoch === undefined ? join : { ...join, outsider: 'Returned' }
  if (mayBeLockedOut(member, candidate)) return { ...join, outsider: 'Returned' }
  if (candidate.awaitsReturn && member.epoch === undefined) join.doubtful = true
  if (!run) return released ? { ...join, outsider: 'Returned' } : join
  join.run = run.id
  if (!run.running || spent || home.nodeLost) join.unexplained = true
  if (candidate.followsLate || mayBeEarlier(run, candidate)) join.late = true
  return join
}

function passedTo(run: Run, join: Join, { slots }: Home, { resource }: Observed): Join {
  // A sidecar takes no id back from an intruder, so if this run joins after all, the member was the last run's.
  const late = join.late || (resource.spec.mode === 'Proxy' && !slots) || undefined
  return { ...join, run: run.id, unexplained: undefined, late }
}

/** An open join goes to the next run that is reported, or stays with its own once none can be unreported. */
export function followJoin(join: Join, { home, run, released, resumed }: Candidate, world: Observed): Join {
  const { now } = world
  // A run that has lasted would have joined by now, and so taken the id from any other process.
  if (join.doubtful && !join.unexplained && isRunning(join.run, home) && now - join.at >= reportLagMs)
    return { ...join, doubtful: undefined }
  const orphaned = join.unexplained && join.run !== undefined && !ranIn(join.run, home.pod)
  if (orphaned && released) return { at: join.at, members: join.members, outsider: 'Returned' }
  if (!isOpen(join, home) || home.nodeLost) return join
  if (run?.running && run.id !== join.run) return passedTo(run, join, home, world)
  // The kubelet reports nothing while it pulls another image or runs a hook, so only an obstacle shows a standstill.
  const known = !run || run.running || obstacleIn(home.pod) !== undefined
  if (resumed) return { ...join, at: now, run: run?.id, unexplained: true }
  if (!known || now - join.at < reportLagMs) return { ...join, run: run?.id, unexplained: true }
  if (run?.running) return { ...join, unexplained: undefined, doubtful: undefined, late: undefined }
  return { ...join, run: run?.id, unexplained: undefined, outsider: released ? 'Returned' : undefined }
}

/** One entry for all the members of which the same is known, dated by the last of them. */
export function groupJoins(members: { memberId: string; join: Join }[]): Join[] {
  const joins = new Map<string, Join>()
  for (const { memberId, join } of members) {
    const { run, unexplained, late, doubtful, exitSeen, vacated, outsider, leftAt, at } = join
    const key = `${run} ${unexplained && at} ${late} ${doubtful} ${exitSeen} ${vacated} ${outsider} ${leftAt}`
    const group = joins.get(key) ?? { ...join, members: [] }
    group.at = Math.max(group.at, at)
    group.members.push(tagOf(memberId))
    joins.set(key, group)
  }
  // Kafka lists members in no fixed order, and status must not change with it.
  for (const join of joins.values()) join.members.sort()
  return [...joins.values()].sort((a, b) => a.at - b.at || (`${a.members}` < `${b.members}` ? -1 : 1))
}
