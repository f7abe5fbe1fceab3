import type { Cluster } from '../kafka/cluster-api.ts'
import type { Api } from '../kubernetes/api.ts'
import { type Action, membersOf, type ReleaseSeats, releasedPart } from '../seats/model/action.ts'
import type { Resource } from '../seats/model/resource.ts'
import { openGate, replacePod } from './kubernetes/writes.ts'

async function release(cluster: Cluster, groupId: string, action: ReleaseSeats): Promise<Action | undefined> {
  const reasons = [...new Set(action.seats.map(({ reason }) => reason))]
  const outcomes = await cluster.remove(groupId, membersOf(action), `Seatkeeper: ${reasons.join(', ')}`)
  const removed = outcomes.map((outcome) => outcome === 'done')
  return releasedPart(action, removed)
}

async function performOnKafka(action: Action, cluster: Cluster, groupId: string): Promise<Action | undefined> {
  switch (action.type) {
    case 'release':
      return release(cluster, groupId, action)
    case 'hold':
      // Whatever the answer, the next look shows the same.
      await Promise.all(action.members.map((member) => cluster.heartbeat(groupId, member, action.generation)))
      return action
    case 'vacate': {
      const outcomes = await Promise.all(action.members.map((member) => cluster.vacate(groupId, member)))
      return outcomes.includes('done') ? action : undefined
    }
    case 'rebalance':
      return cluster.rebalance(groupId).then(() => action)
    case 'setGroupTimeout':
      return cluster.setGroupTimeout(groupId, action.ms).then(() => action)
    default:
      return undefined
  }
}

/** Carries out one action, and returns as much of it as took effect. */
export async function perform(
  action: Action,
  { namespace, name, spec }: Resource,
  api: Api,
  cluster: Cluster | undefined,
): Promise<Action | undefined> {
  if (action.type === 'openGate') return (await openGate(api, namespace, name, action)) ? action : undefined
  if (action.type === 'replace') return (await replacePod(api, namespace, action)) ? action : undefined
  return cluster && performOnKafka(action, cluster, spec.groupId)
}
