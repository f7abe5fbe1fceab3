import { setTimeout as sleep } from 'node:timers/promises'

const HEDGE_MS = 250

/**
 * Asks the first candidate, and while no answer comes, one more after each short wait. Resolves to the first answer,
 * or rejects with the first failure once all who were asked have failed. Only for requests that change nothing.
 */
export async function hedged<C, T>(candidates: C[], ask: (candidate: C) => Promise<T>): Promise<T> {
  const asked: Promise<T>[] = []
  const underWay = new Set<Promise<unknown>>()
  for (const candidate of candidates) {
    const answer = ask(candidate)
    const answered: Promise<unknown> = answer.then(
      () => true,
      () => void underWay.delete(answered),
    )
    asked.push(answer)
    underWay.add(answered)
    if ((await Promise.race([...underWay, sleep(HEDGE_MS)])) || underWay.size === 0) break
  }
  return Promise.any(asked).catch(({ errors }: AggregateError) => Promise.reject(errors[0]))
}

/** The same items, beginning at this index. */
export function rotated<T>(items: T[], start: number): T[] {
  return [...items.slice(start % items.length), ...items.slice(0, start % items.length)]
}
