import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { delimiter, join } from 'node:path'
import { execa } from 'execa'
import { expect, onTestFinished, test } from 'vitest'
import { parse } from 'yaml'
import { loadKubeconfig } from '../../../kubernetes/kubeconfig.ts'
import { connect } from '../../../status/cluster.ts'
import { freePort } from '../../lab/kafka/ports.ts'
import { cli } from '../../support/cli.ts'
import { scratch } from '../../support/scratch.ts'
import { conditions, snapshot } from '../../support/snapshots.ts'

function kubeconfig(server, context = 'east', cluster = {}, user: object = { token: 'token' }) {
  const file = join(scratch(), 'config')
  const config = {
    'current-context': context,
    clusters: [{ name: context, cluster: { server, 'insecure-skip-tls-verify': true, ...cluster } }],
    users: [{ name: 'me', user }],
    contexts: [{ name: context, context: { cluster: context, user: 'me', namespace: 'shop' } }],
  }
  writeFileSync(file, JSON.stringify(config))
  return file
}

/** Stands in for the API server, for a user who may not list pods or Leases. Returns a kubeconfig. */
async function apiServer(
  answer: (url: string, headers) => [code: number, body: unknown, headers?: object],
  user?: object,
) {
  const server = createServer(({ url = '', headers }, response) => {
    const [code, body, more] = /\/(pods|leases)/.test(url) ? [403, { message: 'forbidden' }] : answer(url, headers)
    response.writeHead(code, { 'content-type': 'application/json', ...more }).end(JSON.stringify(body))
  }).listen(0, '127.0.0.1')
  onTestFinished(() => void server.close())
  await once(server, 'listening')
  return kubeconfig(`http://127.0.0.1:${(server.address() as any).port}`, 'east', {}, user)
}

const run = (file, ...args) => execa('node', [cli, ...args], { env: { KUBECONFIG: file }, reject: false })

test('several kubeconfigs merge, the first wins, and --context chooses', () => {
  const files = [kubeconfig('https://first'), kubeconfig('https://second'), kubeconfig('https://third', 'west')]
  const env = { KUBECONFIG: [join(scratch(), 'absent'), ...files].join(delimiter) }
  const serverFor = (options) => loadKubeconfig(options, env).getCurrentCluster()?.server
  expect(serverFor({})).toBe('https://first')
  expect(serverFor({ context: 'west' })).toBe('https://third')
  expect(serverFor({ kubeconfig: files[1] })).toBe('https://second')
  expect(() => serverFor({ context: 'north' })).toThrow(/"north". Choose one with --context \(east, west\)/)
})

test('a missing kubeconfig is named, and a broken one is not quoted', () => {
  const file = join(scratch(), 'config')
  expect(() => loadKubeconfig({}, { KUBECONFIG: file })).toThrow(`there is no kubeconfig at ${file}`)
  writeFileSync(file, 'users:\n  token: [s3cret\n')
  expect(() => loadKubeconfig({}, { KUBECONFIG: file })).toThrow(/^cannot read the kubeconfig (?!.*s3cret)/s)
})

test.each([
  [404, '404 page not found', 'Install Seatkeeper'],
  [
    404,
    { message: 'consumergroups.seatkeeper.dev "payments" not found' },
    'no ConsumerGroup "payments" in the namespace shop',
  ],
  [401, { message: 'Unauthorized' }, 'Log in again'],
  [403, { message: 'User "me" cannot get resource' }, 'User "me" cannot get resource'],
])('HTTP %i with %j is explained', async (code, body, explanation) => {
  await expect(connect({ kubeconfig: await apiServer(() => [code, body]) }).get('payments')).rejects.toThrow(
    explanation,
  )
})

test("the kubeconfig's proxy is used, and a server that cannot be reached is named", async () => {
  const tunnels: unknown[] = []
  const proxy = createServer().listen(0, '127.0.0.1')
  proxy.on('connect', ({ url }, socket) => tunnels.push(url) && socket.end('HTTP/1.1 502 Bad Gateway\r\n\r\n'))
  onTestFinished(() => void proxy.close())
  await once(proxy, 'listening')
  const server = `127.0.0.1:${await freePort()}`
  const list = (cluster) => connect({ kubeconfig: kubeconfig(`https://${server}`, 'east', cluster) }).list(false)
  await expect(list({})).rejects.toThrow(`cannot reach the API server at https://${server}: connect ECONNREFUSED`)
  await expect(list({ 'proxy-url': `http://127.0.0.1:${(proxy.address() as any).port}` })).rejects.toThrow()
  expect(tunnels).toEqual([server])
})

test("the namespace is the context's, then -n's, and -A lists them all", async () => {
  const urls: string[] = []
  const file = await apiServer((url) => [
    urls.push(url.replace(/^.*v1alpha1|\?.*/g, '')) && 200,
    { metadata: {}, items: [] },
  ])
  await connect({ kubeconfig: file }).list(false)
  await connect({ kubeconfig: file, namespace: 'bank' }).list(false)
  expect(await run(file, 'status', '-A')).toMatchObject({
    exitCode: 0,
    stdout: '',
    stderr: 'No ConsumerGroups in any namespace.',
  })
  expect(urls).toEqual(['/namespaces/shop/consumergroups', '/namespaces/bank/consumergroups', '/consumergroups'])
})

test.each([
  ['json', JSON.parse],
  ['yaml', parse],
])('-o %s reads back as the resource, and keeps the exit code', async (format, read) => {
  const { object } = snapshot({
    conditions: conditions('Stalled', 'NoMember', `"a"\n\u009b\u202e ${'long '.repeat(40)}`),
  })
  const { stdout, exitCode } = await run(await apiServer(() => [200, object]), 'status', 'payments', '-o', format)
  expect(read(stdout)).toEqual(object)
  expect(stdout).toMatch(/^[ -~\n]+$/)
  expect(exitCode).toBe(2)
})

test('--watch outlives an outage, prints the change, and puts no colour in a pipe', async () => {
  const answers: [number, unknown][] = [
    [200, snapshot().object],
    [503, { message: 'restarting' }],
  ]
  const file = await apiServer(() => answers.shift() ?? [200, snapshot({ seated: '2/3' }).object])
  const watching = run(file, 'status', 'payments', '--watch')
  for await (const line of watching) if (line.includes('2/3')) watching.kill()
  const { stdout, stderr } = await watching
  expect(stdout.match(/\d\/3/g)).toEqual(['3/3', '2/3'])
  expect(stdout).not.toContain('\u001b')
  expect(stderr).toBe('seatkeeper: restarting; trying again')
})

test('verify without a terminal needs --yes', async () => {
  const { exitCode, stderr } = await run(await apiServer(() => [200, snapshot().object]), 'verify', 'payments')
  expect({ exitCode, stderr }).toEqual({ exitCode: 1, stderr: expect.stringContaining('Pass --yes') })
})

test.for([
  ['https://api.example.com', '', true],
  ['https://api.example.com', 'other.com, example.com', false],
  ['https://api.example.com:6443', 'api.example.com:6443', false],
  ['https://api.example.com', '.example.com', false],
  ['https://api.notexample.com', 'example.com', true],
  ['https://10.1.2.3:6443', '10.0.0.0/8', false],
  ['https://11.1.2.3:6443', '10.0.0.0/8,fd00::/8', true],
  ['https://127.0.0.1:6443', '', false],
  ['https://api.example.com', '*', false],
] as const)('for %s with NO_PROXY=%s, HTTPS_PROXY is used: %s', ([server, NO_PROXY, used]) => {
  const env = { HTTPS_PROXY: 'proxy.example:3128', NO_PROXY, KUBECONFIG: kubeconfig(server) }
  expect(loadKubeconfig({}, env).getCurrentCluster()?.proxyUrl).toBe(used ? 'http://proxy.example:3128' : undefined)
})

const plugin = (script: string) => ({
  exec: { apiVersion: 'client.authentication.k8s.io/v1', command: 'node', args: ['-e', script] },
})

test('a login plugin is run once, and what it says to the user is shown', async () => {
  const tokens: string[] = []
  const user = plugin(`console.error('Visit the login page.')
    console.log(JSON.stringify({ status: { token: JSON.parse(process.env.KUBERNETES_EXEC_INFO).kind } }))`)
  const file = await apiServer((_, { authorization }) => [tokens.push(authorization) && 200, snapshot().object], user)
  expect(await run(file, 'status', 'payments')).toMatchObject({ exitCode: 0, stderr: 'Visit the login page.' })
  expect(tokens).toEqual(['Bearer ExecCredential'])
})

test.for([
  [
    plugin('console.log("s3cret"); process.exit(3)'),
    /^seatkeeper: .*node gave no credential \(exit code 3\)\. Log in again\.$/,
  ],
  [
    { exec: { command: 'absent-plugin', installHint: 'Get it from your cloud.' } },
    /absent-plugin cannot be run.*Get it from/,
  ],
] as const)('a login plugin that fails is named: %#', async ([user, message]) => {
  const file = await apiServer(() => [200, snapshot().object], user)
  expect(await run(file, 'status', 'payments')).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(message) })
})

test('a throttled request is repeated no sooner than the server asks, unless that is past its deadline', async () => {
  const times: number[] = []
  const throttling = (seconds: number) =>
    apiServer(() =>
      times.push(performance.now()) === 2 ? [200, snapshot().object] : [429, {}, { 'retry-after': seconds }],
    )
  await connect({ kubeconfig: await throttling(1) }).get('payments')
  expect(times[1]! - times[0]!).toBeGreaterThanOrEqual(1000)
  await expect(connect({ kubeconfig: await throttling(60) }).get('payments')).rejects.toThrow('429')
  expect(times).toHaveLength(3)
})
