import { type Comparison, type Outcome, replicas } from '../../demo/comparison.ts'
import type { Figures } from '../../demo/side.ts'
import { type Cell, type Paint, table } from './terminal.ts'

const seconds = (ms: number): string => `${(ms / 1000).toFixed(1)} s`

export function report({ produced, sides }: Comparison, paint: Paint): string[] {
  const row = (label: string, value: (side: Outcome) => string | number): Cell[] => [
    `  ${label}`,
    ...sides.map((side) => String(value(side))),
  ]
  const phase = (title: string, of: (side: Outcome) => Figures): Cell[][] => [
    [['bold', title]],
    row('rebalances', (side) => of(side).rebalances),
    row('running consumers interrupted', (side) => of(side).interruptions),
    row('partitions that changed seat', (side) => of(side).moves),
    row('longest wait of a record', (side) => seconds(of(side).longestWaitMs)),
    row('took', (side) => seconds(of(side).durationMs)),
  ]
  return table(
    [
      ['', ['bold', 'without'], ['bold', 'with Seatkeeper'], ['bold', 'with a spare']],
      ...phase(`Rollout of ${replicas} pods`, (side) => side.rollout),
      ...phase(`Scale-down to ${replicas - 1}`, (side) => side.scaleDown),
      [['bold', `Of ${produced} records`]],
      row('processed', (side) => side.processed),
      row('processed twice', (side) => side.duplicates),
    ],
    paint,
  )
}
