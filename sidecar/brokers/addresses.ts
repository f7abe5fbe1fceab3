import type { Address } from '../../protocol/address.ts'
import { type Api, isFlexible, type ResponseOf } from '../../protocol/api.ts'
import * as apis from '../../protocol/apis/index.ts'
import { leadingFields } from '../../protocol/apis/metadata.ts'
import { frame } from '../../protocol/frames.ts'
import { decodeResponse, encodeResponse, openResponse } from '../../protocol/messages.ts'
import { encode } from '../../protocol/struct.ts'
import type { Rewrite } from '../relay/link.ts'

export type Localize = (broker: Address) => Promise<Address>

interface Bearer {
  api: Api
  since: number
  addressesIn(body: never): Address[]
}

function bearer<A extends Api>(api: A, addressesIn: (body: ResponseOf<A>) => Address[], since = 0): [number, Bearer] {
  return [api.key, { api, since, addressesIn }]
}

/** Every response but Metadata that can name a broker, among the versions that the sidecar offers. */
const bearers = new Map([
  bearer(apis.findCoordinator, (body) => [body, ...body.coordinators]),
  bearer(apis.describeCluster, (body) => body.brokers),
  bearer(apis.describeQuorum, (body) => body.nodes.flatMap(({ listeners }) => listeners), 2),
  bearer(apis.produce, (body) => body.nodeEndpoints, 10),
  bearer(apis.shareFetch, (body) => body.nodeEndpoints),
  bearer(apis.shareAcknowledge, (body) => body.nodeEndpoints),
])

/** Puts loopback addresses in place of the brokers', or is undefined where a response cannot hold any. */
export function addressRewrite(apiKey: number, version: number, localize: Localize): Rewrite | undefined {
  if (apiKey === apis.metadata.key) return (payload) => rewriteMetadata(version, payload, localize)
  const found = bearers.get(apiKey)
  if (!found || version < found.since) return undefined
  return async (payload) => {
    const { header, body } = decodeResponse(found.api, version, payload)
    const changed = await localizeAll(found.addressesIn(body as never), localize)
    return changed ? encodeResponse(found.api, version, header, body) : frame(payload)
  }
}

/** Leaves the topics undecoded: as objects, those of a large cluster would take ten times their size. */
async function rewriteMetadata(version: number, payload: Buffer, localize: Localize): Promise<Buffer> {
  const dialect = { version, flexible: isFlexible(apis.metadata, version) }
  const { reader } = openResponse(apis.metadata, version, payload)
  if (leadingFields.throttleTimeMs.isIn(dialect)) leadingFields.throttleTimeMs.read(reader, dialect)
  const before = payload.subarray(0, reader.offset)
  const brokers = leadingFields.brokers.read(reader, dialect)
  await localizeAll(brokers, localize)
  return frame(before, encode(leadingFields.brokers, brokers, dialect), payload.subarray(reader.offset))
}

/** Changes the addresses in place, and returns whether there were any. */
async function localizeAll(all: Address[], localize: Localize): Promise<boolean> {
  // A coordinator that was not found has an empty host and port -1.
  const addresses = all.filter(({ host, port }) => host !== '' && port > 0)
  await Promise.all(addresses.map(async (address) => Object.assign(address, await localize(address))))
  return addresses.length > 0
}
