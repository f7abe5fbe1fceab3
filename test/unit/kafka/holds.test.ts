import { describe, expect, test, vi } from 'vitest'
import { ErrorCode } from '../../../protocol/error-codes.ts'
import { clusterAt, listen, never, scriptedBroker } from './scripted-broker.ts'

// A request's deadline is longer than a test's, so a call that waits for a silent broker fails the test.
vi.setConfig({ testTimeout: 15_000 })
const member = { memberId: 'a-1', instanceId: 'a' }

describe('a heartbeat to a live coordinator does not wait for', () => {
  test('bootstrap servers that are silent or hang up', async () => {
    const servers = [await listen(() => {}), await listen((socket) => socket.destroy()), await scriptedBroker()]
    const cluster = clusterAt(servers.map(({ address }) => address))
    expect(await cluster.heartbeat('g', member, 1)).toBe('done')
  })

  test("the only bootstrap server, once another group's coordinator is known", async () => {
    const coordinator = await scriptedBroker()
    const bootstrap = await scriptedBroker({ findCoordinator: () => ({ coordinators: [coordinator] }) })
    const cluster = clusterAt([bootstrap.address])
    await cluster.describe('other')
    bootstrap.script.findCoordinator = never
    expect(await cluster.heartbeat('g', member, 1)).toBe('done')
  })

  test.for(['REQUEST_TIMED_OUT', 'UNKNOWN_SERVER_ERROR'])("the lookup after another call's %s", async (error) => {
    const broker = await scriptedBroker({ leaveGroup: () => ({ errorCode: ErrorCode[error] }) })
    const cluster = clusterAt([broker.address])
    await cluster.heartbeat('g', member, 1)
    broker.script.findCoordinator = never
    cluster.remove('g', [member], 'test').catch(() => {})
    await vi.waitFor(() => expect(broker.sent('findCoordinator')).toHaveLength(2), 10_000)
    expect(await cluster.heartbeat('g', member, 1)).toBe('done')
  })

  test('a new connection, while slow calls use all the others', async () => {
    const broker = await scriptedBroker({ leaveGroup: never })
    const cluster = clusterAt([broker.address])
    await cluster.heartbeat('g', member, 1)
    cluster.remove('g', [member], 'test').catch(() => {})
    await vi.waitFor(() => expect(broker.sent('leaveGroup')).toHaveLength(1), 10_000)
    broker.script.apiVersions = never
    expect(await cluster.heartbeat('g', member, 1)).toBe('done')
  })
})

test('bursts of heartbeats between other calls take a bounded number of connections', async () => {
  const broker = await scriptedBroker()
  const cluster = clusterAt([broker.address])
  for (let round = 0; round < 10; round++) {
    await cluster.describe('g')
    await Promise.all(Array.from({ length: 20 }, () => cluster.heartbeat('g', member, 1)))
  }
  expect(broker.sent('apiVersions')).toHaveLength(4)
})

test("the broker's bounds are read although most brokers are silent", async () => {
  const silent = await Promise.all([listen(() => {}), listen(() => {})])
  const broker = await scriptedBroker({
    metadata: () => ({ brokers: [...silent, broker] }),
    describeConfigs: ({ resources: [{ configurationKeys }] }) => ({
      results: [{ configs: configurationKeys.map((name) => ({ name, value: '7000' })) }],
    }),
  })
  const answers = Array.from({ length: 10 }, () => clusterAt([broker.address]).timeoutBounds('Classic'))
  expect(await Promise.all(answers)).toEqual(Array(10).fill({ minMs: 7000, maxMs: 7000 }))
})
