// Prints the tables of docs/performance.md from .lab/bench.json, with the targets and with what simulate forecasts.
import { readFileSync } from 'node:fs'
import { parseAllDocuments } from 'yaml'
import { forecast } from '../../../simulator/forecast/forecast.ts'
import { ask } from '../../unit/simulator/example.ts'
import { APPS } from '../apps.ts'
import { load } from '../results.ts'
import { EVENTS, PARTITIONS, PODS } from './events.ts'
import { SET_UPS } from './set-ups.ts'

const { rows } = load('disruption')
const rowOf = (app, setUp, event) => rows.find((row) => row.app === app && row.setUp === setUp && row.event === event)
const seconds = (ms: number) => (ms >= 9950 ? Math.round(ms / 1000).toLocaleString('en') : (ms / 1000).toFixed(1))
const line = (cells: unknown[]) => `| ${cells.join(' | ')} |`
function table(title: string, head: string[], body: unknown[][]) {
  console.log([`\n### ${title}\n`, line(head), `|${head.map(() => '---').join('|')}|`, ...body.map(line)].join('\n'))
}

const apps = Object.keys(APPS).filter((app) => rows.some((row) => row.app === app))
const events = Object.keys(EVENTS)
const setUpsOf = (app) =>
  Object.keys(SET_UPS).filter((setUp) => rows.some((row) => row.app === app && row.setUp === setUp))
const byEvent = (app, events, cell) =>
  setUpsOf(app).map((setUp) => [
    setUp,
    ...events.map((event) => (rowOf(app, setUp, event) ? cell(rowOf(app, setUp, event)) : '')),
  ])

for (const app of apps) {
  const cost = (row) => `${seconds(row.unconsumedMs)} / ${seconds(row.longestGapMs)} / ${row.rebalances}`
  table(app, ['Set-up', ...events], byEvent(app, events, cost))
}

table(
  'Duplicates and rollout time',
  ['App', 'Set-up', 'Rollout took', 'Duplicates in the OOM kill', 'In all other events'],
  apps.flatMap((app) =>
    setUpsOf(app).map((setUp) => {
      const duplicatesIn = (event) => rowOf(app, setUp, event)?.duplicates ?? 0
      const others = events.filter((event) => event !== 'OOM kill').reduce((sum, event) => sum + duplicatesIn(event), 0)
      const rollout = rowOf(app, setUp, 'Rollout')
      return [app, setUp, rollout && `${seconds(rollout.tookMs)} s`, duplicatesIn('OOM kill'), others]
    }),
  ),
)

const UNTUNED = ['Dynamic', 'Dynamic, KIP-848', 'Hand-set, 45 s', 'Hand-set, 5 min']
const HAND_SET = ['Hand-set, 45 s', 'Hand-set, 5 min']

/** What a set-up is held against in an event, and the share of their best figure that it may reach. */
function targetsOf(app, setUp, event): [against: string[], share: number][] {
  if (setUp === 'With a spare')
    return event.startsWith('Scale')
      ? [[[...UNTUNED, 'Dynamic, tuned'], 1]]
      : [
          [UNTUNED, 0.5],
          [['Dynamic, tuned'], 1],
        ]
  if (app === 'Streams' && ['Rollout', 'Scale-down', 'OOM kill'].includes(event)) return [[['Dynamic'], 0.5]]
  if (event === 'Slow restart') return []
  return [[event === 'Scale-down' ? ['Dynamic'] : HAND_SET, 1]]
}

function verdictOn(row) {
  const ratios = targetsOf(row.app, row.setUp, row.event).map(([against, share]) => {
    const others = against.flatMap((setUp) => rowOf(row.app, setUp, row.event) ?? [])
    const [unconsumed, gap] = ['unconsumedMs', 'longestGapMs'].map((figure) =>
      row[figure] === 0 ? 0 : row[figure] / Math.min(...others.map((other) => other[figure])),
    )
    const text = [unconsumed!, gap!].map((ratio) => (Number.isFinite(ratio) ? ratio.toFixed(2) : 'over 0')).join(', ')
    return Math.max(unconsumed!, gap!) > share ? `**${text}**` : text
  })
  return ratios.join('; ')
}

const ours = (app) =>
  byEvent(app, events.slice(1), verdictOn).filter(([setUp]) => /Seatkeeper|spare/.test(setUp as string))
table(
  'Against the targets',
  ['App', 'Set-up', ...events.slice(1)],
  apps.flatMap((app) => ours(app).map((cells) => [app, ...cells])),
)

table(
  'Adoption',
  ['App', 'Adoption', 'A rollout of dynamic members'],
  apps.map((app) => [
    app,
    ...[rowOf(app, 'Seatkeeper', 'Adoption'), rowOf(app, 'Dynamic', 'Rollout')].map(
      (row) => row && `${seconds(row.unconsumedMs)} / ${seconds(row.longestGapMs)} / ${row.rebalances}`,
    ),
  ]),
)

async function forecastsFor(app: 'Java' | 'Streams') {
  const manifests = readFileSync(`examples/${APPS[app].example}/manifests.yaml`, 'utf8')
  const objects = parseAllDocuments(manifests).map((document) => document.toJS())
  objects.find(({ kind }) => kind === 'StatefulSet').spec.replicas = PODS
  const restartTimes = rowOf(app, 'Seatkeeper', 'Rollout')?.restartsMs
  if (!restartTimes) return []
  const { scenarios } = await forecast(ask(objects, { partitions: PARTITIONS, restartTimes }))
  return Object.entries({ Rollout: scenarios.rollout, 'OOM kill': scenarios.crash! }).flatMap(([event, played]) =>
    Object.entries({ Dynamic: played.dynamic, Seatkeeper: played.seatkeeper }).flatMap(([setUp, figures]) => {
      const row = rowOf(app, setUp, event)
      if (!row) return []
      const measured = `${seconds(row.unconsumedMs)} / ${seconds(row.longestGapMs)} / ${row.rebalances}`
      const expected = `${seconds(figures.unconsumedPartitionSeconds * 1000)} / ${seconds(figures.longestGapSeconds * 1000)} / ${figures.rebalances}`
      return [[app, event, setUp, measured, expected]]
    }),
  )
}
table(
  'Forecast',
  ['App', 'Event', 'Set-up', 'Measured', 'Forecast'],
  [...(await forecastsFor('Java')), ...(await forecastsFor('Streams'))],
)
