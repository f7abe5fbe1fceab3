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
import { type App, holder, manifestsOf } from '../adoption/manifests.ts'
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

const numbered = (count: number, entry: (index: number) => [string, string]) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => entry(index)))
const envFrom = Array.from({ length: 5000 }, (_, index) => ({ prefix: `P${index}_`, configMapRef: { name: 'c' } }))
const large = holder(
  'ConfigMap',
  'c',
  numbered(5000, (index) => [`K${index}`, 'v']),
)

test.for<[string, App, string]>([
  ['variables that double', { env: numbered(5000, (n) => [`V${n}`, n ? `$(V${n - 1})$(V${n - 1})` : 'x']) }, '--group'],
  ['thousands of brokers', { env: numbered(5000, (n) => [`K${n}_BROKERS`, `k${n}`]) }, 'after the first 500'],
  ['references that never close', { env: { KAFKA_BROKERS: '$'.concat('{a:').repeat(250_000) } }, 'not known here'],
  ['blocks that never close', { files: { 'app.conf': 'a {\n'.repeat(60_000) } }, '--group'],
  ['a ConfigMap that is used thousands of times', { container: { envFrom }, beside: [large] }, 'used so often'],
])('init answers %s', async ([, app, answer]) => {
  expect((await run(['init', '-f', '-'], manifestsOf(app))).stderr).toContain(answer)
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
