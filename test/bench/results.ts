import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { availableParallelism, cpus } from 'node:os'
import { inLab, LAB } from '../lab/places.ts'

export const REPEATS = Number(process.env.BENCH_REPEATS ?? 3)

export interface Spread {
  median: number
  min: number
  max: number
}

/** The value that this share of them do not exceed. */
export const percentile = (values: number[], share: number) =>
  values.toSorted((a, b) => a - b)[Math.max(0, Math.ceil(values.length * share) - 1)]!

export function spread(values: number[]): Spread {
  const sorted = values.toSorted((a, b) => a - b)
  const median = (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2
  return { median, min: sorted[0]!, max: sorted.at(-1)! }
}

/** The spread of each figure over the repeats. */
export const spreads = (repeats: Record<string, number>[]) =>
  Object.fromEntries(Object.keys(repeats[0]!).map((name) => [name, spread(repeats.map((figures) => figures[name]!))]))

const rounded = (value: number) => (Math.abs(value) >= 100 ? Math.round(value) : Number(value.toPrecision(3)))

/** Such as "12 (9-14)". */
export const shown = ({ median, min, max }: Spread) =>
  min === max ? `${rounded(median)}` : `${rounded(median)} (${rounded(min)}-${rounded(max)})`

const file = inLab('bench.json')
const saved = () => (existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : {})

export const load = (section: string) => saved()[section]

/** Replaces one section of .lab/bench.json. */
export function save(section: string, figures: object) {
  const machine = { cpu: cpus()[0]?.model, cores: availableParallelism(), node: process.version }
  mkdirSync(LAB, { recursive: true })
  writeFileSync(file, `${JSON.stringify({ ...saved(), [section]: { machine, ...figures } }, null, 2)}\n`)
}
