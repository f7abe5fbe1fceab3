import { episodes, playEpisode } from './episodes.ts'
import { History, type Options, Violation } from './history.ts'
import { comeToRest, stayQuiet } from './rest.ts'
import { playStorm } from './storm.ts'

const names = Object.keys(episodes)

/** Plays the history of a seed, and returns the invariant that it broke, if any. */
export async function play(seed: number, options?: Options): Promise<string | undefined> {
  const history = new History(seed, options)
  const { dice } = history
  const { episode, storm } = options ?? {}
  try {
    await comeToRest(history)
    if (episode) await playEpisode(history, episode)
    else if (storm || dice.chance(0.5)) await playStorm(history, storm)
    else for (let left = dice.between(1, 2); left > 0; left--) await playEpisode(history, dice.pick(names))
    await stayQuiet(history)
    return undefined
  } catch (error) {
    if (error instanceof Violation) return error.message
    throw new Error(`Seed ${seed} threw.`, { cause: error })
  }
}
