import { setImmediate as nextRound } from 'node:timers/promises'

let last = Promise.resolve()

/** Resolves for each caller in a round of the event loop of its own, so that an admission never waits for many plans. */
export function yieldToEventLoop(): Promise<void> {
  last = last.then(() => nextRound())
  return last
}
