import type { Observed } from '../model/context.ts'
import { setNameOf } from '../model/identity.ts'
import type { SlotReport } from '../model/report.ts'
import { away } from '../model/world.ts'
import { type Consumer, consumerIn, type Evidence } from './containers.ts'
import { type Candidate, firstJoin, followJoin, isOpen, type Join } from './joins.ts'
import type { Neighbours } from './neighbours.ts'
import { type Entry, type StaticMember, tagOf } from './roster.ts'
import { type Home, hasShutDown, isRunning, ranIn, runIdOf } from './runs.ts'

export type Holder =
  /** A running container of the seat's own pod. */
  | 'Home'
  /** A spare that covers the seat. */
  | 'OtherPod'
  /** A process that is in no pod that the operator knows. */
  | 'Outsider'
  /** Perhaps a run that the kubelet has not reported, or another container. */
  | 'Unknown'
  /** Nobody: its process runs on, but has closed this consumer. */
  | 'Closed'
  /** Nobody: its run is over. */
  | 'Ended'

export interface SeatMember extends StaticMember {
  holder: Holder
  join: Join
  /** What was known of it in the last reconcile, unless it is new. */
  before?: Join
}

export interface Holders {
  members: SeatMember[]
  /** For each member that is gone since the last reconcile, its join. */
  departed: Join[]
  consumer?: Consumer
  /** The id of the consumer's last run to have started, in this pod or an earlier one. */
  lastRun?: string
}

/** A sidecar's report reaches the operator within this time of the join that it tells of. */
const reportTransitMs = 2000

/** Only these may be removed. A removed member that still runs simply rejoins. */
export const isAbandoned = ({ holder }: Pick<SeatMember, 'holder'>): boolean =>
  holder === 'Ended' || holder === 'Closed'

/** Whether a member was put down to a run in this reconcile, which a stale pod would make wrong for good. */
export const hasNewAttribution = ({ members }: Pick<Holders, 'members'>): boolean =>
  members.some(({ join, before }) => !before || (before.unexplained && !join.unexplained))

const slotFor = ({ instanceId }: StaticMember, { slots }: Home): SlotReport | undefined =>
  slots?.find((slot) => slot.instanceId === instanceId)

function reportedState(member: StaticMember, home: Home): SlotReport['state'] | undefined {
  const slot = slotFor(member, home)
  return slot?.memberId === member.memberId ? slot.state : undefined
}

function holderAtHome(member: StaticMember, join: Join, home: Home, sole: boolean): Holder {
  if (home.pod?.finished) return 'Ended'
  if (home.nodeLost) return 'Unknown'
  const reported = reportedState(member, home)
  const closed = reported === 'Left' || member.epoch === away
  if (isRunning(join.run, home)) return closed ? 'Closed' : 'Home'
  const noSibling = sole || reported === 'Disconnected' || hasShutDown(home)
  // A sidecar's report goes with it when its pod has shut down, but what it said stands.
  const over = closed || (join.exitSeen && hasShutDown(home))
  return over || (noSibling && !join.unexplained) ? 'Ended' : 'Unknown'
}

/** The answer to "who holds this member": from the sidecar's report where there is one, and otherwise from its join. */
function holderOf(member: StaticMember, join: Join, home: Home, sole: boolean, neighbours: Neighbours): Holder {
  if (reportedState(member, home) === 'Connected') return 'Home'
  if (join.outsider) return 'Outsider'
  if (join.doubtful && !isRunning(join.run, home)) return 'Unknown'
  if (ranIn(join.run, home.pod)) return holderAtHome(member, join, home, sole)
  if (neighbours.byRun(join.run)?.finished !== false) return 'Ended'
  return neighbours.reportOn(member)?.state === 'Left' ? 'Ended' : 'OtherPod'
}

/** Whether the sidecar's own consumer of this instance id is, or was until it was fenced, another member. */
function isIntruder(member: StaticMember, join: Join, home: Home, { now, kafka }: Observed): boolean {
  const slot = slotFor(member, home)
  // A lost node's last report may be long out of date.
  if (!slot || slot.memberId === member.memberId || home.nodeLost) return false
  // A frozen consumer never hears that it is fenced.
  const unaware = slot.state === 'Connected' && slot.memberId !== '' && kafka.state === 'Stable'
  return slot.state === 'Fenced' || (unaware && join.unexplained === true && now - join.at >= reportTransitMs)
}

/** Whether a member is alive, although the run that it was put down to is not. */
function hasOutlived(member: StaticMember, join: Join, { before }: Entry, home: Home, world: Observed): boolean {
  if (isRunning(join.run, home) || isOpen(join, home) || !home.runs.some(({ running }) => running)) return false
  if (reportedState(member, home) === 'Connected') return true
  // Nobody heartbeats for a crashed member, so Kafka would have ended its session by now.
  const { restart, sessionTimeoutMs = Number.POSITIVE_INFINITY } = before ?? {}
  const overdue = restart && !restart.planned && world.now - restart.since > sessionTimeoutMs + reportTransitMs
  return overdue === true && home.runs.length > 1 && ranIn(join.run, home.pod) && !home.nodeLost
}

/**
 * Whether a member is a spare's, and which. The spare's report may trail its join, so a new member that the seat's own
 * pod cannot have is taken to be that of the spare which was sent there.
 */
function coverOf(
  member: StaticMember,
  join: Join,
  fresh: boolean,
  entry: Entry,
  home: Home,
  neighbours: Neighbours,
): Join | undefined {
  const { at, members } = join
  const reported = neighbours.reportOn(member)
  if (reported && setNameOf(reported.pod.name) === setNameOf(entry.name))
    return { at, members, run: runIdOf(reported.pod, 0, 0), exitSeen: reported.state === 'Left' || undefined }
  const sent = fresh ? neighbours.sentTo(entry.instanceId) : undefined
  if (!sent || neighbours.isFenced(sent, member)) return undefined
  const mayBeOwn = !home.slots && isRunning(join.run, home)
  return mayBeOwn ? { ...join, doubtful: true } : { at, members, run: runIdOf(sent, 0, 0) }
}

/** Whether a member that was put down to a spare, or to nobody that is known, has turned out to be otherwise. */
function isMisplaced(member: StaticMember, join: Join, home: Home, neighbours: Neighbours): boolean {
  if (home.standby && reportedState(member, home) === 'Connected') return !!join.outsider || !ranIn(join.run, home.pod)
  const spare = ranIn(join.run, home.pod) ? undefined : neighbours.byRun(join.run)
  return spare !== undefined && neighbours.isFenced(spare, member)
}

/** Corrects a join by what a sidecar or Kafka says outright. The correction outlasts the report. */
function correct(member: StaticMember, join: Join, home: Home, neighbours: Neighbours, world: Observed): Join {
  const { at, members } = join
  if (reportedState(member, home)) return join.doubtful ? { ...join, doubtful: undefined } : join
  if (!ranIn(join.run, home.pod) && neighbours.byRun(join.run)) return join
  if (join.vacated && member.epoch !== away) return { at, members, outsider: 'Returned' }
  return isIntruder(member, join, home, world) ? { at, members, outsider: 'Intruder' } : join
}

function noteAbandoned({ epoch }: StaticMember, join: Join, home: Home, now: number): Join {
  const atHome = ranIn(join.run, home.pod)
  // The answer to the request that freed its id may have been lost.
  const mayBeFreed = epoch === away && (atHome ? join.unexplained : !join.exitSeen)
  const vacated = join.vacated || mayBeFreed || undefined
  if (!atHome) return { ...join, leftAt: undefined, vacated }
  return { ...join, exitSeen: true, leftAt: home.staying ? (join.leftAt ?? now) : undefined, vacated }
}

function candidateOf(
  { name, before }: Entry,
  home: Home,
  holders: Omit<Holders, 'members'>,
  world: Observed,
): Candidate {
  const run = holders.consumer?.run
  const release = world.last?.released?.find(({ pod }) => pod === name)
  const hasVanished = (join: Join): boolean => !join.exitSeen && !ranIn(join.run, home.pod)
  const lost = before?.lostAt !== undefined && before.run === run?.id
  const unseated = before?.restart?.outcome !== undefined && before.restart.run === run?.id
  // A node is Ready again a moment before its kubelet has reported what happened meanwhile.
  const unreported = before?.reason === 'NodeUnreachable'
  return {
    home,
    run,
    spent: lost || unseated || unreported || holders.departed.some((join) => join.run === run?.id),
    followsLate: holders.departed.some((join) => join.late && join.run === run?.id),
    release,
    // A seat with no pod and no member keeps no record of its runs.
    released: release !== undefined && release.run === (holders.lastRun ?? release.run),
    // The last leader may have removed a member and not lived to record it.
    awaitsReturn: release?.exitUnseen === true || (!world.continuous && holders.departed.some(hasVanished)),
    resumed: !world.continuous || before?.state === 'Unknown',
  }
}

/** Carries what is known of a seat's members one reconcile further. */
export function holdersOf(entry: Entry, home: Home, neighbours: Neighbours, world: Observed): Holders {
  const earlier = new Map<string, Join>()
  for (const join of entry.before?.joins ?? []) for (const tag of join.members) earlier.set(tag, join)
  const seen = entry.members.map((member) => {
    const before = earlier.get(tagOf(member.memberId))
    earlier.delete(tagOf(member.memberId))
    return { member, before, outlived: before !== undefined && hasOutlived(member, before, entry, home, world) }
  })
  let evidence: Evidence = seen.some(({ outlived }) => outlived) ? 'Outlived' : undefined
  if (seen.some(({ before }) => !before || isOpen(before, home))) evidence = 'Joined'
  const consumer = consumerIn(home, entry.before, evidence, world.now)
  const lastRun = consumer?.run.number ? consumer.run.id : entry.before?.run
  const departed = [...earlier.values()]
  const candidate = candidateOf(entry, home, { departed, consumer, lastRun }, world)

  const members = seen.map(({ member, before, outlived }): SeatMember => {
    const known = before && !isMisplaced(member, before, home, neighbours)
    let join = known ? followJoin(before, candidate, world) : firstJoin(member, candidate, world)
    if (outlived) join = { at: join.at, members: join.members, run: consumer?.run.id }
    const cover = reportedState(member, home) ? undefined : coverOf(member, join, !before, entry, home, neighbours)
    join = cover ?? correct(member, join, home, neighbours, world)
    const holder = holderOf(member, join, home, consumer?.isSole(join.run) === true, neighbours)
    const { memberId, instanceId, clientId, topics, assignment, epoch } = member
    if (isAbandoned({ holder })) join = noteAbandoned(member, join, home, world.now)
    else if (join.leftAt !== undefined) join = { ...join, leftAt: undefined }
    return { memberId, instanceId, clientId, topics, assignment, epoch, holder, join, before }
  })
  return { members, departed, consumer, lastRun }
}
