import { expect } from 'vitest'
import { Stage } from './stage.ts'
import { comparable } from './transcript.ts'

export type Play = (stage: Stage) => Promise<void>
/** By name. Each states what it expects; its answers are compared besides. */
export type Scenarios = Record<string, Play>

/** Resolves to the transcript. */
export async function perform(play: Play, address: string, beat = 10_000) {
  const stage = new Stage(address, beat)
  let timer
  const overdue = new Promise((resolve) => {
    timer = setTimeout(resolve, 20 * beat, 'overdue')
  })
  try {
    expect(await Promise.race([play(stage), overdue]), stage.exchanges.at(-1)?.request).not.toBe('overdue')
    return comparable(stage.exchanges, stage.groupId)
  } finally {
    clearTimeout(timer)
    stage.close()
  }
}
