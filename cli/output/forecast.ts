import { counted } from '../../seats/model/counted.ts'
import { formatDuration } from '../../seats/model/duration.ts'
import type { Comparison } from '../../simulator/forecast/forecast.ts'
import { type ScenarioName, type Setup, setups } from '../../simulator/forecast/question.ts'
import type { Origin } from '../../simulator/manifests/assumptions.ts'
import type { Report } from '../../simulator/manifests/simulate.ts'
import { type Cell, type Paint, printable, table } from './terminal.ts'

const setupWords: Record<Setup, string> = {
  dynamic: 'dynamic members',
  static: 'hand-set ids',
  seatkeeper: 'Seatkeeper',
}
const mostRows = 24

function heading(
  { namespace, name, groupId, protocol, spares, scenarios, assumptions }: Report,
  paint: Paint,
): string[] {
  const { origins, partitions, assignor, restartTimesMs: times, leavesOnClose, restoreTimeMs } = assumptions
  const note = (origin: Origin, option: string): string =>
    ({ option: '', status: 'from status', manifest: 'from the pod template', default: `assumed; set ${option}` })[
      origin
    ]
  const span = [...new Set([Math.min(...times), Math.max(...times)])].map(formatDuration).join(' to ')
  const rows = [
    ['Partitions', String(partitions), note(origins.partitions, '--partitions')],
    ['Assignor', assignor, note(origins.assignor, '--assignor')],
    ['Restart time', span, note(origins.restartTimesMs, '--restart-times')],
    ['On close', leavesOnClose ? 'leaves' : 'stays', 'what a dynamic member does; set --on-close'],
    ['Restore time', formatDuration(restoreTimeMs), note(origins.restoreTimeMs, '--restore-time')],
  ]
  const about = `group ${printable(groupId)}, ${counted(scenarios.rollout.pods[0], 'pod')}${spares > 0 ? ` with ${counted(spares, 'spare')} among them` : ''}, ${protocol} protocol`
  return [`${paint('bold', `${namespace}/${name}`)}: ${about}`, ...table(rows, paint).map((line) => `  ${line}`)]
}

function figures({ scenarios }: Report, paint: Paint): string[] {
  const rows = Object.entries(scenarios).flatMap(([name, { pods, ...played }]) =>
    setups.map((setup, index): Cell[] => [
      index > 0 ? '' : pods[0] === pods[1] ? name : `${name} ${pods[0]} to ${pods[1]}`,
      setup === 'seatkeeper' ? ['bold', setupWords[setup]] : setupWords[setup],
      String(played[setup].rebalances),
      String(played[setup].partitionsMoved),
      played[setup].unconsumedPartitionSeconds.toFixed(1),
      `${played[setup].longestGapSeconds}s`,
    ]),
  )
  return table(
    [['SCENARIO', 'SET-UP', 'REBALANCES', 'MOVED', 'UNCONSUMED (PARTITION-S)', 'LONGEST GAP'], ...rows],
    paint,
  )
}

function timelines(name: ScenarioName, played: Comparison | undefined, paint: Paint): string[] {
  if (!played) return []
  const { length } = played.seatkeeper.timeline
  const shown = Math.min(length, mostRows)
  const rows = Array.from({ length: shown }, (_, row) => Math.floor((row * length) / shown)).map((partition) => [
    String(partition),
    ...setups.map((setup) => played[setup].timeline[partition] ?? ''),
  ])
  return [
    `The ${name}, one mark for each ${played.sliceMs / 1000}s: # mostly unconsumed, + partly, . consumed`,
    ...table([['PARTITION', ...setups.map((setup) => setupWords[setup].toUpperCase())], ...rows], paint),
    ...(shown < length ? [`(${shown} of ${length} partitions; -o json has all)`] : []),
    '',
  ]
}

export function render(report: Report, timeline: ScenarioName, paint: Paint): string {
  const { sessionTimeoutMs, scenarios, warnings, failure } = report
  const verdict = failure
    ? `${paint('red', 'Failed')}: the rollout would cause ${counted(scenarios.rollout.seatkeeper.rebalances, 'rebalance')}. ${failure}`
    : `${paint('green', 'Passed')}: the rollout would cause no rebalance.`
  return [
    ...heading(report, paint),
    '',
    ...figures(report, paint),
    '',
    ...timelines(timeline, scenarios[timeline], paint),
    `Session timeout: ${formatDuration(sessionTimeoutMs.current)} now. After this rollout Seatkeeper would pick ${formatDuration(sessionTimeoutMs.picked)}.`,
    ...warnings.map(({ reason, message }) => `${paint('yellow', 'Warning')} (${reason}): ${printable(message)}`),
    verdict,
  ].join('\n')
}
