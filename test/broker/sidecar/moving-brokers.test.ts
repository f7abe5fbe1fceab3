import { readFileSync, writeFileSync } from 'node:fs'
import { test } from 'vitest'
import { findCoordinator, metadata } from '../../../protocol/apis/index.ts'
import { freePort, startKafka } from '../../lab/kafka/index.ts'
import { numbered, portOf, scene } from './pod.ts'

test('a seat outlasts its coordinator, and a broker that returns at a new address is reached', {
  timeout: 600_000,
}, async (t) => {
  const kafka = await startKafka({ brokers: 2 })
  t.onTestFinished(() => kafka.stop())
  const [steady, moving] = kafka.brokers

  async function sceneOnMovingBroker() {
    const stage = await scene(t, kafka, 2)
    await stage.coordinator()
    const direct = await stage.wire(portOf(steady!.address))
    const { nodeId } = await direct.ask(findCoordinator, 2, { key: stage.name })
    return nodeId === moving!.id ? stage : sceneOnMovingBroker()
  }
  const { name, sidecar, consumer, send, wire, instanceIds, rebalances } = await sceneOnMovingBroker()
  const bootstrap = [moving!.address, steady!.address]
  const proxy = await sidecar('pod', ['--session-timeout-ms=600000'], bootstrap)
  const app = await consumer(proxy.client())

  await moving!.stop()
  await send(numbered('v', 4), proxy.client())
  await t.expect.poll(() => new Set(app.values).size).toBe(4)
  await app.member.disconnect()
  // kafkajs takes NOT_COORDINATOR for a rebalance and joins again, which from a leader causes one.
  const settled = rebalances()
  // This one starts while the broker is away, so to it the broker is a new one.
  const later = await sidecar('pod', [], bootstrap)
  t.expect((await consumer(later.client())).assigned()).toEqual(app.assigned())
  t.expect([await instanceIds(), rebalances()]).toEqual([['pod'], settled])

  const settings = readFileSync(moving!.configFile, 'utf8')
  writeFileSync(moving!.configFile, settings.replaceAll(moving!.address, `127.0.0.1:${await freePort()}`))
  await moving!.start()
  for (const [{ port, get }, addressesSeen] of [
    [proxy, 3],
    [later, 2],
  ] as const) {
    const client = await wire(port)
    const find = async () =>
      (await client.ask(metadata, 8, { topics: [] })).brokers.find(({ nodeId }) => nodeId === moving!.id)
    await t.expect.poll(find).toBeDefined()
    const returned = await wire((await find())!.port)
    t.expect((await returned.ask(metadata, 8, { topics: [{ name }] })).clusterId).toBe(kafka.clusterId)
    t.expect(await get('/metrics')).toContain(`seatkeeper_sidecar_brokers ${addressesSeen}\n`)
  }
})
