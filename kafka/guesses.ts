const MAX_WINDOW = 512
export const MAX_GENERATION = 2 ** 31 - 1

/**
 * Generations to try, in growing windows: upward from each start in turn, and from 0, where a recreated group is. A
 * generation only rises, so an upward search cannot pass it. It ends after about `budget` guesses.
 */
export function* guesses(starts: number[], budget: number): Generator<number[], void> {
  const origins = [...new Set([...starts, 0])].filter((start) => start >= 0 && start < MAX_GENERATION)
  let left = budget
  for (let done = 0, size = 1; left > 0; done += size, size = Math.min(2 * size, MAX_WINDOW)) {
    for (const origin of origins) {
      const end = Math.min(origin + done + size, MAX_GENERATION, ...origins.filter((other) => other > origin))
      const window = Array.from({ length: Math.max(0, end - origin - done) }, (_, index) => origin + done + index)
      if (window.length > 0 && left > 0) yield window
      left -= window.length
    }
  }
}
