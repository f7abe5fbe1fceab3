import { gateActions, openGates } from './decide/gates.ts'
import { heal } from './decide/healing.ts'
import { type Judged, kafkaActions } from './decide/kafka-actions.ts'
import { trackUnowned } from './decide/unowned.ts'
import { isGathering, verdictFor } from './decide/verdict.ts'
import type { Action } from './model/action.ts'
import { timestamp } from './model/duration.ts'
import type { Notice } from './model/notice.ts'
import { type Evidence, sizeTimeout, timeoutForNewPod } from './model/session-timeout.ts'
import { isHeldBack } from './model/workload.ts'
import type { Observed, Problem, World } from './model/world.ts'
import { crashLoop } from './observe/blockage.ts'
import { namedSets, rosterOf } from './observe/roster.ts'
import { seatOf } from './observe/seat.ts'
import { progressOf } from './report/conditions.ts'
import type { Finding } from './report/diagnoses/finding.ts'
import { type Draft, groupFindings } from './report/diagnoses/group.ts'
import { memberFindings } from './report/diagnoses/members.ts'
import { injectionFindings } from './report/diagnoses/setup.ts'
import { groupCauses, groupRecordOf } from './report/group-record.ts'
import { tallyRebalances } from './report/rebalances.ts'
import { noticesOf } from './report/seat-notices.ts'
import { isListed, memoryMs, recordOf } from './report/seat-record.ts'

/** A plan before its diagnoses and conditions are drawn up. */
export interface Outline {
  draft: Draft
  findings: Finding[]
  progress?: Problem
  actions: Action[]
  notices: Notice[]
  wakeInMs: number
}

const pace = { changing: 500, troubled: 2000, resting: 5000 }

/** What can be said without looking at the group. */
function carriedOver({ resource, now }: World): Draft {
  const blank = {
    seated: '0/0',
    sizing: { samplesMs: [] },
    rebalances: 0,
    rebalancesExact: true,
    recentRebalances: [],
    seats: [],
  }
  const sessionTimeoutMs = timeoutForNewPod(resource, now)
  return { ...blank, ...resource.status, observedGeneration: resource.generation, sessionTimeoutMs }
}

/** For a resource that must act on nothing. It keeps the Kafka cluster's id, by which conflicts are known. */
export function idleOutline(refusal: Finding, world: World): Outline {
  const { kafka, resource, pods } = world
  const group = kafka ? groupRecordOf([], { ...world, kafka }) : resource.status?.group
  return {
    draft: { ...carriedOver(world), seats: [], seated: '0/0', group: group && { ...group, generation: undefined } },
    findings: [refusal],
    actions: openGates(resource.name, pods, () => 'NotManaged'),
    notices: [],
    wakeInMs: pace.resting,
  }
}

/** While the group cannot be observed, every seat keeps its record and no pod is kept waiting. */
export function blindOutline(world: World): Outline {
  const { resource, pods } = world
  const { entries } = rosterOf(world)
  const seats = entries
    .filter(({ wantedBy, before }) => wantedBy || before)
    .map(({ name, instanceId, before }) => ({ ...before, pod: name, instanceId, state: 'Unknown' as const }))
  const seated = `?/${entries.filter(({ wantedBy }) => wantedBy).length}`
  const draft = { ...carriedOver(world), seats, seated }
  // Replacing a pod that consumes, while Kafka may be down, could only make things worse.
  const healing = heal(entries, draft, { ...world, webhookReady: false })
  return {
    draft,
    findings: injectionFindings(healing),
    actions: openGates(resource.name, pods, () => 'KafkaUnobserved'),
    notices: [],
    wakeInMs: pace.troubled,
  }
}

function evidenceOf(seats: Judged[]): Evidence {
  const timeouts = (test: (seat: Judged) => boolean): number[] =>
    seats.filter(test).flatMap(({ pod }) => pod?.sessionTimeoutMs ?? [])
  return {
    samplesMs: seats.flatMap(({ finished }) => (finished?.measured ? finished.durationMs : [])),
    joinedWithMs: timeouts(({ joined }) => joined),
    crashingWithMs: timeouts(({ obstacle }) => obstacle === crashLoop),
  }
}

function paceOf(seats: Judged[], world: Observed): number {
  const states = new Set(seats.map(({ record }) => record.state))
  const { state, members } = world.kafka
  const changing =
    (['Held', 'Restarting', 'Starting', 'Leaving'] as const).some((each) => states.has(each)) ||
    namedSets(world).some(({ rolling }) => rolling) ||
    (members.length > 0 && state !== 'Stable')
  if (changing) return pace.changing
  return [...states].some((each) => each !== 'Seated') || world.resource.status?.unowned?.since
    ? pace.troubled
    : pace.resting
}

const isAwaited = ({ wantedBy, ordinal, record }: Judged): boolean =>
  !(wantedBy && record.state === 'Unmanaged' && isHeldBack(wantedBy, ordinal))

export function observedOutline(world: Observed): Outline {
  const { resource, kafka, now } = world
  const { entries, strangers } = rosterOf(world)
  const pods = new Map(world.pods.map((pod) => [pod.name, pod]))
  const tracked = entries.map((entry) => seatOf(entry, pods, world))
  const group = groupRecordOf(strangers, world)
  const dynamicJoinedAt = group.dynamicJoinedAt === undefined ? undefined : Date.parse(group.dynamicJoinedAt)
  const situation = { dynamicJoinedAt, gathering: isGathering(tracked, now), ...world }
  const judged = tracked.map((seat): Judged => {
    const verdict = verdictFor(seat, situation)
    return Object.assign(seat, { verdict, record: recordOf(seat, verdict, world) })
  })
  const seats = judged.filter(isListed)

  const notices = judged.flatMap((seat) => noticesOf(seat, seat.record, world))
  const causes = notices.flatMap(({ cause, message }) => (cause ? { cause, message } : []))
  if (resource.status?.group) causes.push(...groupCauses(resource.status.group, group))
  const unowned = trackUnowned(seats, world)
  const tally = tallyRebalances(causes, unowned !== undefined, world)

  const wanted = seats.filter(({ wantedBy }) => wantedBy)
  const timeouts = seats.flatMap(({ members, record }) => (members.length > 0 && record.sessionTimeoutMs) || [])
  const occupied = new Set(seats.filter(({ members }) => members.length > 0).map(({ name }) => name))
  const released = resource.status?.released
    ?.filter(({ pod, at }) => occupied.has(pod) || now - Date.parse(at) < memoryMs)
    // After the clock has jumped back, later joins must still be dated after the release.
    .map((release) => (Date.parse(release.at) > now ? { ...release, at: timestamp(now) } : release))
  const { sizing, sessionTimeoutMs } = sizeTimeout(resource, evidenceOf(seats), kafka.bounds, now)
  const draft: Draft = {
    observedGeneration: resource.generation,
    seated: `${wanted.filter(({ joined }) => joined).length}/${wanted.length}`,
    sizing,
    sessionTimeoutMs,
    effectiveSessionTimeoutMs: timeouts.length > 0 ? Math.min(...timeouts) : undefined,
    rebalances: tally.rebalances,
    rebalancesExact: tally.rebalancesExact,
    recentRebalances: tally.recentRebalances,
    group: Object.assign(group, { generation: tally.generation, pending: tally.pending }),
    seats: seats.map(({ record }) => record),
    released: released?.length ? released : undefined,
    unowned,
  }
  const healing = heal(entries, draft, world)
  return {
    draft: Object.assign(draft, { healing: healing.record }),
    findings: [
      ...injectionFindings(healing),
      ...memberFindings(seats, situation),
      ...groupFindings(draft, strangers, world),
    ],
    progress: progressOf(
      seats.filter(isAwaited).map(({ record }) => record),
      world,
    ),
    actions: [
      ...kafkaActions(seats, draft, world),
      ...gateActions(seats, world),
      ...(healing.action ? [healing.action] : []),
    ],
    notices: [...notices, ...tally.notices],
    wakeInMs: paceOf(seats, world),
  }
}
