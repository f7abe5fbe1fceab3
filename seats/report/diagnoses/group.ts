import type { Observed } from '../../model/context.ts'
import { formatDuration, parseDuration } from '../../model/duration.ts'
import { type Memory, memoryMs } from '../../model/memory.ts'
import { some } from '../../model/notice.ts'
import { heartbeatIntervalFor, rangeOf, slowestRestartOf } from '../../model/session-timeout.ts'
import type { Explanation } from '../../model/status.ts'
import type { Group } from '../../observe/group.ts'
import { homeSituationOf } from '../../observe/situation.ts'
import { about, type Finding } from './finding.ts'
import { twoStepWay } from './seats.ts'

export type Draft = Omit<Memory, 'conditions' | 'diagnoses'>

/** This many rebalances of one cause within ten minutes are a storm. */
const storm = 3

const warning = (when: unknown, reason: string, message: string): Finding[] =>
  when ? [{ reason, severity: 'Warning', message }] : []

function stormFindings({ recentRebalances }: Draft, now: number): Finding[] {
  const recent = (wanted: Explanation['cause']): number =>
    recentRebalances.filter(({ cause, at }) => cause === wanted && now - at < memoryMs).length
  return [
    ...warning(
      recent('PollStalled') >= storm,
      'SlowProcessing',
      'Members keep dropping out while their apps run, which points to slow processing. Poll fewer records at a time, or raise max.poll.interval.ms. A longer session timeout would only hide it.',
    ),
    ...warning(
      recent('SessionExpired') >= storm,
      'TimeoutTooTight',
      'Sessions keep expiring while pods restart. Turn spec.hold on, let spec.sessionTimeout.max cover a restart, and check that the app uses the injected timeout.',
    ),
    ...warning(
      recent('AssignorChanged') > 0,
      'AssignorChanged',
      `The assignor changed, which costs a rebalance even with static members. ${twoStepWay}`,
    ),
  ]
}

function slowRestartFindings({ sizing, seats }: Draft, { resource: { spec }, kafka }: Observed): Finding[] {
  const { maxMs } = rangeOf(spec, sizing, kafka.bounds)
  const slowestMs = slowestRestartOf(sizing.samplesMs, seats.length) ?? 0
  const fix =
    maxMs >= parseDuration(spec.sessionTimeout.max)
      ? 'raise spec.sessionTimeout.max'
      : `lift what limits it: the broker's bound, or in Env mode what the client accepts (raise max.poll.interval.ms, then spec.sessionTimeout.min)`
  const held =
    spec.hold.enabled && spec.protocol === 'Classic' ? 'Planned restarts are held, but a crash' : 'Such a restart'
  return warning(
    slowestMs + heartbeatIntervalFor(maxMs) > maxMs,
    'RestartsSlowerThanMax',
    `A restart took ${formatDuration(slowestMs)}, and the timeout can be at most ${formatDuration(maxMs)}. ${held} rebalances. Make the app start faster, or ${fix}.`,
  )
}

function unownedFindings({ unowned }: Draft): Finding[] {
  if (!unowned) return []
  const [severity, sequel] = unowned.rebalancedAt
    ? ([
        'Warning',
        'A rebalance did not change that. Check the assignor, and that the app may read the topic.',
      ] as const)
    : (['Waiting', 'The group gets one rebalance once no pod is restarting, unless spec.suspend is set.'] as const)
  return [{ reason: 'UnownedPartitions', severity, message: `No subscriber owns ${unowned.partitions}. ${sequel}` }]
}

/** A rebalance hides the generation for a moment, which changes nothing. */
const isGenerationLost = ({ kafka: { generation }, last }: Observed): boolean =>
  generation === 'exhausted' ||
  (generation === 'unknown' && !!last?.diagnoses.some(({ reason }) => reason === 'HoldUnsupported'))

function keptTimeoutFindings(
  { sessionTimeoutMs, effectiveSessionTimeoutMs: keptMs }: Draft,
  { kafka }: Observed,
): Finding[] {
  if (kafka.newTimeouts !== 'Ignored' || keptMs === undefined) return []
  return warning(
    keptMs < sessionTimeoutMs,
    'BrokerKeepsTimeout',
    `This broker keeps each member's first timeout, ${formatDuration(keptMs)}, where restarts call for ${formatDuration(sessionTimeoutMs)}. Planned restarts are still held. Upgrade to Kafka 3.3.2 or later.`,
  )
}

/** Pods that have joined without an instance id have a diagnosis of their own. */
function foreignFindings({ foreign, seats }: Group): Finding[] {
  const isStatic = foreign.some(({ instanceId }) => instanceId !== undefined)
  if (foreign.length === 0 || (!isStatic && seats.some(({ situation }) => homeSituationOf(situation).is === 'Dynamic')))
    return []
  const uninjected = seats.filter(({ pod }) => pod && pod.instanceId === undefined).map(({ name }) => name)
  const outside = 'If they are consumers outside these StatefulSets, each of their restarts rebalances this group too.'
  const advice = isStatic
    ? `If they are ids that these pods set themselves, set spec.instanceIdTemplate to match. ${outside}`
    : uninjected.length > 0
      ? `They have no instance id, and are probably those of ${some(uninjected)}. Such a pod gets one when it is replaced with the label.`
      : `They have no instance id. ${outside}`
  return about(
    foreign.map(({ instanceId, memberId }) => (instanceId ?? memberId).slice(0, 120)).sort(),
    'Warning',
    'ForeignMembers',
    (ids) => `The group has members that belong to no seat: ${ids}. ${advice}`,
  )
}

/** What is wrong with the group as a whole. */
export function groupFindings(draft: Draft, group: Group, world: Observed): Finding[] {
  const seated = draft.seats.filter(({ state }) => state === 'Seated').length
  const partitions = draft.group?.partitions ?? seated
  return [
    ...unownedFindings(draft),
    ...stormFindings(draft, world.now),
    ...slowRestartFindings(draft, world),
    ...warning(
      seated > partitions,
      'MorePodsThanPartitions',
      `${seated} pods share ${partitions} partitions, so some consume nothing. Scale down, or add partitions.`,
    ),
    ...warning(
      isGenerationLost(world),
      'HoldUnsupported',
      "The group's generation is too high to find, so seats are not held and the rebalance count is a lower bound. Set spec.mode to Proxy, whose sidecars tell it, or let spec.sessionTimeout cover a whole restart.",
    ),
    ...keptTimeoutFindings(draft, world),
    ...foreignFindings(group),
  ]
}
