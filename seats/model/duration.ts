import { memoized } from './memoized.ts'

const unitMs: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 }

/** The subset of Go's duration syntax that both this module and the API server's CEL read alike. */
export const durationPattern = /^([0-9]{1,7}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$/

export const parseDuration = memoized((text: string): number => {
  const parts = text.split(/(ms|s|m|h)/)
  let total = 0
  for (let at = 1; at < parts.length; at += 2) total += Number(parts[at - 1]) * (unitMs[parts[at] ?? ''] ?? 0)
  return Math.round(total)
})

export function formatDuration(ms: number): string {
  if (ms >= 60_000 && ms % 60_000 === 0) return `${ms / 60_000}m`
  return `${Number((ms / 1000).toFixed(1))}s`
}

export const timestamp = (ms: number): string => new Date(ms).toISOString()
