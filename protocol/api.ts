import type { Dialect } from './field.ts'
import { ProtocolError, Reader } from './reader.ts'
import { type Decoded, type Encodable, encode, struct, type Table } from './struct.ts'

interface Versions {
  name: string
  minVersion: number
  maxVersion: number
  /** Absent if no version is flexible. */
  flexibleSince?: number
}

/** One direction of an API: its body, with no header and no size. */
export interface Body<Value, Input> {
  /** A field that the version lacks gets its default. Bytes after the last field are ignored, as Kafka does. */
  decode(version: number, bytes: Buffer | Reader): Value
  /** An omitted field gets its default, and one that the version lacks is left out. */
  encode(version: number, value: Input): Buffer
}

export interface Api<Req = unknown, ReqInput = Req, Res = unknown, ResInput = Res> extends Versions {
  key: number
  request: Body<Req, ReqInput>
  response: Body<Res, ResInput>
}

export type RequestOf<A extends Api> = ReturnType<A['request']['decode']>
export type ResponseOf<A extends Api> = ReturnType<A['response']['decode']>
export type RequestInput<A extends Api> = Parameters<A['request']['encode']>[1]
export type ResponseInput<A extends Api> = Parameters<A['response']['encode']>[1]

export function defineApi<Req extends Table, Res extends Table>(
  table: Versions & { key: number; request: Req; response: Res },
): Api<Decoded<Req>, Encodable<Req>, Decoded<Res>, Encodable<Res>> {
  return { ...table, request: defineBody(table, table.request), response: defineBody(table, table.response) }
}

export function defineBody<T extends Table>(versions: Versions, table: T): Body<Decoded<T>, Encodable<T>> {
  const root = struct(table)
  return {
    decode: (version, bytes) =>
      root.read(bytes instanceof Reader ? bytes : new Reader(bytes), dialectOf(versions, version)),
    encode: (version, value) => encode(root, value, dialectOf(versions, version)),
  }
}

export function supports({ minVersion, maxVersion }: Versions, version: number): boolean {
  return version >= minVersion && version <= maxVersion
}

export function isFlexible({ flexibleSince = Infinity }: Versions, version: number): boolean {
  return version >= flexibleSince
}

function dialectOf(versions: Versions, version: number): Dialect {
  if (!supports(versions, version)) {
    throw new ProtocolError(
      `${versions.name} v${version} is outside v${versions.minVersion} to v${versions.maxVersion}`,
    )
  }
  return { version, flexible: isFlexible(versions, version) }
}
