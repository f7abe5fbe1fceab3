import { setTimeout as sleep } from 'node:timers/promises'
import { LRUCache } from 'lru-cache'
import type { Generation } from './cluster-api.ts'
import { guesses } from './guesses.ts'

/** From windows of this size on, a search runs in the background, and a call waits only briefly for it. */
const LONG_WINDOW = 64
const BRIEF_WAIT_MS = 250
const DAY_MS = 86_400_000

/** A group gets one long search a day. After that has failed, each new set of starts gets a short one. */
export const SEARCH_LIMITS = { guesses: 2 ** 19, shortGuesses: 256, ms: 300_000 }

/** Asks the broker about some generations, and gives the right one if it is among them. */
export type Guess = (window: number[]) => Promise<Generation | 'missed'>

interface Asking {
  guess: Guess
  /** A search in the background pauses when nobody has asked for this long. */
  interestMs: number
}

interface Search extends Asking {
  starts: string
  askedAt: number
  /** Missing once the guesses or the time are used up. */
  window?: number[]
  rest: Generator<number[], void>
  msLeft: number
  background?: Promise<Generation>
}

/** Searches for groups' generations by guessing. */
export class Generations {
  readonly #limits: typeof SEARCH_LIMITS
  readonly #searches = new LRUCache<string, Search>({ ttl: DAY_MS, ttlAutopurge: true })
  readonly #givenUp = new LRUCache<string, true>({ ttl: DAY_MS, ttlAutopurge: true, noUpdateTTL: true })

  constructor(limits = SEARCH_LIMITS) {
    this.#limits = limits
  }

  hasGivenUp(groupId: string): boolean {
    return this.#givenUp.has(groupId)
  }

  async find(groupId: string, starts: number[], asking: Asking): Promise<Generation> {
    const earlier = this.#searches.get(groupId)
    const search = Object.assign(earlier?.starts === starts.join() ? earlier : this.#begin(groupId, starts), asking)
    search.askedAt = performance.now()
    const result = await this.#advance(groupId, search)
    if (result === 'exhausted') this.#givenUp.set(groupId, true)
    else if (result !== 'unknown') this.#searches.delete(groupId)
    if (typeof result === 'number') this.#givenUp.delete(groupId)
    return result
  }

  #begin(groupId: string, starts: number[]): Search {
    const rest = guesses(starts, this.hasGivenUp(groupId) ? this.#limits.shortGuesses : this.#limits.guesses)
    const search = { starts: starts.join(), rest, window: rest.next().value, msLeft: this.#limits.ms } as Search
    this.#searches.set(groupId, search)
    return search
  }

  async #advance(groupId: string, search: Search): Promise<Generation> {
    while (!search.background && (search.window?.length ?? 0) < LONG_WINDOW) {
      const result = await step(search)
      if (result !== 'missed') return result
    }
    search.background ??= this.#pursue(groupId, search).finally(() => {
      search.background = undefined
    })
    return Promise.race([search.background, sleep(BRIEF_WAIT_MS, 'unknown' as const)])
  }

  async #pursue(groupId: string, search: Search): Promise<Generation> {
    while (this.#searches.get(groupId) === search && performance.now() - search.askedAt < search.interestMs) {
      const result = await step(search)
      if (result !== 'missed') return result
    }
    return 'unknown'
  }
}

async function step(search: Search): Promise<Generation | 'missed'> {
  const { window } = search
  if (!window) return 'exhausted'
  const sentAt = performance.now()
  const result = await search.guess(window)
  if (search.window !== window) return result
  // If no call is waiting, the next one confirms the find.
  if (typeof result === 'number') search.rest = guesses([result], LONG_WINDOW * LONG_WINDOW)
  else if (result === 'missed') search.msLeft -= performance.now() - sentAt
  else return result
  search.window = (search.msLeft > 0 && search.rest.next().value) || undefined
  return result
}
