import { once } from 'node:events'
import { connect } from 'node:net'
import { fetch, produce } from '../../../protocol/apis/index.ts'
import { encodeRequest } from '../../../protocol/messages.ts'

const header = { correlationId: 1, clientId: 'bench' }

/** Fetches from source.ts with one request in flight, as consumers do, and throws the bytes away. */
export const fetcher = (port: number, maxBytes: number) =>
  client(port, encodeRequest(fetch, { ...header, apiVersion: 12 }, { maxBytes }), maxBytes)

/** Version 9 is the last whose response can name no broker, so source.ts need not write a true one. */
export function producer(port: number, bytes: number) {
  const topicData = [{ name: 'orders', partitionData: [{ index: 0, records: Buffer.alloc(bytes) }] }]
  return client(port, encodeRequest(produce, { ...header, apiVersion: 9 }, { acks: -1, topicData }), 0)
}

async function client(port: number, request: Buffer, responseBytes: number) {
  let left = 0
  let done = () => {}
  function callback(length: number) {
    left -= length
    if (left === 0) done()
    return true
  }
  const socket = connect({
    port,
    host: '127.0.0.1',
    noDelay: true,
    onread: { buffer: Buffer.alloc(1 << 20), callback },
  })
  await once(socket, 'connect')
  const next = () =>
    new Promise<void>((resolve) => {
      left = 8 + responseBytes
      done = resolve
      socket.write(request)
    })
  async function repeat(times: number) {
    for (let count = 0; count < times; count++) await next()
  }
  return { socket, next, repeat }
}
