import { expect, test } from 'vitest'
import { findCoordinator } from '../../../protocol/apis/index.ts'
import { isKafkaSince, loggedGeneration, startKafka } from '../../lab/kafka/index.ts'
import { stage } from './stage.ts'

test('calls follow the coordinator when its broker stops, and reach that broker again after its restart', async (context) => {
  const kafka = await startKafka({ brokers: 2 })
  context.onTestFinished(() => kafka.stop())
  const leaving = kafka.brokers[1]!

  const { brokers } = (await stage(context, kafka)).wire()
  async function coordinatorOf(key: string) {
    const answer = await brokers.any((broker) => broker.send(findCoordinator, { key, coordinatorKeys: [key] }))
    return (answer.coordinators[0] ?? answer).nodeId
  }
  let attempt = 0
  await expect.poll(() => coordinatorOf(`group-${++attempt}`)).toBe(leaving.id)
  const { groupId, classic, open } = await stage(context, kafka, `group-${attempt}`)

  const member = await classic('a').join()
  // Its only bootstrap server is the broker that goes away.
  const cluster = open({ bootstrapServers: [leaving.address] })
  await cluster.clusterId()
  expect(await cluster.heartbeat(groupId, member.ids, 1)).toBe('done')

  await leaving.stop()
  expect((await cluster.describe(groupId)).members).toMatchObject([member.ids])
  expect(await cluster.heartbeat(groupId, member.ids, 1)).toBe('done')
  await expect.poll(() => cluster.generation(groupId, member.ids, 0)).toBe(isKafkaSince('2.5') ? 1 : 'unsupported')
  expect(kafka.rebalances(groupId)).toBe(1)

  const waiting = open({ bootstrapServers: [leaving.address] }, { requestMs: 60_000, callMs: 240_000 })
  const [outcomes] = await Promise.all([waiting.remove(groupId, [member.ids], 'test'), leaving.start()])
  expect(outcomes).toEqual(['done'])
  expect((await waiting.describe(groupId)).members).toEqual([])
  expect(loggedGeneration(kafka.logFile, groupId)).toBe(1)
})
