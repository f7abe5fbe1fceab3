import { variableNames } from '../../admission/variables.ts'
import type { Situation } from '../../decide/verdict.ts'
import type { SeatRecord } from '../../model/status.ts'
import { crashLoop } from '../../observe/blockage.ts'
import { namedSets } from '../../observe/roster.ts'
import type { Seat } from '../../observe/seat.ts'
import { about, type Finding } from './finding.ts'

export type Reviewed = Seat & { record: SeatRecord }

/** Gives a pod that is just starting the chance to join as itself. */
const dynamicGraceMs = 10_000

export const twoStepWay =
  'To go from an eager assignor to cooperative-sticky, first roll out with both listed, then with the new one alone.'

const named = (seats: Reviewed[], test: (seat: Reviewed) => unknown): string[] =>
  seats.filter(test).map(({ name }) => name)

function looksDynamic({ process, pod, joined, record }: Reviewed, { now, dynamicJoinedAt }: Situation): boolean {
  if (joined || process.state !== 'running' || pod?.deletedAt !== undefined || pod?.instanceId === undefined)
    return false
  if (dynamicJoinedAt === undefined || record.lostAt !== undefined) return false
  return dynamicJoinedAt >= process.startedAt && now - process.startedAt >= dynamicGraceMs
}

function absenceFindings(seats: Reviewed[], situation: Situation): Finding[] {
  const { spec } = situation.resource
  const names = variableNames(spec)
  const dynamic = named(seats, (seat) => looksDynamic(seat, situation))
  const staticMend =
    spec.mode === 'Env'
      ? `Pass ${names.instanceId} to the client as group.instance.id, or set spec.mode to Proxy.`
      : `They bypass the sidecar: make the client connect to ${names.bootstrapServers}.`
  // Kafka refuses a member that shares no assignor with the group, and shows nothing of it.
  const rolling = namedSets(situation).some((set) => set.rolling)
  const assignorHint =
    rolling && situation.kafka.assignor
      ? ` If this rollout drops the assignor ${situation.kafka.assignor}, Kafka refuses the pod. ${twoStepWay}`
      : ''
  const blocked = seats.filter(({ record }) => record.state === 'Blocked')
  const crashing = blocked.some(({ obstacle = crashLoop }) => obstacle === crashLoop)
  return [
    ...about(dynamic, 'Stalled', 'NotStatic', (pods) => `Members of ${pods} have no instance id. ${staticMend}`),
    ...about(
      named(seats, ({ name, record }) => record.state === 'NoMember' && !dynamic.includes(name)),
      'Stalled',
      'NoMember',
      (pods) =>
        `${pods} runs but has no member in the group, so it consumes nothing. Read its log for a fenced, stalled or misconfigured consumer, and check that it uses spec.groupId.${assignorHint}`,
    ),
    ...about(
      blocked.map(({ name, obstacle = crashLoop }) => `${name} (${obstacle})`),
      'Stalled',
      'ReplacementBlocked',
      (pods) =>
        `${pods} cannot start. See kubectl describe pod. Its partitions go to the others after spec.patience.${crashing ? assignorHint : ''}`,
    ),
  ]
}

/** To Kafka, an app that replaces its own consumer looks just like an intruder. */
function contestFindings(seats: Reviewed[]): Finding[] {
  const contested = seats.filter(({ record }) => record.displacedAt || record.listenerFenced)
  const sure = contested.some(({ record }) => record.listenerFenced || (record.displacedAt?.length ?? 0) > 2)
  const cause = (pods: string): string =>
    sure
      ? `Two consumers use an instance id of ${pods} and fence each other.`
      : `A second consumer took an instance id of ${pods}. That is harmless if the app replaced its own, as kafkajs does after a broker outage. If not, two consumers share the id.`
  return about(
    contested.map(({ name }) => name),
    sure ? 'Stalled' : 'Warning',
    'IdContested',
    (pods) =>
      `${cause(pods)} If both are listeners in the app, set spec.mode to Proxy. Otherwise stop the other process, or give each Kubernetes cluster its own clusterName.`,
  )
}

function undeclaredGroups(seats: Reviewed[], { kafka, resource, rivals }: Situation): string[] {
  const declared = [resource, ...rivals].map(({ spec }) => spec.groupId)
  const groups = seats.flatMap(({ pod }) => kafka.groupsByBaseId?.get(pod?.instanceId ?? '') ?? [])
  return [...new Set(groups)].filter((group) => !declared.includes(group)).sort()
}

/** What is wrong with single seats. */
export function memberFindings(seats: Reviewed[], situation: Situation): Finding[] {
  return [
    ...contestFindings(seats),
    ...absenceFindings(seats, situation),
    ...about(
      named(seats, ({ process }) => process.state === 'unknown'),
      'Waiting',
      'NodeUnreachable',
      (pods) =>
        `The node of ${pods} is unreachable, so the process may still run. Its seat is left to the session timeout. Bring the node back, or delete the Node once it is off.`,
    ),
    ...about(
      named(seats, ({ members }) => members.some(({ standing }) => standing === 'returned')),
      'Warning',
      'MemberReturned',
      (pods) =>
        `A member of ${pods} came back after its removal, so its process still runs, as after a forced deletion. It is not removed again. Stop that process on its node.`,
    ),
    ...about(
      named(
        seats,
        ({ record, wantedBy }) =>
          wantedBy && !record.uninjected && (record.restart?.outcome ?? record.lastRestart?.outcome) === 'Left',
      ),
      'Warning',
      'LeavesOnClose',
      (pods) =>
        `${pods} sent LeaveGroup as it closed, which gives up the seat. Close the consumer without unsubscribing first, or set spec.mode to Proxy.`,
    ),
    ...about(
      undeclaredGroups(seats, situation),
      'Warning',
      'UndeclaredGroup',
      (groups) =>
        `The app also uses its instance id in the group ${groups}, whose seats nobody releases. Declare that group in a ConsumerGroup, or set spec.mode to Proxy.`,
    ),
  ]
}
