import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer as createHttpServer } from 'node:http'
import { createServer } from 'node:net'
import { execa } from 'execa'
import { expect, onTestFinished, test } from 'vitest'
import { sidecarHooks } from '../../../seats/admission/sidecar-hooks.ts'
import { freePort } from '../../lab/kafka/ports.ts'

test('the postStart hook goes on trying until the sidecar listens, and then succeeds', async () => {
  const port = await freePort()
  const hook = execa(process.execPath, sidecarHooks(port).postStart.exec.command.slice(1), {
    env: { NODE_DEBUG: 'net' },
  })
  onTestFinished(() => void hook.kill())
  let attempts = 0
  for await (const line of hook.iterable({ from: 'stderr' })) {
    if (!line.includes('createConnection') || ++attempts !== 3) continue
    const server = createServer((socket) => socket.destroy()).listen(port, '127.0.0.1')
    onTestFinished(() => void server.close())
    await once(server, 'listening')
  }
  expect((await hook).exitCode).toBe(0)
  expect(attempts).toBeGreaterThanOrEqual(3)
})

test.each([
  [200, 0],
  [403, 1],
])('the preStop hook calls /terminating over loopback, and on a %i exits with %i', async (status, exitCode) => {
  const port = await freePort()
  const calls: unknown[] = []
  const server = createHttpServer(({ url, socket }, response) => {
    calls.push([url, socket.remoteAddress, socket.localAddress])
    response.writeHead(status).end()
  }).listen(port, '127.0.0.1')
  onTestFinished(() => void server.close())
  await once(server, 'listening')
  const hook = await execa(process.execPath, sidecarHooks(port).preStop.exec.command.slice(1), { reject: false })
  expect([calls, hook.exitCode]).toEqual([[['/terminating', '127.0.0.1', '127.0.0.1']], exitCode])
})

test('the hooks run the Node that the image starts', () => {
  const [node] = JSON.parse(/^ENTRYPOINT (.+)$/m.exec(readFileSync('Dockerfile', 'utf8'))![1]!)
  expect(Object.values(sidecarHooks(1)).map(({ exec }) => exec.command[0])).toEqual([node, node])
})
