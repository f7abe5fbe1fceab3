import { setTimeout as sleep } from 'node:timers/promises'
import { isRetriable } from '../kubernetes/api.ts'
import { healthOf, type Snapshot } from './health.ts'

const pollIntervalMs = 2000

const fingerprint = (seen: Snapshot[] | Error): string =>
  seen instanceof Error ? seen.message : JSON.stringify(seen.map((each) => [each.object, healthOf(each).state]))

/** Polls, which outlives an API server's restart. Yields each new state, and each new failure that may pass. */
export async function* changes(
  first: Snapshot[],
  observe: () => Promise<Snapshot[]>,
): AsyncGenerator<Snapshot[] | Error> {
  for (let last = fingerprint(first); ; ) {
    await sleep(pollIntervalMs)
    const seen = await observe().catch((error) => (isRetriable(error) ? error : Promise.reject(error)))
    const current = fingerprint(seen)
    if (current !== last) yield seen
    last = current
  }
}
