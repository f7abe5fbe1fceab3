import { apiVersions } from '../../protocol/apis/api-versions.ts'
import { describeGroups } from '../../protocol/apis/describe-groups.ts'
import { joinGroup } from '../../protocol/apis/join-group.ts'
import { leaveGroup } from '../../protocol/apis/leave-group.ts'
import { ErrorCode } from '../../protocol/error-codes.ts'
import { frame } from '../../protocol/frames.ts'
import { decodeResponse, encodeResponse, type RequestHeader } from '../../protocol/messages.ts'
import { ProtocolError, Reader } from '../../protocol/reader.ts'
import type { Treatment } from '../relay/link.ts'
import { knownVersions } from './known-versions.ts'

const staticSince = new Map([
  [joinGroup.key, 5],
  [leaveGroup.key, 3],
  [describeGroups.key, 4],
])

/** Narrows what brokers offer to what the sidecar knows, and notes what they can do. */
export class Versions {
  /** LeaveGroup 3 and DescribeGroups 4 came with Kafka 2.4. A client that never asks is taken to have a newer broker. */
  staticMembership = true

  check({ apiKey, apiVersion }: RequestHeader): void {
    if (apiVersion >= 0 && apiVersion <= (knownVersions.get(apiKey) ?? -1)) return
    throw new ProtocolError(
      `the app sent version ${apiVersion} of API ${apiKey}, which the sidecar did not offer. ` +
        'Let the client negotiate versions, or pin it to an older Kafka version',
    )
  }

  negotiate({ apiVersion, correlationId }: RequestHeader): Treatment {
    if (apiVersion <= apiVersions.maxVersion) {
      return { kind: 'stream', rewrite: (payload) => this.#narrow(apiVersion, payload) }
    }
    // As a broker does, so that a newer client asks again in a version that both know.
    const { key: apiKey, minVersion, maxVersion } = apiVersions
    const body = { errorCode: ErrorCode.UNSUPPORTED_VERSION, apiKeys: [{ apiKey, minVersion, maxVersion }] }
    return { kind: 'read', handle: () => ({ answer: encodeResponse(apiVersions, 0, { correlationId }, body) }) }
  }

  #narrow(version: number, payload: Buffer): Buffer {
    // A refusal is in version 0, whatever was asked for.
    if (new Reader(payload.subarray(4)).int(2) === ErrorCode.UNSUPPORTED_VERSION) return frame(payload)
    const { header, body } = decodeResponse(apiVersions, version, payload)
    const apiKeys = body.apiKeys
      .map((range) => ({ ...range, maxVersion: Math.min(range.maxVersion, knownVersions.get(range.apiKey) ?? -1) }))
      .filter((range) => range.minVersion <= range.maxVersion)
    this.staticMembership = apiKeys.every(({ apiKey, maxVersion }) => maxVersion >= (staticSince.get(apiKey) ?? 0))
    return encodeResponse(apiVersions, version, header, { ...body, apiKeys })
  }
}
