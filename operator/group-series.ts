// The metric families that each ConsumerGroup has.
import { causes, outcomes, type Status, seatStates } from '../seats/model/status.ts'

export interface GroupFigures {
  /** As text. Kubernetes' names need no escaping. */
  labels: string
  status: Status
  lag?: number
  /** The counts that are above zero, by series. */
  counts: Map<Series, number>
}

/** One series of a family: the labels that follow the group's, as text, and what follows the family's name. */
export interface Series {
  labels: string
  suffix?: string
}

type Sample = [series: Series, value: number | undefined]

interface Family {
  name: string
  type: 'counter' | 'gauge' | 'histogram'
  help: string
  samplesOf: (group: GroupFigures) => Sample[]
}

/** A reason comes from the stored status, so it may be any text. */
const seriesWith = (labels: Record<string, unknown> = {}, suffix?: string): Series => ({
  labels: Object.entries(labels)
    .map(([name, value]) => `,${name}=${JSON.stringify(String(value).replace(/\p{C}/gu, ' '))}`)
    .join(''),
  suffix,
})

const seriesBy = <Value extends string>(label: string, values: readonly Value[], others = {}): Record<Value, Series> =>
  Object.fromEntries(values.map((value) => [value, seriesWith({ [label]: value, ...others })])) as Record<Value, Series>

export const rebalances = {
  inRollout: seriesBy('cause', causes, { during_rollout: true }),
  otherwise: seriesBy('cause', causes, { during_rollout: false }),
}
export const restarts = seriesBy('outcome', outcomes)
export const handovers = seriesBy('to', ['spare', 'home'])
export const released = seriesWith()
const bySeatState = seriesBy('state', seatStates)
const timeouts = seriesBy('kind', ['desired', 'effective'])
export const restartSeconds = {
  buckets: new Map(
    [2, 5, 10, 20, 45, 90, 180, 300, Number.POSITIVE_INFINITY].map((bound) => [
      bound,
      seriesWith({ le: Number.isFinite(bound) ? bound : '+Inf' }, '_bucket'),
    ]),
  ),
  sum: seriesWith({}, '_sum'),
  count: seriesWith({}, '_count'),
}

/** Most counts stay at zero, and are shown because increase() cannot see a series that is born at 1. */
const counted =
  (series: Series[]): Family['samplesOf'] =>
  ({ counts }) =>
    series.map((each) => [each, counts.get(each) ?? 0])

export const families: Family[] = [
  {
    name: 'seatkeeper_restart_duration_seconds',
    type: 'histogram',
    help: 'How long a seat had no process.',
    samplesOf: counted([...restartSeconds.buckets.values(), restartSeconds.sum, restartSeconds.count]),
  },
  {
    name: 'seatkeeper_rebalances_total',
    type: 'counter',
    help: 'Rebalances.',
    samplesOf: counted(Object.values(rebalances).flatMap(Object.values)),
  },
  {
    name: 'seatkeeper_restarts_total',
    type: 'counter',
    help: 'Finished restarts, by what became of the seat.',
    samplesOf: counted(Object.values(restarts)),
  },
  {
    name: 'seatkeeper_handovers_total',
    type: 'counter',
    help: 'Seats that a spare took, and that it handed back.',
    samplesOf: counted(Object.values(handovers)),
  },
  {
    name: 'seatkeeper_seats_released_total',
    type: 'counter',
    help: 'Seats whose members were removed.',
    samplesOf: counted([released]),
  },
  {
    name: 'seatkeeper_lag_records',
    type: 'gauge',
    help: "Records between the group's committed offsets and the ends of its partitions.",
    samplesOf: ({ lag }) => [[seriesWith(), lag]],
  },
  {
    name: 'seatkeeper_group_condition',
    type: 'gauge',
    help: '1 while the condition is True.',
    samplesOf: ({ status }) =>
      status.conditions.map(({ type, status }) => [seriesWith({ condition: type }), Number(status === 'True')]),
  },
  {
    name: 'seatkeeper_group_diagnosis',
    type: 'gauge',
    help: '1 while the diagnosis holds.',
    samplesOf: ({ status }) => status.diagnoses.map(({ reason, severity }) => [seriesWith({ reason, severity }), 1]),
  },
  {
    name: 'seatkeeper_seats',
    type: 'gauge',
    help: 'Seats by state.',
    samplesOf: ({ status }) =>
      seatStates.map((state) => [bySeatState[state], status.seats.filter((seat) => seat.state === state).length]),
  },
  {
    name: 'seatkeeper_session_timeout_seconds',
    type: 'gauge',
    help: 'The timeout for new pods, and the shortest in force.',
    samplesOf: ({ status: { sessionTimeoutMs, effectiveSessionTimeoutMs } }) => [
      [timeouts.desired, sessionTimeoutMs / 1000],
      [timeouts.effective, effectiveSessionTimeoutMs && effectiveSessionTimeoutMs / 1000],
    ],
  },
]
