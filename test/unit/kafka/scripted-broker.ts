import { once } from 'node:events'
import { type AddressInfo, createServer, type Socket } from 'node:net'
import { onTestFinished } from 'vitest'
import { connect } from '../../../kafka/cluster.ts'
import * as apis from '../../../protocol/apis/index.ts'
import { ErrorCode } from '../../../protocol/error-codes.ts'
import { FrameSplitter } from '../../../protocol/frames.ts'
import { decodeRequest, decodeRequestHeader, encodeResponse } from '../../../protocol/messages.ts'

type Name = keyof typeof apis
type Script = Partial<Record<Name, (request: any) => unknown>>

export const never = () => new Promise(() => {})

export async function listen(serve: (socket: Socket) => void) {
  const server = createServer({ noDelay: true }, (socket) => serve(socket.on('error', () => {})))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close())
  const { port } = server.address() as AddressInfo
  return { host: '127.0.0.1', port, address: `127.0.0.1:${port}` }
}

export function clusterAt(
  bootstrapServers: string[],
  { requestMs = 20_000, callMs = 40_000, limits, ...settings }: any = {},
) {
  const cluster = connect({ bootstrapServers, ...settings }, { requestMs, callMs }, limits)
  onTestFinished(() => cluster.close())
  return cluster
}

/** A broker that misbehaves as Apache Kafka does not. Like Kafka, it serves a connection one request at a time. */
export async function scriptedBroker(script: Script = {}, maxVersions: Partial<Record<Name, number>> = {}) {
  const requests: { name: string; body: any }[] = []
  const node = await listen((socket) => {
    const frames = new FrameSplitter(1 << 20)
    let turn = Promise.resolve()
    socket.on('data', (chunk) => {
      for (const payload of frames.push(chunk)) turn = turn.then(async () => void socket.write(await answer(payload)))
    })
  })
  const offered = Object.entries(apis).map(([name, api]) => ({
    ...api,
    apiKey: api.key,
    maxVersion: maxVersions[name] ?? api.maxVersion,
  }))
  const usual: Script = {
    apiVersions: () => ({ apiKeys: offered.filter(({ maxVersion }) => maxVersion >= 0) }),
    metadata: () => ({ clusterId: 'scripted', brokers: [node] }),
    findCoordinator: () => ({ ...node, coordinators: [node] }),
    consumerGroupDescribe: ({ groupIds }) => ({
      groups: groupIds.map((groupId) => ({ groupId, errorCode: ErrorCode.GROUP_ID_NOT_FOUND })),
    }),
    describeGroups: ({ groups }) => ({
      groups: groups.map((groupId) => ({ groupId, groupState: 'Stable', protocolType: 'consumer' })),
    }),
  }
  async function answer(payload: Buffer) {
    const [name, api] = Object.entries(apis).find(([, { key }]) => key === decodeRequestHeader(payload).apiKey)!
    const { header, body } = decodeRequest(api, payload)
    requests.push({ name, body })
    return encodeResponse(api, header.apiVersion, header, (await (script[name] ?? usual[name])?.(body)) ?? {})
  }
  return {
    ...node,
    script,
    sent: (name: Name) => requests.filter((each) => each.name === name).map(({ body }) => body),
  }
}
