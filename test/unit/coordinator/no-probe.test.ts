// The real loop on a broker that has Redpanda's versions of the group APIs, and so no probe.
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { Objects } from '../../../demo/objects.ts'
import { LocalOperator } from '../../../demo/operator.ts'
import { specSchema } from '../../../seats/model/resource.ts'
import { ClassicMember, Wire } from '../../broker/kafka/stage.ts'
import { serverWith } from '../../conformance/faults.ts'

const TIMEOUT_MS = 6000
const soon = { timeout: 60_000 }

test('without the probe a planned restart is held by heartbeats, and a crash is not', async () => {
  const serve = await serverWith({
    file: 'server/handler.ts',
    right: '    maxVersion,\n',
    wrong: '    maxVersion: { 11: 6, 12: 4, 13: 4, 14: 4, 15: 5, 16: 4, 68: -1, 69: -1 }[api.key] ?? maxVersion,\n',
  })
  const server = await serve({
    topics: [{ name: 'g', partitions: 1 }],
    settings: { 'group.initial.rebalance.delay.ms': 0 },
  })
  const kafka = { bootstrapServers: [`127.0.0.1:${server.port}`] }
  const spec = specSchema.parse({ groupId: 'g', statefulSets: ['app'], instanceIdTemplate: '{pod}', kafka })
  const objects = new Objects('app', [{ name: 'g', namespace: 'n', uid: 'g', generation: 1, createdAt: 0, spec }])
  const operator = new LocalOperator(objects, kafka, 'lab')
  onTestFinished(() => server.close())
  onTestFinished(() => operator.stop())
  const seat = () => objects.resources[0]!.status?.seats[0]?.state
  const group = () => server.engine.describe('g') as any
  async function start(uid: string, rejoins = 0) {
    objects.createPod(0, { uid, instanceId: 'app-0', sessionTimeoutMs: TIMEOUT_MS })
    objects.setApp(0, 'running')
    const member = new ClassicMember(new Wire(kafka.bootstrapServers, 'g'), 'app-0', TIMEOUT_MS)
    onTestFinished(() => member.close())
    for (let count = 0; count < rejoins; count++) await member.join()
    await member.run()
    await expect.poll(seat, soon).toBe('Seated')
    return member
  }
  await operator.start()
  objects.scale(1)
  const first = await start('first-pod', 20)

  objects.markDeleted(0)
  await first.close()
  objects.setApp(0, 'terminated')
  await expect.poll(seat, soon).toBe('Held')
  await sleep(TIMEOUT_MS + 1000)
  const second = await start('other-pod')
  expect([second.generation, first.generation]).toEqual([21, 21])
  expect(objects.resources[0]!.status).toMatchObject({ rebalancesExact: false, diagnoses: [] })

  await second.close()
  objects.setApp(0, 'terminated')
  await expect.poll(() => group().members, { timeout: 3 * TIMEOUT_MS }).toEqual([])
})
