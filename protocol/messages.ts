// Whole messages. Encoders return a frame that is ready for the socket, size included. Decoders take a payload,
// which is a frame without its size, as FrameSplitter yields it.
import { type Api, isFlexible, type RequestInput, type RequestOf, type ResponseInput, type ResponseOf } from './api.ts'
import { apiVersions } from './apis/api-versions.ts'
import { frame } from './frames.ts'
import { Reader } from './reader.ts'
import { readTags, type Tag, writeTags } from './struct.ts'
import { string } from './types.ts'
import { Writer } from './writer.ts'

export interface RequestHeader {
  apiKey: number
  apiVersion: number
  correlationId: number
  clientId: string | null
  unknownTags?: Tag[]
}

export interface ResponseHeader {
  correlationId: number
  unknownTags?: Tag[]
}

// The client id keeps its old encoding in flexible versions, so that any broker can read any header this far.
const clientIdField = string.nullable()
const headerDialect = { version: 1, flexible: false }

/** Works for any API and version, known or not. */
export function decodeRequestHeader(payload: Buffer): RequestHeader {
  return readRequestHeader(new Reader(payload))
}

export function decodeRequest<A extends Api>(
  api: A,
  payload: Buffer,
  mostEntries?: number,
): { header: RequestHeader; body: RequestOf<A> } {
  const { header, reader } = openRequest(api, payload, mostEntries)
  return { header, body: api.request.decode(header.apiVersion, reader) as RequestOf<A> }
}

/** The header, and a reader at the body's first field. The start of a payload is enough. */
export function openRequest(
  api: Api,
  payload: Buffer,
  mostEntries = Number.POSITIVE_INFINITY,
): { header: RequestHeader; reader: Reader } {
  const reader = new Reader(payload, { left: mostEntries })
  const header = readRequestHeader(reader)
  if (isFlexible(api, header.apiVersion)) keepTags(header, reader)
  return { header, reader }
}

export function encodeRequest<A extends Api>(
  api: A,
  header: Omit<RequestHeader, 'apiKey'>,
  body: RequestInput<A>,
): Buffer {
  const writer = new Writer()
  writer.int(2, api.key)
  writer.int(2, header.apiVersion)
  writer.int(4, header.correlationId)
  clientIdField.write(writer, header.clientId, headerDialect)
  if (isFlexible(api, header.apiVersion)) writeTags(writer, header.unknownTags ?? [])
  return frame(writer.finish(), api.request.encode(header.apiVersion, body))
}

export function decodeResponse<A extends Api>(
  api: A,
  version: number,
  payload: Buffer,
): { header: ResponseHeader; body: ResponseOf<A> } {
  const { header, reader } = openResponse(api, version, payload)
  return { header, body: api.response.decode(version, reader.bytes(reader.remaining)) as ResponseOf<A> }
}

/** The header, and a reader at the body's first field. */
export function openResponse(api: Api, version: number, payload: Buffer): { header: ResponseHeader; reader: Reader } {
  const reader = new Reader(payload)
  const header: ResponseHeader = { correlationId: reader.int(4) }
  if (hasResponseTags(api, version)) keepTags(header, reader)
  return { header, reader }
}

export function encodeResponse<A extends Api>(
  api: A,
  version: number,
  header: ResponseHeader,
  body: ResponseInput<A>,
): Buffer {
  const writer = new Writer()
  writer.int(4, header.correlationId)
  if (hasResponseTags(api, version)) writeTags(writer, header.unknownTags ?? [])
  return frame(writer.finish(), api.response.encode(version, body))
}

function readRequestHeader(reader: Reader): RequestHeader {
  return {
    apiKey: reader.int(2),
    apiVersion: reader.int(2),
    correlationId: reader.int(4),
    clientId: clientIdField.read(reader, headerDialect),
  }
}

function keepTags(header: ResponseHeader, reader: Reader): void {
  const tags = readTags(reader)
  if (tags.length > 0) header.unknownTags = tags
}

/** A client must be able to read an ApiVersions response before it knows what the broker speaks. */
function hasResponseTags(api: Api, version: number): boolean {
  return api.key !== apiVersions.key && isFlexible(api, version)
}
