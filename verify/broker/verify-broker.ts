import { randomBytes } from 'node:crypto'
import { Brokers } from '../../kafka/brokers.ts'
import { connect } from '../../kafka/cluster.ts'
import type { ClusterSettings } from '../../kafka/cluster-api.ts'
import { deleteGroups, leaveGroup } from '../../protocol/apis/index.ts'
import { checks, type Finding, instanceIds, runChecks, type Trial } from './checks.ts'
import { Deviation } from './scratch-member.ts'

/** Kafka's defaults, for a broker that does not tell. */
const usualBounds = { minMs: 6000, maxMs: 1_800_000 }
const patienceMs = 60_000

export interface BrokerTrial {
  settings: ClusterSettings
  groupPrefix: string
  sessionTimeoutMs?: number
  progress(line: string): void
}

/** Tries static membership in a new group, which it then deletes. Rejects if the broker cannot be asked. */
export async function verifyBroker({
  settings,
  groupPrefix,
  sessionTimeoutMs,
  progress,
}: BrokerTrial): Promise<Finding[]> {
  const groupId = `${groupPrefix}-${randomBytes(6).toString('hex')}`
  const cluster = connect(settings)
  // A join is answered only when its rebalance ends.
  const brokers = new Brokers(settings, { requestMs: patienceMs, callMs: patienceMs })
  try {
    const { minMs, maxMs } = (await cluster.timeoutBounds('Classic')) ?? usualBounds
    const shortTimeoutMs = sessionTimeoutMs ?? Math.min(Math.max(minMs, usualBounds.minMs), maxMs)
    const longTimeoutMs = Math.min(Math.max(shortTimeoutMs, patienceMs), maxMs)
    progress(`Using the scratch group ${groupId}. One check waits for a timeout of ${shortTimeoutMs / 1000} s.`)
    return await findingsOf({
      cluster,
      brokers,
      groupId,
      shortTimeoutMs,
      longTimeoutMs,
      rebalanceTimeoutMs: patienceMs,
    })
  } finally {
    brokers.close()
    await cluster.close()
  }
}

async function findingsOf(trial: Trial): Promise<Finding[]> {
  const findings: Finding[] = []
  let deviation = ''
  try {
    for await (const finding of runChecks(trial)) findings.push(finding)
  } catch (error) {
    if (!(error instanceof Deviation)) throw error
    deviation = error.message
  }
  await clear(trial)
  const missed = checks.slice(findings.length)
  return findings.concat(
    missed.map((check, i) =>
      i === 0 ? { check, result: 'failed', detail: deviation } : { check, result: 'not run', detail: '' },
    ),
  )
}

/** A refusal does no harm: the members expire, and Kafka drops an empty group that has no offsets. */
function clear({ brokers, groupId }: Trial): Promise<void> {
  const members = Object.values(instanceIds).map((groupInstanceId) => ({ groupInstanceId }))
  return brokers.coordinator(groupId, async (broker) => {
    await broker.send(leaveGroup, { groupId, members })
    await broker.send(deleteGroups, { groupsNames: [groupId] })
  })
}
