// Stands in for a broker, so that a broker's own jitter does not hide the proxy's. It answers a Fetch with as many
// bytes as its maxBytes asks for and a Produce with none, and prints its port. Given a PEM file, it speaks TLS.
import { randomBytes } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { type AddressInfo, createServer, type Socket } from 'node:net'
import { createServer as createTlsServer } from 'node:tls'
import { fetch } from '../../../protocol/apis/fetch.ts'
import { FrameSplitter } from '../../../protocol/frames.ts'
import { decodeRequest, decodeRequestHeader } from '../../../protocol/messages.ts'

const records = randomBytes(64 << 20)

function serve(socket: Socket) {
  const splitter = new FrameSplitter(2 << 20)
  socket.on('error', () => {})
  socket.on('data', (chunk) => {
    for (const payload of splitter.push(chunk)) {
      const { apiKey, correlationId } = decodeRequestHeader(payload)
      const bytes = apiKey === fetch.key ? decodeRequest(fetch, payload).body.maxBytes : 0
      const head = Buffer.alloc(8)
      head.writeInt32BE(4 + bytes)
      head.writeInt32BE(correlationId, 4)
      socket.cork()
      socket.write(head)
      socket.write(records.subarray(0, bytes))
      socket.uncork()
    }
  })
}

const pem = process.argv[2] && readFileSync(process.argv[2])
const server = pem
  ? createTlsServer({ noDelay: true, key: pem, cert: pem }, serve)
  : createServer({ noDelay: true }, serve)
server.listen(0, '127.0.0.1', () => console.log((server.address() as AddressInfo).port))
