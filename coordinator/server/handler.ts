import type { Address } from '../../protocol/address.ts'
import type { Api, RequestOf, ResponseInput } from '../../protocol/api.ts'
import { decodeRequest, encodeResponse } from '../../protocol/messages.ts'
import type { Engine } from '../engine.ts'
import { limits } from './limits.ts'
import type { Log } from './log.ts'
import type { Topics } from './topics.ts'

export const nodeId = 1

export interface Broker {
  clusterId: string
  advertised: Address
  engine: Engine
  topics: Topics
  log: Log
}

export interface Caller {
  clientHost: string
  /** Aborted when the connection closes. */
  closed: AbortSignal
}

export interface Call extends Broker, Caller {
  version: number
  clientId: string
}

export interface Handler {
  key: number
  minVersion: number
  maxVersion: number
  /** Resolves to the response frame, or to nothing for a request that gets none. */
  respond(broker: Broker, caller: Caller, payload: Buffer): Promise<Buffer | undefined>
}

type Answer<A extends Api> = ResponseInput<A> | undefined

export function handle<A extends Api>(
  api: A,
  answer: (request: RequestOf<A>, call: Call) => Answer<A> | Promise<Answer<A>>,
  maxVersion = api.maxVersion,
): Handler {
  return {
    key: api.key,
    minVersion: api.minVersion,
    maxVersion,
    async respond(broker, caller, payload) {
      const { header, body } = decodeRequest(api, payload, limits.entries)
      const { apiVersion: version, correlationId, clientId } = header
      const response = await answer(body, { ...broker, ...caller, version, clientId: clientId ?? '' })
      return response === undefined ? undefined : encodeResponse(api, version, { correlationId }, response)
    },
  }
}

/** Whether a request would take the server past its limit of groups. */
export function isOneGroupTooMany({ engine }: Broker, groupId: string): boolean {
  return engine.groupIds.size >= limits.groups && !engine.groupIds.has(groupId)
}

/** A request that named one large thing many times would get an answer of any size. */
export const distinct = <T>(items: T[], keyOf: (item: T) => unknown = (item) => item): T[] => [
  ...new Map(items.map((item) => [keyOf(item), item])).values(),
]
