import type { Covers } from '../decide/covers.ts'
import type { HiddenWork } from '../decide/rebalance.ts'
import { missedInjections, type Reinjection } from '../decide/reinjection.ts'
import type { Decision } from '../decide/verdicts.ts'
import type { Context, Observed } from '../model/context.ts'
import { formatDuration } from '../model/duration.ts'
import { type Memory, memoryMs, statusOf } from '../model/memory.ts'
import type { Notice } from '../model/notice.ts'
import { isTimeoutAssumed, timeoutForNewPod } from '../model/session-timeout.ts'
import type { Status } from '../model/status.ts'
import type { Problem } from '../model/world.ts'
import { type Group, groupRecordOf } from '../observe/group.ts'
import { followRelease } from '../observe/joins.ts'
import { groupLagOf } from '../observe/lag.ts'
import { rosterOf } from '../observe/roster.ts'
import { conditionsOf, progressOf } from './conditions.ts'
import { driftFindings } from './diagnoses/drift.ts'
import { dated, type Finding } from './diagnoses/finding.ts'
import { type Draft, groupFindings } from './diagnoses/group.ts'
import { seatFindings } from './diagnoses/seats.ts'
import { injectionFindings, setupFindings } from './diagnoses/setup.ts'
import { spareFindings } from './diagnoses/spares.ts'
import { seatNotices, statusNotices } from './events.ts'
import { pace, paceOf } from './pace.ts'
import { tallyRebalances } from './rebalances.ts'
import { fitted, isListed, recordOf } from './seat-record.ts'

interface Reported {
  status: Status
  notices: Notice[]
  wakeInMs: number
}

interface Decided {
  decisions: Decision[]
  hidden: HiddenWork
  reinjection: Reinjection
  covers: Covers
  commands: Memory['commands']
}

/** Adds the diagnoses and the conditions, and tells what changed. */
function conclude(draft: Draft, findings: Finding[], progress: Problem | undefined, world: Context) {
  const diagnoses = dated([...setupFindings(world), ...findings], world.last?.diagnoses, world.now)
  const memory: Memory = Object.assign(draft, {
    sessionTimeout: formatDuration(draft.sessionTimeoutMs),
    diagnoses,
    conditions: conditionsOf(diagnoses, progress, draft.seated, world),
  })
  return { status: statusOf(memory), notices: statusNotices(world.last, memory) }
}

/** What can be said without observing the group. */
function carriedOver({ resource, last, now }: Context): Draft {
  const blank = { seated: '0/0', sizing: { samplesMs: [] }, rebalances: 0, rebalancesExact: true, recentRebalances: [] }
  const sessionTimeoutMs = timeoutForNewPod(resource, now)
  return { ...blank, seats: [], ...last, observedGeneration: resource.generation, sessionTimeoutMs }
}

/** For a resource that must act on nothing. It keeps the Kafka cluster's id, by which conflicts are known. */
export function reportRefusal(refusal: Finding, world: Context): Reported {
  const { kafka, last } = world
  const group = kafka ? groupRecordOf([], { ...world, kafka }) : last?.group
  const draft = {
    ...carriedOver(world),
    seats: [],
    seated: '0/0',
    spares: undefined,
    commands: undefined,
    lag: undefined,
    group: group && { ...group, generation: undefined },
  }
  return { ...conclude(draft, [refusal], undefined, world), wakeInMs: pace.resting }
}

/** While the group cannot be observed, every seat keeps its record. */
export function reportUnobserved(world: Context): Reported {
  const { entries } = rosterOf(world)
  const seats = entries
    .filter(({ wantedBy, before }) => wantedBy || before)
    .map(({ name, instanceId, before }) => ({ ...(before ?? { pod: name, instanceId }), state: 'Unknown' as const }))
  const seated = `?/${entries.filter(({ wantedBy, spare }) => wantedBy && !spare).length}`
  const draft = {
    ...carriedOver(world),
    seats,
    seated,
    spares: world.last?.spares?.replace(/^\d+/, '?'),
    lag: undefined,
    unobservedSince: world.last?.unobservedSince ?? world.now,
  }
  const findings = injectionFindings(missedInjections(entries, world))
  return { ...conclude(draft, findings, undefined, world), wakeInMs: pace.troubled }
}

export function report(
  group: Group,
  { decisions, hidden, reinjection, covers, commands }: Decided,
  world: Observed,
): Reported {
  const { resource, last, now, kafka } = world
  const all = decisions.map((decision) => ({
    seat: decision.seat,
    verdict: decision.verdict,
    record: recordOf(decision, group.dynamic.get(decision.seat)?.record, world),
  }))
  const notices = all.flatMap((seat) => seatNotices(seat, world))
  const tally = tallyRebalances(notices, group, hidden.unowned !== undefined, world)

  const seats = all.filter(isListed)
  const wanted = seats.filter(({ seat }) => seat.wantedBy && !seat.spare)
  const spares = seats.filter(({ seat }) => seat.spare)
  const occupied = seats.filter(({ seat }) => seat.members.length > 0)
  const timeouts = occupied.flatMap(({ record }) => record.sessionTimeoutMs ?? [])
  const assumed = isTimeoutAssumed(resource.spec) || (kafka.newTimeouts ?? 'Applied') !== 'Applied'
  const occupants = new Set(occupied.map(({ seat }) => seat.name))
  const released = last?.released
    ?.filter(({ pod, at }) => occupants.has(pod) || now - at < memoryMs)
    .map((release) => followRelease(release, world))
  const records = fitted(seats)
  const { lag, lagUnknown } = groupLagOf(records, world)
  const draft: Draft = {
    observedGeneration: resource.generation,
    seated: `${wanted.filter(({ seat }) => seat.joined || seat.situation.is === 'Covered').length}/${wanted.length}`,
    spares:
      spares.length > 0
        ? `${spares.filter(({ record }) => record.state === 'Parked').length}/${spares.length}`
        : undefined,
    sizing: group.timeout.sizing,
    sessionTimeoutMs: group.timeout.sessionTimeoutMs,
    unobservedSince: undefined,
    effectiveSessionTimeoutMs: timeouts.length > 0 ? Math.min(...timeouts) : undefined,
    sessionTimeoutAssumed: (timeouts.length > 0 && assumed) || undefined,
    rebalances: tally.rebalances,
    rebalancesExact: tally.rebalancesExact,
    recentRebalances: tally.recentRebalances,
    group: Object.assign(group.record, { generation: tally.generation, pending: tally.pending }),
    lag,
    lagUnknown,
    seats: records,
    commands,
    released: released?.length ? released : undefined,
    unowned: hidden.unowned,
    misassigned: hidden.misassigned,
    request: last?.request,
    healing: reinjection.record,
  }
  const findings = [
    ...injectionFindings(reinjection),
    ...seatFindings(seats, world),
    ...driftFindings(group.seats, world),
    ...spareFindings(group.seats, covers, world),
    ...groupFindings(draft, group, world),
  ]
  const { status, notices: changes } = conclude(draft, findings, progressOf(seats, world), world)
  return { status, notices: [...notices, ...tally.notices, ...changes], wakeInMs: paceOf(seats, world) }
}
