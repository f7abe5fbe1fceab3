import { randomBytes } from 'node:crypto'
import { Brokers } from '../../kafka/brokers.ts'
import { connect } from '../../kafka/cluster.ts'
import type { ClusterSettings } from '../../kafka/cluster-api.ts'
import { deleteGroups, leaveGroup } from '../../protocol/apis/index.ts'
import { type CheckResult, checks, instanceIds, runChecks, type Trial } from './checks.ts'
import { Deviation } from './scratch-member.ts'

/** Kafka's defaults, for a broker that does not tell. */
const usualBounds = { minMs: 6000, maxMs: 1_800_000 }
const deadlineMs = 60_000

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
}: BrokerTrial): Promise<CheckResult[]> {
  const groupId = `${groupPrefix}-${randomBytes(6).toString('hex')}`
  const cluster = connect(settings)
  // A join is answered only when its rebalance ends.
  const brokers = new Brokers(settings, { requestMs: deadlineMs, callMs: deadlineMs })
  try {
    const { minMs, maxMs } = (await cluster.timeoutBounds('Classic')) ?? usualBounds
    const shortTimeoutMs = sessionTimeoutMs ?? Math.min(Math.max(minMs, usualBounds.minMs), maxMs)
    const longTimeoutMs = Math.min(Math.max(2 * shortTimeoutMs, deadlineMs), maxMs)
    progress(`Using the scratch group ${groupId}. Two checks wait for a timeout of ${shortTimeoutMs / 1000} s.`)
    return await resultsOf({
      cluster,
      brokers,
      groupId,
      shortTimeoutMs,
      longTimeoutMs,
      rebalanceTimeoutMs: deadlineMs,
    })
  } finally {
    brokers.close()
    await cluster.close()
  }
}

async function resultsOf(trial: Trial): Promise<CheckResult[]> {
  const outcomes: CheckResult[] = []
  let deviation = ''
  try {
    for await (const finding of runChecks(trial)) outcomes.push(finding)
  } catch (error) {
    if (!(error instanceof Deviation)) throw error
    deviation = error.message
  }
  await clear(trial)
  const missed = checks.slice(outcomes.length)
  return outcomes.concat(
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
