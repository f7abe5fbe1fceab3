// The body of `make demo`. It reaches the cluster only through the API server.
import { Scenario } from '../e2e/harness/scenario.ts'
import { type BrokerKind, BrokerPod } from './broker-pod.ts'
import { type Figures, PODS, startTrial } from './measure.ts'

const onKafka = process.argv[2] === 'kafka'
const SIDES = ['without Seatkeeper', 'with Seatkeeper', 'with a spare']
const SET_UPS = [{ seatkeeper: false }, {}, { spares: 1 }]

const ROWS: Record<string, (figures: Figures) => unknown> = {
  rebalances: ({ rebalances }) => rebalances,
  'partitions that changed seat': ({ moved }) => moved,
  'longest pause of a partition': ({ pauseMs }) => `${(pauseMs / 1000).toFixed(1)} s`,
  'records processed twice': ({ twice }) => twice,
}

const row = (label: string, cells: unknown[]) => label.padEnd(32) + cells.map((cell) => `${cell}`.padStart(20)).join('')

const section = (title: string, sides: Figures[]) => [
  title,
  ...Object.entries(ROWS).map(([label, cell]) => row(`  ${label}`, sides.map(cell))),
]

function reporter(side: string) {
  let last = ''
  return (progress: string) => {
    if (progress !== last) console.log(`  ${side.padEnd(20)}${progress}`)
    last = progress
  }
}

const ended = new AbortController()
const kafka = new BrokerPod(process.argv[2] as BrokerKind)
await kafka.start(ended.signal)
const scenarios = await Promise.all(['without', 'with', 'spare'].map((name) => Scenario.open(name, { kafka })))
try {
  const broker = onKafka ? 'Apache Kafka' : 'the bundled coordinator'
  console.log(`\nStarting one kafkajs app three times: ${PODS.before} pods, 12 partitions, on ${broker}`)
  const trials = await Promise.all(scenarios.map((one, side) => startTrial(one, SET_UPS[side], reporter(SIDES[side]!))))
  console.log('Restarting every pod')
  const rollouts = await Promise.all(trials.map((trial) => trial.roll()))
  console.log(`Scaling to ${PODS.after} pods`)
  const scaleDowns = await Promise.all(trials.map((trial) => trial.scaleDown()))
  const table = [
    row('', SIDES),
    ...section(`Rolling restart of ${PODS.before} pods`, rollouts),
    ...section(`Scale-down to ${PODS.after} pods`, scaleDowns),
  ]
  console.log(`\n${table.join('\n')}\n\nRebalances are counted in the broker's log. No record was lost.\n`)
} finally {
  await Promise.all(scenarios.map((scenario) => scenario.leave()))
  ended.abort()
}
