// Draws docs/disruption.svg from .lab/bench.json: node --import tsx test/bench/disruption/chart.ts
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT } from '../../lab/places.ts'
import { load } from '../results.ts'

const APP = 'librdkafka'
const EVENTS = ['Rollout', 'OOM kill', 'Missing image', 'Scale-down']
const [GREY, BLUE] = ['#9aa5b1', '#2f6fb5']
const COLOURS = { Dynamic: GREY, 'Hand-set, 45 s': GREY, Seatkeeper: BLUE, 'With a spare': BLUE }
const [LEFT, COLUMN, LONGEST_BAR, LINE, TOP] = [112, 170, 118, 22, 52]

const { rows } = load('disruption')
const secondsOf = (setUp: string, event: string) =>
  rows.find((row) => row.app === APP && row.setUp === setUp && row.event === event).unconsumedMs / 1000
const text = (x: number, y: number, words: string, style = '') => `<text x="${x}" y="${y}" ${style}>${words}</text>`
const baseline = (line: number) => TOP + (line + 1) * LINE

function column(event: string, index: number) {
  const x = LEFT + index * COLUMN
  const scale = LONGEST_BAR / Math.max(...Object.keys(COLOURS).map((setUp) => secondsOf(setUp, event)))
  const bars = Object.entries(COLOURS).flatMap(([setUp, fill], line) => {
    const seconds = secondsOf(setUp, event)
    const width = Math.max(1, Math.round(seconds * scale))
    return [
      `<rect x="${x}" y="${baseline(line) - 12}" width="${width}" height="15" fill="${fill}"/>`,
      text(x + width + 5, baseline(line), seconds.toFixed(seconds < 9.95 ? 1 : 0)),
    ]
  })
  return [text(x, TOP, event, 'font-weight="bold"'), ...bars]
}

const title = `Partition-seconds unconsumed by a ${APP} group. Less is better, and each event has its own scale.`
const [width, height] = [LEFT + EVENTS.length * COLUMN, baseline(Object.keys(COLOURS).length) - 6]
const parts = [
  `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" font-family="sans-serif" font-size="13">`,
  `<title>${title}</title><rect width="100%" height="100%" fill="#fff"/>`,
  text(12, 22, title),
  ...Object.keys(COLOURS).map((setUp, line) => text(LEFT - 8, baseline(line), setUp, 'text-anchor="end"')),
  ...EVENTS.flatMap(column),
  '</svg>\n',
]
writeFileSync(join(ROOT, 'docs/disruption.svg'), parts.join('\n'))
