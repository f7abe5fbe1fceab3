import { z } from 'zod'
import { roles } from './report.ts'

const text = (description: string) => z.string().describe(description)
const count = (description: string) => z.int().describe(description)
const flag = (description: string) => z.boolean().describe(description).optional()
const time = (description: string) => z.string().meta({ description, format: 'date-time' })

const condition = z.object({
  type: text('Ready, Reconciling or Stalled.'),
  status: z.enum(['True', 'False', 'Unknown']).describe('Whether the condition holds.'),
  reason: text('The cause, as one word.'),
  message: text('The cause and the fix.'),
  lastTransitionTime: time('When the status last changed.'),
  observedGeneration: count('The generation of the spec that this describes.'),
})

const diagnosis = z.object({
  reason: text('What is wrong, as one word.'),
  severity: z
    .enum(['Stalled', 'Waiting', 'Warning'])
    .describe('Stalled needs a person, Waiting may pass by itself, and a Warning leaves the group Ready.'),
  message: text('The cause and the fix.'),
  since: time('When it was first seen.'),
})

const join = z.object({
  at: time('When the last of these members was first seen.'),
  run: text(
    "The run that they are put down to: the end of the pod's UID, the container's position, and its start's number.",
  ).optional(),
  unexplained: flag('No new run had been reported then, so they may belong to the next one that is.'),
  late: flag('They may have been left by an earlier run that the operator did not see join.'),
  doubtful: flag('They may be those of a force-deleted process that was removed and has joined again.'),
  exitSeen: flag('Their consumer was seen to have stopped while its pod still existed.'),
  vacated: flag('Their KIP-848 instance ids were freed for the replacement.'),
  outsider: z
    .enum(['Returned', 'Intruder'])
    .describe('A process outside the pod holds them: one that came back after its removal, or one that took the id.')
    .optional(),
  leftAt: time('When their consumer was first seen closed or stopped, in a pod that stays.').optional(),
  members: z.array(z.string()).describe('The last characters of their member ids.'),
})

export const outcomes = ['Kept', 'Expired', 'Left', 'Released', 'Resubscribed'] as const
const outcome = z.enum(outcomes)

const expiredAfterMs = count('How soon the session ran out, if that was well before the injected timeout.').optional()

const restart = z.object({
  since: time('When it was first seen.'),
  run: text('The run that ended.').optional(),
  first: flag('The seat had no member before, so this is a start and no restart.'),
  planned: flag('The pod was deleted or evicted; it did not crash or lose its node.'),
  stoppedAt: time('When the seat was left. The patience runs from here.').optional(),
  podSeenAt: time('When the pod that is to join was first seen.').optional(),
  runSeenAt: time('When the run that is to join was first seen running.').optional(),
  blockedSince: time('Since when the replacement cannot start.').optional(),
  unmeasured: flag('A crash loop, a blocked or abandoned replacement, or a lost node keeps it out of the samples.'),
  outcome: outcome.describe('How the seat was lost, if it was.').optional(),
  expiredAfterMs,
})

export const releaseReasons = [
  'ScaledDown',
  'StatefulSetDeleted',
  'OptedOut',
  'ConsumerClosed',
  'LeftBehind',
  'ReplacementCannotStart',
  'ReplacementHangs',
  'RebalanceWaiting',
  'Requested',
] as const

const keepReasons = [
  'Seated',
  'Covered',
  'HandingOver',
  'Spare',
  'Starting',
  'PlannedRestart',
  'UnplannedRestart',
  'NotHeld',
  'HoldEnded',
  'IdLocked',
  'IdContested',
  'Patience',
  'MayReopen',
  'MayStillRun',
  'Gathering',
  'NoMember',
  'NodeUnreachable',
  'Unmanaged',
  'Suspended',
] as const

export const seatStates = [
  'Seated',
  'Starting',
  'Restarting',
  'Held',
  'Covered',
  'Parked',
  'Covering',
  'Blocked',
  'Leaving',
  'NoMember',
  'Unmanaged',
  'Unknown',
] as const

const seat = z.object({
  pod: text("The pod's name."),
  instanceId: text("The base instance id. A very large group leaves it out if it is the template's.").optional(),
  state: z.enum(seatStates).describe('What the seat is doing.'),
  reason: z
    .enum([...keepReasons, ...releaseReasons])
    .describe('Why the seat is kept or released, unless it is simply Seated.')
    .optional(),
  spare: flag('This pod has no seat of its own, and stands by.'),
  coveredBy: text('The spare that reads this seat for now.').optional(),
  parkedAt: time("Since when the pod's consumers have been parked.").optional(),
  silentSince: time('Since when a pod that should be a spare has had a sidecar that does not report.').optional(),
  suffixes: z
    .array(z.string())
    .describe('What each member adds to the base id, unless the base id is the only one.')
    .optional(),
  partitions: text('The assignment, such as "orders:0-2,7 refunds:1", cut at 200 characters.').optional(),
  lag: count('Records that wait, to two digits. Shown only while the seat is behind or nobody reads it.').optional(),
  stalledSince: time('Since when its offsets have stood still behind a growing log.').optional(),
  sessionTimeoutMs: count('The timeout given to the process that last joined.').optional(),
  podUid: text('The start of the UID of the pod that was last seen.').optional(),
  run: text("The consumer's last run to have started.").optional(),
  containers: z
    .object({
      runs: z
        .array(z.int())
        .describe('How often each had been started at the last join. 0 for one that holds no member.'),
      rejoins: count("How many joins in a row have followed a restart of the consumer's container alone."),
    })
    .describe('For a pod with several containers: what tells which of them is the consumer.')
    .optional(),
  uninjected: flag('The process that last joined had no injection.'),
  dynamic: z
    .object({
      podUid: text("The end of the pod's UID."),
      members: z.array(z.string()).describe('The last characters of their member ids.'),
    })
    .describe('The dynamic members that joined from the address of a pod without injection.')
    .optional(),
  joins: z.array(join).describe('The members, by the run that holds them.').optional(),
  lostAt: time('When a running process lost its member.').optional(),
  displacedAt: z
    .array(z.string())
    .describe('When a member was recently replaced although its process had not restarted.')
    .optional(),
  listenerTopics: z
    .array(z.string())
    .describe('For Spring Boot in Env mode: some topics of the first listener that this process ran.')
    .optional(),
  listenerFenced: z.boolean().describe('Another listener of the same process has taken an id of that one.').optional(),
  restart: restart.describe('The restart under way.').optional(),
  lastRestart: z
    .object({
      at: time('When the new process joined.'),
      durationMs: count('How long the seat had no process in the group.'),
      planned: flag('The pod was deleted or evicted.'),
      outcome: outcome.describe('Whether the seat was kept, or how it was lost.'),
      expiredAfterMs,
    })
    .describe('The last finished restart.')
    .optional(),
})

/** Why a group rebalances, the most telling first. */
export const causes = [
  'ClientLeft',
  'SessionExpired',
  'PollStalled',
  'AssignorChanged',
  'Adoption',
  'NewMember',
  'SeatReleased',
  'ForeignMemberLeft',
  'SubscriptionChanged',
  'PartitionsChanged',
  'LeaderRejoined',
  'FollowUp',
  'Unknown',
] as const

const explanation = z.object({
  cause: z.enum(causes).describe('Why the group rebalanced.'),
  message: text('The evidence.'),
  duringRollout: flag('It came with a rollout or another planned restart. Scaling and adoption do not count.'),
})

const rebalance = explanation.extend({
  at: time('When it was seen.'),
  count: count('How many rebalances this entry stands for.'),
})

const group = z.object({
  kafkaClusterId: text("The Kafka cluster's id."),
  protocol: text('Classic, Consumer, Other, or None if Kafka does not know the group.'),
  state: text("Kafka's word for the group's state."),
  generation: count('The generation or group epoch.').optional(),
  assignor: text('The assignor in use.').optional(),
  leader: text('The pod whose consumer leads a classic group, if its sidecar has said so.').optional(),
  members: count('All members.'),
  foreignMembers: count('Static members that belong to no seat.'),
  dynamicMembers: count('Members without an instance id.'),
  dynamicJoinedAt: time('When a dynamic member was last seen to join.').optional(),
  partitions: count('Partitions of the subscribed topics.').optional(),
  subscriptions: text('A digest of the subscribed topics.').optional(),
  subscribers: text('A digest of how many members subscribe to each.').optional(),
  dynamicDigest: text('A digest of the dynamic members.').optional(),
  pending: z.array(explanation).describe('Causes whose rebalance has not finished.').optional(),
})

const release = z.object({
  pod: text("The pod's name."),
  at: time('When the seat was released.'),
  run: text('The last run that had started.').optional(),
  exitUnseen: flag('The pod vanished with no exit reported, so its process may join again at any moment.'),
  members: z.array(z.string()).describe('The last characters of the removed member ids.'),
})

const command = z.object({
  pod: text("The pod's name."),
  podUid: text('The start of its UID.'),
  epoch: count('Rises with each new command to this pod.'),
  role: z.enum(roles).describe('A Home takes its own seat if it hears nothing. None: the group has no spares.'),
  seat: text('The base instance id that its consumers are to use. With none they park.').optional(),
  since: time('When it was decided.'),
})

export const statusSchema = z
  .object({
    observedGeneration: count('The generation of the spec that this status describes.'),
    conditions: z.array(condition).meta({
      description: 'Ready, Reconciling and Stalled, as kstatus reads them.',
      'x-kubernetes-list-type': 'map',
      'x-kubernetes-list-map-keys': ['type'],
    }),
    diagnoses: z.array(diagnosis).describe('Everything that is wrong now, the gravest first.'),
    seated: text('Seats with a running member, out of those wanted, such as "5/6".'),
    spares: text('Spares that are parked, out of those wanted, such as "1/1".').optional(),
    sessionTimeoutMs: count('The desired session timeout, which new pods get.'),
    sessionTimeout: text('The same as a duration, such as "45s".').optional(),
    effectiveSessionTimeoutMs: count('The shortest timeout that a member has now.').optional(),
    sessionTimeoutAssumed: flag(
      'That is what the apps were given. Kafka does not show whether they use it in Env mode, nor whether a broker before 3.5 does.',
    ),
    lag: count("The group's lag in records, to two digits. Shown only while some partition is behind.").optional(),
    lagUnknown: z
      .enum(['NoCommits', 'Unreadable'])
      .describe('Why the lag is not known: the group commits no offsets, or they cannot be read.')
      .optional(),
    unobservedSince: time(
      'Since when the group cannot be observed. What status shows of Kafka is from before then.',
    ).optional(),
    sizing: z
      .object({
        samplesMs: z.array(z.int()).describe('The latest measured restarts, oldest first.'),
        provenMs: count('The longest timeout with which the app has joined.').optional(),
        refusedAt: time(
          'When a pod last crashed on a longer timeout than that; growth then pauses for a day.',
        ).optional(),
        appliedMs: count('The timeout last written to the KIP-848 group config.').optional(),
      })
      .describe('What the timeout is sized from.'),
    rebalances: count('Rebalances since the operator first saw the group.'),
    rebalancesExact: z
      .boolean()
      .describe('False if the generation cannot be read, which makes the count a lower bound.'),
    recentRebalances: z.array(rebalance).describe('The last ten rebalances, oldest first.'),
    group: group.describe('The group as Kafka last described it.').optional(),
    seats: z.array(seat).describe('One entry per pod ordinal.'),
    commands: z
      .array(command)
      .describe('What sidecars are told, stored before it is sent. One is dropped once its pod is back in its place.')
      .optional(),
    released: z
      .array(release)
      .describe('Seats released lately, so that a member that comes back is not removed again.')
      .optional(),
    unowned: z
      .object({
        partitions: text('The partitions, cut at 200 characters.'),
        since: time('Since when, with the group at rest.').optional(),
        rebalancedAt: time('When a rebalance was caused for them.').optional(),
      })
      .describe('Subscribed partitions that no subscriber owns.')
      .optional(),
    misassigned: z
      .array(z.string())
      .describe('Members that were given a rebalance for holding a topic that they do not subscribe to.')
      .optional(),
    request: z
      .object({
        id: text('The id in the annotation seatkeeper.dev/request.'),
        outcome: z.enum(['Pending', 'Done', 'Refused']).describe('What became of it.'),
        message: text('What was done, or why not.'),
      })
      .describe('The last request from seatkeeper release or seatkeeper forget.')
      .optional(),
    healing: z
      .object({ pod: text("The pod's name."), uid: text('The UID of the pod that was replaced.') })
      .describe('The pod that was last replaced because it had missed injection.')
      .optional(),
  })
  .describe('What the operator has seen.')

export type Status = z.output<typeof statusSchema>
export type Condition = z.output<typeof condition>
export type Diagnosis = z.output<typeof diagnosis>
export type SeatRecord = z.output<typeof seat>
export type JoinRecord = z.output<typeof join>
export type Explanation = z.output<typeof explanation>
export type Rebalance = z.output<typeof rebalance>
