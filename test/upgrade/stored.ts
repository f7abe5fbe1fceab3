// What commit 3dbbd8b left in a cluster: its CRD, and what its planner wrote of one group at two moments.
import { readFileSync } from 'node:fs'
import { parse } from 'yaml'

const read = (name: string) => parse(readFileSync(new URL(name, import.meta.url), 'utf8'))

export const storedCrd = () => read('crd.yaml')

export const stored = (moment: 'atRest' | 'restarting') => read('stored.json')[moment]

/** What an upgrade must not lose. */
export const lasting = ({ sizing, rebalances, recentRebalances, sessionTimeoutMs, seats }: any) => ({
  ...{ sizing, rebalances, recentRebalances, sessionTimeoutMs },
  seats: seats.map(({ pod, instanceId, lastRestart }: any) => ({ pod, instanceId, lastRestart })),
})
