import { formatAddress } from '../protocol/address.ts'
import { consumerGroupDescribe, describeGroups, listGroups } from '../protocol/apis/index.ts'
import { ErrorCode } from '../protocol/error-codes.ts'
import type { Broker, Brokers } from './brokers.ts'
import { type DescribedGroup, KafkaFailure } from './cluster-api.ts'
import { fromClassicGroup, fromConsumerGroup } from './description.ts'
import { BATCH_SIZE, gatherer } from './gather.ts'
import { type Answer, accepted, ignoring, onGroup, RetriableFailure, refusal } from './refusal.ts'
import { listsQuietly } from './releases.ts'

const NOT_THIS_KIND: number[] = [ErrorCode.GROUP_ID_NOT_FOUND, ErrorCode.UNSUPPORTED_VERSION]
const LISTING = { action: 'list groups', acl: 'Describe on the groups' }

/** A group that does not exist has no entry. */
type Descriptions = Map<string, DescribedGroup | KafkaFailure>

/** Describes groups, gathering the calls for each coordinator into one request. */
export function describer(brokers: Brokers): (groupId: string) => Promise<DescribedGroup> {
  const descriptionsOf = gatherer((groupIds, address) => describeAll(brokers.at(address), groupIds))
  return (groupId) =>
    brokers.coordinator(groupId, async ({ address }) => {
      const found = (await descriptionsOf([groupId], address)).get(groupId)
      if (found instanceof KafkaFailure) throw found
      return found ?? { protocol: 'None', state: 'Dead', members: [] }
    })
}

type InstanceIds = ReadonlyMap<string, string[]>

export async function staticMembers(brokers: Brokers, known: InstanceIds): Promise<Map<string, string[]>> {
  const addresses = (await brokers.metadata()).brokers.map(formatAddress)
  const found = addresses.map((address) => brokers.one(address, (broker) => staticMembersOn(broker, known)))
  return new Map((await Promise.all(found)).flat())
}

async function staticMembersOn(broker: Broker, known: InstanceIds): Promise<[string, string[]][]> {
  if (!listsQuietly(await broker.versions())) return []
  // The list has only groups that may be described, so no description is denied.
  const { groups } = accepted(await broker.send(listGroups, {}), LISTING)
  const live = groups.filter((group) => group.protocolType === 'consumer' && group.groupState !== 'Empty')
  const found = new Map(live.map(({ groupId }) => [groupId, known.get(groupId) ?? []]))
  const unknown = [...found.keys()].filter((groupId) => !known.has(groupId))
  while (unknown.length > 0) {
    for (const [groupId, group] of await describeAll(broker, unknown.splice(0, BATCH_SIZE))) {
      if (group instanceof RetriableFailure) throw group
      found.set(
        groupId,
        group instanceof KafkaFailure ? [] : group.members.flatMap(({ instanceId }) => instanceId ?? []),
      )
    }
  }
  return [...found]
}

/** Each describe API knows one kind of group, and calls every other kind not found. */
async function describeAll(broker: Broker, groupIds: string[]): Promise<Descriptions> {
  const descriptions: Descriptions = new Map()
  const missing = () => groupIds.filter((groupId) => !descriptions.has(groupId))
  function record<G extends Answer & { groupId: string; groupState: string }>(
    groups: G[],
    read: (group: G) => DescribedGroup,
  ) {
    for (const group of groups) {
      if (NOT_THIS_KIND.includes(group.errorCode)) continue
      if (group.errorCode)
        descriptions.set(group.groupId, refusal(group, onGroup('describe', group.groupId, 'Describe')))
      else if (group.groupState !== 'Dead') descriptions.set(group.groupId, read(group))
    }
  }

  const modern = await broker.send(consumerGroupDescribe, { groupIds }).catch(ignoring('BrokerUnsupported'))
  record(modern?.groups ?? [], fromConsumerGroup)
  if (missing().length > 0) record((await broker.send(describeGroups, { groups: missing() })).groups, fromClassicGroup)
  // A broker without the newer API has no other kinds.
  if (modern && missing().length > 0) await findOtherKinds(broker, missing(), descriptions)
  return descriptions
}

async function findOtherKinds(broker: Broker, groupIds: string[], descriptions: Descriptions): Promise<void> {
  const listed = await broker.send(listGroups, { typesFilter: ['consumer', 'streams', 'share'] })
  if (listed.errorCode) for (const groupId of groupIds) descriptions.set(groupId, refusal(listed, LISTING))
  for (const { groupId, protocolType, groupState } of listed.groups) {
    if (!groupIds.includes(groupId)) continue
    descriptions.set(
      groupId,
      protocolType === 'consumer'
        ? new RetriableFailure('BrokerRefused', `Group ${groupId} changed its protocol while it was described.`)
        : { protocol: 'Other', state: groupState, members: [] },
    )
  }
}
