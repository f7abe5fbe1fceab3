import { type Api, isFlexible, supports } from '../protocol/api.ts'
import {
  apiVersions,
  consumerGroupHeartbeat,
  fetch,
  joinGroup,
  offsetFetch,
  produce,
  txnOffsetCommit,
} from '../protocol/apis/index.ts'
import { decodeRequestHeader, openRequest } from '../protocol/messages.ts'
import { ProtocolError } from '../protocol/reader.ts'
import { string } from '../protocol/types.ts'
import { addressRewrite, type Localize } from './brokers/addresses.ts'
import { Versions } from './brokers/versions.ts'
import type { Groups } from './groups.ts'
import type { Logger } from './log.ts'
import type { Treat } from './relay/conversation.ts'
import type { Link, Treatment } from './relay/link.ts'
import { interceptors } from './spares/rules.ts'
import type { Standby } from './spares/standby.ts'

/** Kafka stores a whole group in one record, of at most 1 MiB by default. */
const maxReadBytes = 4 << 20
const joins = [joinGroup.key, consumerGroupHeartbeat.key]

/** Decides by the first bytes of a request whether it is any business of the sidecar's. */
export function treatRequests(groups: Groups, localize: Localize, log: Logger): Treat {
  const versions = new Versions()

  function managedGroupOf(api: Api, head: Buffer): Standby | undefined {
    const groupId = groupIdOf(api, head)
    const group = groups.byId.get(groupId)
    if (!group && joins.includes(api.key)) groups.joinedOther(groupId)
    return group
  }

  function treat(head: Buffer, size: number, link: Link): Treatment {
    const header = decodeRequestHeader(head)
    const { apiKey, apiVersion } = header
    if (apiKey === apiVersions.key) return versions.negotiate(header)
    versions.check(header)
    if (apiKey === fetch.key) return groups.fetches.treat(head, size, link)
    if (apiKey === produce.key && acksOf(head) === 0) return { kind: 'unanswered' }
    const interceptor = interceptors.get(apiKey)
    const group = interceptor && supports(interceptor.api, apiVersion) && managedGroupOf(interceptor.api, head)
    if (!group) return { kind: 'stream', rewrite: addressRewrite(apiKey, apiVersion, localize) }
    if (versions.staticMembership) {
      return { kind: 'read', handle: (payload) => interceptor.handle(payload, group, link) }
    }
    log.problem(
      'The broker has no static membership that the sidecar can use, which takes Kafka 2.4. Consumers stay dynamic.',
    )
    return { kind: 'stream' }
  }

  return (head, size, link) => {
    const treatment = treat(head, size, link)
    if (treatment.kind !== 'read' || size <= maxReadBytes) return treatment
    throw new ProtocolError(`a group request of ${size} bytes is over the limit of ${maxReadBytes}`)
  }
}

const leadingText = string.nullable()

function leadingFields(api: Api, head: Buffer) {
  const { header, reader } = openRequest(api, head)
  const dialect = { version: header.apiVersion, flexible: isFlexible(api, header.apiVersion) }
  return { version: header.apiVersion, text: () => leadingText.read(reader, dialect), reader }
}

function acksOf(head: Buffer): number {
  const fields = leadingFields(produce, head)
  // The transactional id comes first.
  if (fields.version >= 3) fields.text()
  return fields.reader.int(2)
}

function groupIdOf(api: Api, head: Buffer): string {
  const fields = leadingFields(api, head)
  // From version 8 it has a list of groups, whose length is stored plus one.
  if (api.key === offsetFetch.key && fields.version >= 8 && fields.reader.varint() < 2) return ''
  if (api.key === txnOffsetCommit.key) fields.text()
  return fields.text() ?? ''
}
