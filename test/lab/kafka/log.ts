import { readFileSync } from 'node:fs'

function linesWith(logFile: string, ...phrases: string[]) {
  return readFileSync(logFile, 'utf8')
    .split('\n')
    .filter((line) => phrases.every((phrase) => line.includes(phrase)))
}

/** Completed rebalances by the broker's own log: classic generations, and KIP-848 epoch bumps. */
export function countRebalances(logFile: string, groupId: string) {
  return (
    linesWith(logFile, `Stabilized group ${groupId} generation `).length +
    linesWith(logFile, `Group ${groupId} with generation `, 'is now empty').length +
    linesWith(logFile, `[GroupId ${groupId}]`, 'Bumped group epoch').length
  )
}

/** The broker's line, with its reason, for each classic rebalance that began. */
export function rebalanceReasons(logFile: string, groupId: string) {
  return linesWith(logFile, `Preparing to rebalance group ${groupId} in state`)
}

/** The broker's line for each member whose session timed out. */
export function expiries(logFile: string, groupId: string) {
  return [
    ...linesWith(logFile, `in group ${groupId} has failed, removing it`),
    ...linesWith(logFile, `[GroupId ${groupId}]`, 'session expired'),
  ]
}

/** The last generation that the broker logged for a classic group. */
export function loggedGeneration(logFile: string, groupId: string) {
  const line = linesWith(logFile, `Stabilized group ${groupId} generation `).at(-1)
  return line === undefined ? undefined : Number(/ generation (\d+)/.exec(line)![1])
}
