import type { Api, RequestInput, RequestOf, ResponseInput, ResponseOf } from '../../protocol/api.ts'
import { frame } from '../../protocol/frames.ts'
import { decodeRequest, decodeResponse, encodeRequest, encodeResponse } from '../../protocol/messages.ts'
import type { Handling, Link } from '../relay/link.ts'
import type { Group } from './group.ts'

export interface Call<A extends Api> {
  body: RequestOf<A>
  version: number
  clientId: string | null
  group: Group
  link: Link
}

/** Undefined leaves the request as it is. */
export type Verdict<A extends Api> =
  | { answer: ResponseInput<A> }
  | {
      forward: RequestInput<A>
      /** The request is raised to this version if it is older, and its response lowered again. */
      atLeast?: number
      /** Sees the response before the app does, and may change it. */
      onResponse?(response: ResponseOf<A>): void
    }
  | undefined

export interface Interceptor {
  api: Api
  /** The rule alone, for a simulation that has no bytes. */
  decide(call: never): unknown
  handle(payload: Buffer, group: Group, link: Link): Promise<Handling>
}

/** Does the decoding and encoding around a rule for one group request. */
export function intercept<A extends Api>(
  api: A,
  decide: (call: Call<A>) => Verdict<A> | Promise<Verdict<A>>,
): Interceptor {
  async function handle(payload: Buffer, group: Group, link: Link): Promise<Handling> {
    const { header, body } = decodeRequest(api, payload)
    const { apiVersion: version, correlationId, clientId } = header
    const verdict = await decide({ body, version, clientId, group, link })
    if (!verdict) return { forward: frame(payload) }
    if ('answer' in verdict) return { answer: encodeResponse(api, version, { correlationId }, verdict.answer) }
    const raised = Math.max(version, verdict.atLeast ?? 0)
    return {
      forward: encodeRequest(api, { ...header, apiVersion: raised }, verdict.forward),
      rewrite(reply) {
        const response = decodeResponse(api, raised, reply)
        verdict.onResponse?.(response.body)
        return encodeResponse(api, version, response.header, response.body as ResponseInput<A>)
      },
    }
  }
  return { api, decide, handle }
}
