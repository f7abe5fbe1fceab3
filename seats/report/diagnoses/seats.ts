import { variableNames } from '../../admission/variables.ts'
import type { Observed } from '../../model/context.ts'
import { formatDuration } from '../../model/duration.ts'
import { crashLoop, notCreated } from '../../observe/obstacles.ts'
import type { Seat } from '../../observe/seats.ts'
import { homeSituationOf, isFailing } from '../../observe/situation.ts'
import type { Recorded } from '../seat-record.ts'
import { groupMismatch, otherGroupsOf } from './drift.ts'
import { about, type Finding } from './finding.ts'

export const twoStepWay =
  'To go from an eager assignor to cooperative-sticky, first roll out with both listed, then with the new one alone.'

const named = (seats: Recorded[], test: (seat: Recorded) => unknown): string[] =>
  seats.filter(test).map(({ seat }) => seat.name)

/** A cover hides nothing of what is wrong with the seat's own pod. */
function stateAtHome({ seat: { situation }, record: { state } }: Recorded): Recorded['record']['state'] {
  if (state !== 'Covered' || !isFailing(situation)) return state
  return homeSituationOf(situation).is === 'Blocked' ? 'Blocked' : 'NoMember'
}

/** Kafka refuses a member that shares no assignor with the group, and shows nothing of it. The template may. */
function assignorHint({ kafka: { assignor }, templates = [] }: Observed): string {
  const lettersOf = (text: string): string => text.toLowerCase().replace(/[^a-z]/g, '')
  const offers = templates.flatMap(({ settings }) => settings).filter(({ kind }) => kind === 'assignor')
  const [first] = offers
  if (!assignor || !first || offers.some(({ value }) => lettersOf(value).includes(lettersOf(assignor)))) return ''
  return ` ${first.variable} does not list ${assignor}, which the group uses, so Kafka refuses the pod. ${twoStepWay}`
}

/** Such as "CrashLoopBackOff: app exited with code 137, OOMKilled". */
function obstacleText({ obstacle, pod }: Seat): string | undefined {
  const containers = obstacle === crashLoop ? [...(pod?.initContainers ?? []), ...(pod?.containers ?? [])] : []
  const [{ name, exit } = { name: '', exit: undefined }] = containers
    .filter((each) => each.exit && each.runs > 1)
    .sort((a, b) => b.runs - a.runs)
  if (!exit) return obstacle
  const reason = ['Error', 'Completed', undefined].includes(exit.reason) ? '' : `, ${exit.reason}`
  return `${obstacle}: ${name} exited with code ${exit.code}${reason}`
}

function blockedFindings(seats: Recorded[], world: Observed): Finding[] {
  const blocked = seats.filter((each) => stateAtHome(each) === 'Blocked').map(({ seat }) => seat)
  const sequel = blocked.every(({ spare, coveredBy }) => spare || coveredBy)
    ? 'Every partition is read meanwhile, but no spare is left for the next pod.'
    : blocked.some(({ members }) => members.length > 0)
      ? `Its partitions go to the others after spec.patience (${world.resource.spec.patience}).`
      : 'It holds no partitions meanwhile.'
  const first = (wanted: string): Seat | undefined => blocked.find(({ obstacle }) => obstacle === wanted)
  const crashing = first(crashLoop)
  const where = first(notCreated)
    ? 'The API server probably refuses the pod, for a ResourceQuota, a LimitRange, a missing service account or an admission policy, which also judge what Seatkeeper injects. See kubectl describe statefulset.'
    : crashing
      ? `See kubectl logs --previous ${crashing.name}.${assignorHint(world)}`
      : `See kubectl describe pod ${blocked[0]?.name}.`
  return about(
    blocked.map((seat) => `${seat.name} (${obstacleText(seat)})`),
    'Stalled',
    'ReplacementBlocked',
    (pods) => `${pods} cannot start. ${where} ${sequel}`,
  )
}

function noMemberFindings(absent: Seat[], world: Observed): Finding[] {
  const groups = absent.length > 0 ? otherGroupsOf(absent, world) : []
  return about(
    absent.map(({ name }) => name),
    'Stalled',
    groups.length > 0 ? 'GroupMismatch' : 'NoMember',
    (pods) =>
      groups.length > 0
        ? `No member of this group runs in ${pods}. ${groupMismatch(groups, world.resource)}`
        : `The app runs in ${pods} but has no member in the group. Read its log for a closed, fenced, stalled or misconfigured consumer, and check that it uses spec.groupId.${assignorHint(world)}`,
  )
}

function absenceFindings(seats: Recorded[], world: Observed): Finding[] {
  const { spec } = world.resource
  const names = variableNames(spec)
  const absent = seats.filter((each) => stateAtHome(each) === 'NoMember').map(({ seat }) => seat)
  const isDynamic = ({ situation }: Seat): boolean => homeSituationOf(situation).is === 'Dynamic'
  const staticFix =
    spec.mode === 'Env'
      ? `Pass ${names.instanceId} to the client as group.instance.id, name the variable that the app does read in spec.env.instanceId, or set spec.mode to Proxy.`
      : `They bypass the sidecar, whose address is in ${names.bootstrapServers}. Name the variable that the app does read in spec.env.bootstrapServers.`
  return [
    ...about(
      absent.filter(isDynamic).map(({ name }) => name),
      'Stalled',
      'NotStatic',
      (pods) => `Members of ${pods} have no instance id. ${staticFix}`,
    ),
    ...noMemberFindings(
      absent.filter((seat) => !isDynamic(seat)),
      world,
    ),
    ...about(
      named(seats, ({ record }) => record.stalledSince !== undefined),
      'Stalled',
      'NotConsuming',
      (pods) =>
        `The offsets of ${pods} stand still while records wait, although the consumer is in the group. Read the app's log for a paused consumer, a record that fails again and again, or a blocked call. Deleting the pod keeps its seat.`,
    ),
    ...about(
      named(
        seats,
        ({ seat: { situation }, verdict }) => verdict.act === 'hold' && 'slow' in situation && situation.slow,
      ),
      'Warning',
      'SlowStart',
      (pods) =>
        `The app runs in ${pods} but has not joined yet. No restart has been measured to compare with, so its seat is held until spec.hold.max (${spec.hold.max}). If it should have joined by now, read its log.`,
    ),
  ]
}

function contestFindings(seats: Recorded[]): Finding[] {
  const intruded = ({ seat }: Recorded): boolean => seat.members.some(({ join }) => join.outsider === 'Intruder')
  const isSure = (each: Recorded) => intruded(each) || each.record.listenerFenced || each.seat.displacedAt.length > 2
  const contested = seats.filter((each) => isSure(each) || each.seat.displacedAt.length > 0)
  const sure = contested.some(isSure)
  const cause = (pods: string): string =>
    sure
      ? `Two consumers use an instance id of ${pods} and fence each other.`
      : `A second consumer took an instance id of ${pods}. That is harmless if the app replaced its own, as kafkajs does after a broker outage. If not, two consumers share the id.`
  return about(
    contested.map(({ seat }) => seat.name),
    sure ? 'Stalled' : 'Warning',
    'IdContested',
    (pods) =>
      `${cause(pods)} If both are listeners in the app, set spec.mode to Proxy. Otherwise stop the other process, or give each Kubernetes cluster its own clusterName.`,
  )
}

/** What the latest restarts showed of the app's client. */
function clientFindings(seats: Recorded[], { resource }: Observed): Finding[] {
  const injected = seats.filter(({ seat }) => seat.wantedBy && !seat.uninjected)
  const latest = ({ record }: Recorded) => (record.restart?.outcome ? record.restart : record.lastRestart)
  const expiries = injected.flatMap((each) => latest(each)?.expiredAfterMs ?? [])
  return [
    ...about(
      named(injected, (each) => latest(each)?.outcome === 'Left'),
      'Warning',
      'LeavesOnClose',
      (pods) =>
        `${pods} sent LeaveGroup as it closed, which gives up the seat. Close the consumer without unsubscribing first, or set spec.mode to Proxy.`,
    ),
    ...about(
      named(injected, (each) => latest(each)?.expiredAfterMs),
      'Warning',
      'TimeoutIgnored',
      (pods) =>
        `The session of ${pods} ran out ${formatDuration(Math.min(...expiries))} after its app stopped, well before the injected timeout. Unless the app had frozen earlier, it keeps a timeout of its own. Pass ${variableNames(resource.spec).sessionTimeout} to the client as session.timeout.ms, or set spec.mode to Proxy.`,
    ),
  ]
}

function undeclaredGroups(seats: Recorded[], { kafka, resource, overlapping }: Observed): string[] {
  const declared = [resource, ...overlapping].map(({ spec }) => spec.groupId)
  const joined = seats.filter(({ seat }) => seat.members.length > 0)
  const groups = joined.flatMap(({ seat }) => kafka.groupsByBaseId?.get(seat.pod?.instanceId ?? '') ?? [])
  return [...new Set(groups)].filter((group) => !declared.includes(group)).sort()
}

/** What is wrong with single seats. */
export function seatFindings(seats: Recorded[], world: Observed): Finding[] {
  return [
    ...contestFindings(seats),
    ...absenceFindings(seats, world),
    ...blockedFindings(seats, world),
    ...about(
      named(seats, ({ seat }) => seat.situation.is === 'NodeLost'),
      'Waiting',
      'NodeUnreachable',
      (pods) =>
        `The node of ${pods} is unreachable, so the process may still run. Its seat is left to the session timeout. Bring the node back. If you know that it is off, delete the Node or run seatkeeper release --force.`,
    ),
    ...about(
      named(seats, ({ seat }) => seat.members.some(({ join }) => join.outsider === 'Returned')),
      'Warning',
      'MemberReturned',
      (pods) =>
        `A member of ${pods} came back after its removal, so its process still runs, as after a forced deletion. It is not removed again. Stop that process on its node.`,
    ),
    ...clientFindings(seats, world),
    ...about(
      undeclaredGroups(seats, world),
      'Warning',
      'UndeclaredGroup',
      (groups) =>
        `The app also uses its instance id in the group ${groups}, whose seats nobody releases. Declare that group in a ConsumerGroup, or set spec.mode to Proxy.`,
    ),
  ]
}
