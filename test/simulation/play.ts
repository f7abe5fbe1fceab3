import { episodes } from './episodes.ts'
import { History, type Options, Violation } from './history.ts'
import { comeToRest, stayQuiet } from './rest.ts'
import { spareEpisodes } from './spare-episodes.ts'
import { playStorm } from './storm.ts'

const episodesFor = (history: History) => (history.spares.length > 0 ? spareEpisodes : episodes)

async function playEpisode(history: History, name = history.dice.pick(Object.keys(episodesFor(history)))) {
  const { broker } = history.stage
  const uncounted = () => broker.rebalances - history.status.rebalances
  const before = uncounted()
  history.log(() => `== ${name}`)
  history.calm = true
  await episodesFor(history)[name](history)
  history.calm = false
  const counted = uncounted() === before || (await history.runUntil(() => uncounted() === before, 6000))
  history.expect(counted, 'Status counts every rebalance', () => `${uncounted() - before} missing`)
}

/** Plays the history of a seed, and returns the invariant that it broke, if any. */
export async function play(seed: number, options?: Options): Promise<string | undefined> {
  const history = new History(seed, options)
  const { dice } = history
  const { episode, storm } = options ?? {}
  try {
    await comeToRest(history)
    // Spares that cannot be reached are ordinary members, once that is known. Until then the episodes promise nothing.
    const unreachable = history.spec.spares > 0 && !history.setting.channel
    if (unreachable) await history.run(31_000)
    if (episode) await playEpisode(history, episode)
    else if (storm || dice.chance(0.5)) await playStorm(history, storm)
    else for (let left = dice.between(1, 2); left > 0; left--) await playEpisode(history)
    await stayQuiet(history)
    return undefined
  } catch (error) {
    if (error instanceof Violation) return error.message
    throw new Error(`Seed ${seed} threw.`, { cause: error })
  }
}
