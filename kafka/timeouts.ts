import { randomInt } from 'node:crypto'
import { formatAddress } from '../protocol/address.ts'
import { describeConfigs, incrementalAlterConfigs, metadata } from '../protocol/apis/index.ts'
import { ErrorCode } from '../protocol/error-codes.ts'
import type { Broker, Brokers } from './brokers.ts'
import { KafkaFailure, type TimeoutBounds } from './cluster-api.ts'
import { hedged, rotated } from './hedge.ts'
import { type Answer, accepted, ignoring, onGroup, type Purpose } from './refusal.ts'

const BROKER_RESOURCE = 4
const GROUP_RESOURCE = 32
const SET = 0
const GROUP_TIMEOUT = 'consumer.session.timeout.ms'

export async function timeoutBounds(
  brokers: Brokers,
  protocol: 'Classic' | 'Consumer',
  denied?: () => void,
): Promise<TimeoutBounds | undefined> {
  const prefix = protocol === 'Classic' ? 'group' : 'group.consumer'
  const names = ['min', 'max'].map((end) => `${prefix}.${end}.session.timeout.ms`)
  const purpose = { action: "show the broker's settings", acl: 'DescribeConfigs on the cluster' }
  const asked = brokers.any(async (broker) => {
    // A broker describes only itself, and is named by an id that a bootstrap address does not tell.
    const nodes = (await broker.send(metadata, { topics: [] })).brokers
    if (nodes.length === 0) return []
    const result = await hedged(rotated(nodes, randomInt(nodes.length)), (node) =>
      read(brokers.at(formatAddress(node)), BROKER_RESOURCE, String(node.nodeId), names),
    )
    return numbers(accepted(result, purpose), names)
  })
  asked.catch((error) => error.reason === 'AclMissing' && denied?.())
  const [minMs, maxMs] = (await asked.catch(ignoring('AclMissing', 'BrokerUnsupported', 'BrokerRefused'))) ?? []
  return minMs === undefined || maxMs === undefined ? undefined : { minMs, maxMs }
}

export function groupTimeout(brokers: Brokers, groupId: string): Promise<number> {
  const purpose = onGroup('show the session timeout of', groupId, 'DescribeConfigs')
  return brokers.coordinator(groupId, async (broker) => {
    const result = await read(broker, GROUP_RESOURCE, groupId, [GROUP_TIMEOUT])
    const [ms] = numbers(acceptedForGroup(result, purpose), [GROUP_TIMEOUT])
    if (ms === undefined) throw noGroupConfigs(purpose)
    return ms
  })
}

export function setGroupTimeout(brokers: Brokers, groupId: string, ms: number): Promise<void> {
  const purpose = onGroup(`set a session timeout of ${ms} ms for`, groupId, 'AlterConfigs')
  const configs = [{ name: GROUP_TIMEOUT, configOperation: SET, value: String(ms) }]
  return brokers.coordinator(groupId, async (broker) => {
    const resources = [{ resourceType: GROUP_RESOURCE, resourceName: groupId, configs }]
    acceptedForGroup((await broker.send(incrementalAlterConfigs, { resources })).responses[0], purpose)
  })
}

async function read(broker: Broker, resourceType: number, resourceName: string, configurationKeys: string[]) {
  return (await broker.send(describeConfigs, { resources: [{ resourceType, resourceName, configurationKeys }] }))
    .results[0]
}

function numbers({ configs }: { configs: { name: string; value: string | null }[] }, names: string[]) {
  return names.map((name) => {
    const value = configs.find((config) => config.name === name)?.value
    return value && /^\d+$/.test(value) ? Number(value) : undefined
  })
}

/** Older brokers have both APIs, and find a group an invalid thing to ask them about. */
function acceptedForGroup<T extends Answer>(answer: T | undefined, purpose: Purpose): T {
  if (answer?.errorCode === ErrorCode.INVALID_REQUEST) throw noGroupConfigs(purpose)
  return accepted(answer, purpose)
}

function noGroupConfigs({ action }: Purpose): KafkaFailure {
  const fix = 'Use Apache Kafka 4.0 or later, or set spec.protocol to Classic.'
  return new KafkaFailure('BrokerUnsupported', `This broker has no group configs, so it cannot ${action}. ${fix}`)
}
