import { counted } from '../../seats/model/counted.ts'
import { formatDuration } from '../../seats/model/duration.ts'
import type { SeatRecord, Status } from '../../seats/model/status.ts'
import { type Health, healthOf, type Snapshot } from '../../status/health.ts'
import { ago, type Cell, type Paint, printable, type Style, table } from './terminal.ts'

const healthStyles: Record<Health['state'], Style> = {
  Ready: 'green',
  Reconciling: 'yellow',
  Unknown: 'yellow',
  Stalled: 'red',
}
const seatStyles: Partial<Record<SeatRecord['state'], Style>> = {
  Seated: 'green',
  Parked: 'green',
  Blocked: 'red',
  NoMember: 'red',
}

const heading = (...titles: string[]): Cell[] => titles.map((title) => ['dim', title])
const duration = (ms: number | undefined) => (ms === undefined ? '-' : formatDuration(ms))
const rebalanceCount = (status: Status) => `${status.rebalancesExact ? '' : 'at least '}${status.rebalances}`

const records = (count: number): string => count.toLocaleString('en')

/** Status holds a number only for what is behind. */
function groupLag({ lag, lagUnknown, unobservedSince, group }: Status): Cell {
  if (unobservedSince || !group || group.protocol === 'None' || lagUnknown) return 'unknown'
  return lag === undefined ? 'keeping up' : ['yellow', records(lag)]
}

function lagFact(status: Status): Cell {
  const { lag, lagUnknown, unobservedSince } = status
  if (lagUnknown === 'NoCommits') return 'unknown: the group commits no offsets'
  if (lagUnknown && !unobservedSince) return 'unknown: the offsets cannot be read'
  return lag === undefined || unobservedSince ? groupLag(status) : ['yellow', `about ${records(lag)} records`]
}

function seatLag({ lag, stalledSince, state, joins }: SeatRecord, status: Status, now: number): Cell {
  if (groupLag(status) === 'unknown') return 'unknown'
  if (lag === undefined) return joins && (state === 'Seated' || state === 'Covered') ? 'keeping up' : '-'
  return stalledSince ? ['red', `${records(lag)}, stalled ${ago(stalledSince, now)}`] : ['yellow', records(lag)]
}

/** One line per ConsumerGroup. */
export function overview(snapshots: Snapshot[], withNamespace: boolean, paint: Paint): string[] {
  const rows = snapshots.map((snapshot): Cell[] => {
    const { state, reason, status } = healthOf(snapshot)
    const { metadata, spec } = snapshot.object
    const findings = new Set([
      ...(state === 'Ready' ? [] : [reason]),
      ...(status?.diagnoses ?? []).map((each) => each.reason),
    ])
    return [
      metadata.namespace,
      metadata.name,
      spec.groupId,
      [healthStyles[state], state],
      status ? status.seated + (status.spares ? ` (spares ${status.spares})` : '') : '-',
      status ? groupLag(status) : '-',
      duration(status?.effectiveSessionTimeoutMs) + (status?.sessionTimeoutAssumed ? ' (assumed)' : ''),
      status ? rebalanceCount(status) : '-',
      [...findings].join(', ') || '-',
    ]
  })
  const titles = heading('NAMESPACE', 'NAME', 'GROUP', 'STATUS', 'SEATED', 'LAG', 'TIMEOUT', 'REBALANCES', 'FINDINGS')
  return table(
    [titles, ...rows].map((row) => row.slice(withNamespace ? 0 : 1)),
    paint,
  )
}

function membership({ group }: Status): string {
  if (!group) return 'not seen yet'
  if (group.protocol === 'None') return 'no such group'
  return [
    group.state,
    group.generation !== undefined && `generation ${group.generation}`,
    counted(group.members, 'member'),
    group.dynamicMembers > 0 && `${group.dynamicMembers} not static`,
    group.foreignMembers > 0 && `${group.foreignMembers} foreign`,
    group.partitions !== undefined && counted(group.partitions, 'partition'),
    group.assignor && `assignor ${group.assignor}`,
  ]
    .filter(Boolean)
    .join(', ')
}

function timeouts(status: Status): string {
  const {
    sessionTimeoutMs,
    effectiveSessionTimeoutMs,
    sizing: { samplesMs },
  } = status
  const effective =
    effectiveSessionTimeoutMs === undefined
      ? ''
      : `${duration(effectiveSessionTimeoutMs)} ${status.sessionTimeoutAssumed ? 'assumed' : 'effective'}, `
  const basis = samplesMs.length
    ? `${counted(samplesMs.length, 'restart')} measured, the slowest ${duration(Math.max(...samplesMs))}`
    : 'no restart measured yet'
  return `${effective}${duration(sessionTimeoutMs)} desired (${basis})`
}

function lastRestart({ restart, lastRestart: last }: SeatRecord, now: number): string {
  if (restart) return `began ${ago(restart.since, now)}`
  return last ? `${ago(last.at, now)}, ${duration(last.durationMs)}, ${last.outcome.toLowerCase()}` : '-'
}

/** A seat with several members reads like a shell's brace expansion: `app.0{-1,-2}`. */
function instanceIds({ instanceId = '-', suffixes = [] }: SeatRecord): string {
  return instanceId + (suffixes.length > 1 ? `{${suffixes.join(',')}}` : suffixes.join(''))
}

function stateOf({ pod, state, coveredBy }: SeatRecord, covered: Map<string | undefined, string>): string {
  if (state === 'Covering' && covered.has(pod)) return `Covering ${covered.get(pod)}`
  return state === 'Covered' && coveredBy ? `Covered by ${coveredBy}` : state
}

function sections(status: Status, now: number): [title: string, rows: Cell[][]][] {
  const covered = new Map(status.seats.map(({ pod, coveredBy }) => [coveredBy, pod]))
  const seats = status.seats.map((seat): Cell[] => [
    seat.pod,
    seat.spare && !seat.joins ? '(spare)' : instanceIds(seat),
    [seatStyles[seat.state] ?? 'yellow', stateOf(seat, covered)],
    seatLag(seat, status, now),
    duration(seat.sessionTimeoutMs),
    lastRestart(seat, now),
    seat.partitions || '-',
  ])
  const titles = heading('POD', 'INSTANCE IDS', 'STATE', 'LAG', 'TIMEOUT', 'LAST RESTART', 'PARTITIONS')
  const rebalances = status.recentRebalances
    .toReversed()
    .map(({ at, cause, count, duringRollout, message }) => [
      ago(at, now),
      `${cause}${count > 1 ? ` x${count}` : ''}${duringRollout ? ', in a rollout' : ''}`,
      message,
    ])
  const diagnoses = status.diagnoses.map(({ severity, reason, since, message }): Cell[] => [
    [severity === 'Stalled' ? 'red' : 'yellow', reason],
    ago(since, now),
    message,
  ])
  return [
    ['Seats', seats.length ? [titles, ...seats] : []],
    ['Recent rebalances', rebalances],
    ['Diagnoses', diagnoses],
  ]
}

/** Everything about one ConsumerGroup. What to do comes last, where the eye lands after a long table. */
export function detail(snapshot: Snapshot, paint: Paint): string[] {
  const { metadata, spec } = snapshot.object
  const { state, reason, message, status } = healthOf(snapshot)
  const facts: Cell[][] = [
    ['Name:', `${metadata.namespace}/${metadata.name}`],
    ['Status:', [healthStyles[state], state === 'Ready' ? state : `${state} (${reason})`]],
    ['Group:', `${spec.groupId} (${spec.mode} mode, ${spec.protocol} protocol${spec.suspend ? ', suspended' : ''})`],
  ]
  if (status)
    facts.push(
      [
        'Kafka:',
        status.unobservedSince && status.group
          ? ['yellow', `${membership(status)} (stale: last seen ${ago(status.unobservedSince, snapshot.now)})`]
          : membership(status),
      ],
      ['Seated:', status.seated],
      ...(status.spares ? [['Spares:', `${status.spares} parked`]] : []),
      ['Lag:', lagFact(status)],
      ['Timeout:', timeouts(status)],
      ['Rebalances:', rebalanceCount(status) + (status.rebalancesExact ? '' : ' (the generation cannot be read)')],
    )
  const body = (status ? sections(status, snapshot.now) : []).flatMap(([title, rows]) =>
    rows.length ? ['', paint('bold', title), ...table(rows, paint)] : [],
  )
  const told = state === 'Ready' || status?.diagnoses.some((each) => message.includes(each.message))
  return [...table(facts, paint), ...body, ...(told ? [] : ['', printable(message)])]
}
