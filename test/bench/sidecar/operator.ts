import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import type { AddressInfo } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createServer } from 'node:tls'
import { readToOperator } from '../../../channel/messages.ts'
import { Peer } from '../../../channel/peer.ts'
import { issue } from '../../../operator/webhook/certificates.ts'

/** A key and its certificate for localhost, and the files that hold them. */
export async function credentials() {
  const pair = await issue('localhost', Date.now(), 86_400_000)
  const directory = mkdtempSync(join(tmpdir(), 'seatkeeper-bench-'))
  process.once('exit', () => rmSync(directory, { recursive: true }))
  const saved = (name: string, text: string) => {
    writeFileSync(join(directory, name), text)
    return join(directory, name)
  }
  return {
    pair,
    pem: saved('pair.pem', `${pair.key}\n${pair.cert}`),
    ca: saved('ca.crt', pair.cert),
    token: saved('token', 'any'),
  }
}

/** Welcomes one sidecar and keeps it a spare. */
export async function startOperator({ pair, token }: Awaited<ReturnType<typeof credentials>>) {
  const server = createServer(pair, (socket) => {
    const receive = ({ type }) => {
      if (type === 'report') return server.emit('report')
      peer.send({ type: 'welcome' })
      peer.send({ type: 'command', command: { groupId: 'bench', epoch: 1, role: 'Spare', seat: null } })
    }
    const peer = new Peer(socket, { read: readToOperator, receive })
  })
  await once(server.listen(0, '127.0.0.1').unref(), 'listening')
  const { port } = server.address() as AddressInfo
  return {
    flags: [
      `--operator=localhost:${port}`,
      `--operator-token=${token}`,
      `--operator-ca=${pair.cert}`,
      '--spare-in=bench',
    ],
    reported: once(server, 'report'),
  }
}
