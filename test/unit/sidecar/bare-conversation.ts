import { setImmediate as settle } from 'node:timers/promises'
import type { SlotReport } from '../../../channel/messages.ts'
import type { Api, RequestInput, ResponseInput } from '../../../protocol/api.ts'
import { FrameSplitter } from '../../../protocol/frames.ts'
import { decodeRequest, decodeResponse, encodeRequest, encodeResponse } from '../../../protocol/messages.ts'
import { Groups } from '../../../sidecar/groups.ts'
import { Conversation } from '../../../sidecar/relay/conversation.ts'
import { treatRequests } from '../../../sidecar/requests.ts'

export const uuid = '00000000-0000-0000-0000-000000000000'

/** A sidecar for group `g` and id `pod`, with no sockets. The test plays both the app and the broker. */
export function bareSidecar(role?: 'Home' | 'Spare', store = { load: () => [], save(_) {} }) {
  const problems: string[] = []
  const log = { info() {}, problem: (message: string) => void problems.push(message) }
  const after = (ms: number, ring: () => void) => clearTimeout.bind(undefined, setTimeout(ring, ms))
  /** The group's report after each change. */
  const reports: SlotReport[][] = []
  const changed = () => void reports.push(groups.report().slots)
  const host = { instanceId: 'pod', sessionTimeoutMs: 45_000, leaveGraceMs: 5000, log, after, changed }
  const groups: Groups = new Groups(['g'], role ? { g: role } : {}, host, store)
  const localize = async ({ port }: { port: number }) => ({ host: '127.0.0.1', port: port + 1 })
  const treat = treatRequests(groups, localize, log)

  function connect() {
    const [atApp, atBroker, failures] = [[] as Buffer[], [] as Buffer[], [] as Error[]]
    const into = (payloads: Buffer[]) => {
      const splitter = new FrameSplitter(2 ** 31)
      return (bytes: Buffer) => void payloads.push(...splitter.push(bytes))
    }
    const conversation = new Conversation(treat, {
      toApp: into(atApp),
      toBroker: into(atBroker),
      resumed() {},
      failed: (_, error) => void failures.push(error as Error),
    })
    groups.opened(conversation)
    let correlationId = 0

    async function send<A extends Api>(api: A, apiVersion: number, body: RequestInput<A>) {
      const header = { apiVersion, correlationId: ++correlationId, clientId: 'app' }
      conversation.requests.feed(encodeRequest(api, header, body))
      await settle()
    }

    /** Answers the oldest request at the broker, which must be of this API, and returns it. */
    async function serve<A extends Api>(api: A, response: ResponseInput<A>) {
      const { header, body } = decodeRequest(api, atBroker.shift()!)
      if (header.apiKey !== api.key) throw new Error(`The broker got API ${header.apiKey}, not ${api.name}`)
      conversation.responses.feed(encodeResponse(api, header.apiVersion, header, response))
      await settle()
      return { version: header.apiVersion, ...(body as any) }
    }

    const receive = <A extends Api>(api: A, version: number) => decodeResponse(api, version, atApp.shift()!).body
    return { conversation, atApp, atBroker, failures, send, serve, receive }
  }
  return { groups, pod: groups.byId.get('g')!.group.pod, problems, reports, connect }
}
