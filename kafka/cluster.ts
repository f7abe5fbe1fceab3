import { Brokers, type Deadlines } from './brokers.ts'
import type { Cluster, ClusterSettings } from './cluster-api.ts'
import { describer, staticMembers } from './describe.ts'
import { Generations, SEARCH_LIMITS } from './generation.ts'
import { HeartbeatProbe } from './heartbeat-probe.ts'
import { hold, remove, vacate } from './members.ts'
import { offsetReader } from './offsets.ts'
import { Probe } from './probe.ts'
import { rebalance } from './rebalance.ts'
import { newTimeoutsOn } from './releases.ts'
import { groupTimeout, setGroupTimeout, timeoutBounds } from './timeouts.ts'
import { Topics } from './topics.ts'

const DEADLINES: Deadlines = { requestMs: 5000, callMs: 12_000 }
const SEARCH_INTEREST_MS = 60_000

/** Connects to nothing until the first call. */
export function connect(settings: ClusterSettings, deadlines = DEADLINES, limits = SEARCH_LIMITS): Cluster {
  const brokers = new Brokers(settings, deadlines)
  const describe = describer(brokers)
  const topics = new Topics(brokers)
  const probe = new Probe(brokers, describe)
  const [bySync, byHeartbeat] = [new Generations(limits), new Generations(limits)]
  const heartbeats = new HeartbeatProbe(brokers, byHeartbeat)

  const generation: Cluster['generation'] = async (groupId, member, ...starts) => {
    const guess = (window: number[]) => probe.guess(groupId, member, window)
    const found = await bySync.find(groupId, starts, { guess, interestMs: SEARCH_INTEREST_MS })
    if (found !== 'unsupported') return found
    heartbeats.hint(groupId, starts)
    return byHeartbeat.hasGivenUp(groupId) ? 'exhausted' : found
  }

  return {
    clusterId: async () => (await brokers.metadata()).clusterId ?? settings.bootstrapServers.toSorted().join(),
    describe,
    staticMembers: (known = new Map()) => staticMembers(brokers, known),
    newTimeouts: () => brokers.any(async (broker) => newTimeoutsOn(await broker.versions())),
    partitionCounts: (names) => topics.partitionCounts(names),
    offsets: offsetReader(brokers, topics),
    remove: (groupId, members, reason) => remove(brokers, groupId, members, reason),
    generation,
    heartbeat: (groupId, member, known) =>
      known === undefined ? heartbeats.hold(groupId, member) : hold(brokers, groupId, member, known),
    vacate: (groupId, member) => vacate(brokers, groupId, member),
    rebalance: (groupId) => rebalance(brokers, describe, groupId),
    timeoutBounds: (protocol, denied) => timeoutBounds(brokers, protocol, denied),
    groupTimeout: (groupId) => groupTimeout(brokers, groupId),
    setGroupTimeout: (groupId, ms) => setGroupTimeout(brokers, groupId, ms),
    close: async () => brokers.close(),
  }
}
