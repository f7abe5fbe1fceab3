// Kafka's clock cannot be stopped, so a scenario about deadlines is spoilt if the machine stalls in the middle of it.
import { setTimeout as sleep } from 'node:timers/promises'

const beatMs = { usual: 1000, slow: 5000 }
/** A scenario makes up to ten round trips within a deadline of two beats. */
const harmfulStallMs = beatMs.usual / 5
const pauseMs = 50

/** Resolves to the longest stall since a time on `performance.now()`'s clock. */
export type LongestStall = (since: number) => Promise<number>

/** Times one round trip after another. A stall of this process or of the broker makes one late. */
export function watchStalls(roundTrip: () => Promise<unknown>) {
  const laps: { endedAt: number; lateMs: number }[] = []
  let stopped = false
  async function run() {
    const startedAt = performance.now()
    await sleep(pauseMs)
    await roundTrip()
    laps.push({ endedAt: performance.now(), lateMs: performance.now() - startedAt - pauseMs })
    if (!stopped) lap = run()
  }
  let lap = run()
  const longestStall: LongestStall = async (since) => {
    await lap
    return Math.max(0, ...laps.filter(({ endedAt }) => endedAt > since).map(({ lateMs }) => lateMs))
  }
  function stop() {
    stopped = true
    return lap
  }
  return { longestStall, stop }
}

/** A failure stands, unless a stall was measured during it. Then it is printed, and the scenario gets one slower run. */
export async function paced<Result>(
  name: string,
  longestStall: LongestStall,
  attempt: (beat: number) => Promise<Result>,
) {
  const startedAt = performance.now()
  try {
    return await attempt(beatMs.usual)
  } catch (error) {
    const stallMs = Math.round(await longestStall(startedAt))
    if (stallMs < harmfulStallMs) throw error
    console.warn(`"${name}" failed while the machine stalled for ${stallMs} ms. It runs once more, slowly.`, error)
    return attempt(beatMs.slow)
  }
}
