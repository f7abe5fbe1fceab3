// Inputs within the stated size that would unfold to far more than they weigh.
import { once } from 'node:events'
import { connect } from 'node:net'
import { execa } from 'execa'
import { expect, onTestFinished, test } from 'vitest'
import { limits } from '../../../coordinator/server/limits.ts'
import * as apis from '../../../protocol/apis/index.ts'
import { frame } from '../../../protocol/frames.ts'
import { encodeRequest } from '../../../protocol/messages.ts'
import { Writer } from '../../../protocol/writer.ts'
import { cli } from '../../support/cli.ts'
import { WireClient } from '../sidecar/wire-client.ts'

const run = (args: string[], input?: string) =>
  execa('node', ['--max-old-space-size=512', cli, ...args], { input, reject: false })

test.for([
  ['a long array', `[${'0,'.repeat(3_000_000)}0]`, 'more than 400000 keys'],
  ['empty documents', '---\n'.repeat(2_000_000), 'more than 400000 keys'],
  ['the most mistakes that are read', `[${','.repeat(399_000)}]`, 'not valid YAML'],
])('simulate refuses %s', async ([, input, cause]) => {
  expect(await run(['simulate', '-f', '-'], input)).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining(cause!),
  })
})

test('the coordinator hangs up on millions of entries, and answers once for a group that is named many times', async () => {
  const coordinator = run(['coordinator', '--port=0'])
  onTestFinished(() => void coordinator.kill())
  const { port } = JSON.parse(String((await once(coordinator.stdout, 'data'))[0]))
  const ids = new Writer()
  ids.int(4, 4_000_000)
  const header = encodeRequest(apis.describeGroups, { apiVersion: 0, correlationId: 1, clientId: '' }, {}).subarray(
    4,
    -4,
  )
  const socket = connect(port, '127.0.0.1').resume()
  socket.write(frame(header, ids.finish(), Buffer.alloc(8_000_000)))
  await once(socket, 'close')
  expect(socket.bytesRead).toBe(0)

  const client = await WireClient.connect(port)
  onTestFinished(() => void client.close())
  const groups = Array.from({ length: limits.entries }, (_, index) => `${index % 2}`)
  expect((await client.ask(apis.describeGroups, 0, { groups })).groups).toHaveLength(2)
})
