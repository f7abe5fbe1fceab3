import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { execa } from 'execa'
import { expect, onTestFinished, test } from 'vitest'
import { sidecarPorts } from '../../../seats/admission/injection.ts'
import { sidecarHooks } from '../../../seats/admission/sidecar-container.ts'
import { freePort } from '../../lab/kafka/ports.ts'

test('the postStart hook goes on trying until the sidecar listens, and then succeeds', async () => {
  const port = await freePort()
  const [, flag, script] = sidecarHooks.postStart.exec.command
  const hook = execa(process.execPath, [flag!, script!.replace(`${sidecarPorts.http}`, `${port}`)], {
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

test('the postStart hook runs the Node that the image starts', () => {
  const [node] = JSON.parse(/^ENTRYPOINT (.+)$/m.exec(readFileSync('Dockerfile', 'utf8'))![1]!)
  expect(sidecarHooks.postStart.exec.command[0]).toBe(node)
})
