import type { Api, RequestInput, RequestOf, ResponseInput, ResponseOf } from '../../protocol/api.ts'
import { ErrorCode } from '../../protocol/error-codes.ts'
import { frame } from '../../protocol/frames.ts'
import { decodeRequest, decodeResponse, encodeRequest, encodeResponse } from '../../protocol/messages.ts'
import type { Handling, Link } from '../relay/link.ts'
import type { Standby } from '../spares/standby.ts'
import type { Group } from './group.ts'

export interface Call<A extends Api> {
  body: RequestOf<A>
  version: number
  clientId: string | null
  group: Group
  standby: Standby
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

/** What becomes of one kind of group request. It sees no bytes, so the simulator runs it too. */
export type Rule<A extends Api> = (call: Call<A>) => Verdict<A> | Promise<Verdict<A>>

/** For a join that has no slot to take just now. Every client tries again. */
export const notYet = { answer: { errorCode: ErrorCode.COORDINATOR_LOAD_IN_PROGRESS } }

export interface Interceptor {
  api: Api
  handle(payload: Buffer, standby: Standby, link: Link): Promise<Handling>
}

/** Does the decoding and encoding around a rule. */
export function intercept<A extends Api>(api: A, decide: Rule<A>): Interceptor {
  async function handle(payload: Buffer, standby: Standby, link: Link): Promise<Handling> {
    const { header, body } = decodeRequest(api, payload)
    const { apiVersion: version, correlationId, clientId } = header
    const verdict = await decide({ body, version, clientId, group: standby.group, standby, link })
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
  return { api, handle }
}
