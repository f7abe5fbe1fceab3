import { availableParallelism } from 'node:os'

// Even a busy test spends about half its time waiting for a heartbeat or a fetch.
let free = 2 * availableParallelism()
const waiting: (() => void)[] = []

/** Limits how many tests start and stop processes at a time. Tests that only wait stay outside it, so their waits overlap. */
export async function busy<T>(work: () => Promise<T>) {
  if (free > 0) free--
  else await new Promise<void>((resolve) => waiting.push(resolve))
  try {
    return await work()
  } finally {
    const next = waiting.shift()
    if (next) next()
    else free++
  }
}
