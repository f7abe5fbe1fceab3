import { once } from 'node:events'
import { type AddressInfo, connect, createServer } from 'node:net'
import { serve } from '../../../coordinator/server/server.ts'
import { assignment, subscription } from '../../../protocol/consumer-protocol.ts'
import { FrameSplitter } from '../../../protocol/frames.ts'

const TOPIC = 'orders'
const AT_START = { topic: TOPIC, offset: 0n, leaderEpoch: -1, metadata: '' }
const HOUR_MS = 3_600_000

/** The bundled coordinator, with members that exist only inside it, behind a relay that counts requests. */
export async function startBroker(host: string, partitions: number) {
  const requests: Record<number, number> = {}
  const removals = new Map<string, () => void>()
  const relay = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port: server.port, host: server.host, noDelay: true })
    const splitter = new FrameSplitter(2 ** 24)
    client.on('data', (chunk) => {
      for (const key of splitter.push(chunk).map((frame) => frame.readInt16BE()))
        requests[key] = (requests[key] ?? 0) + 1
    })
    for (const socket of [client, upstream]) socket.on('error', () => client.destroy())
    client.pipe(upstream).pipe(client)
  }).listen(0, host)
  await once(relay, 'listening')
  const { port } = relay.address() as AddressInfo
  const server = await serve({
    advertise: { host, port },
    topics: [{ name: TOPIC, partitions }],
    settings: { 'group.max.session.timeout.ms': HOUR_MS, 'group.initial.rebalance.delay.ms': 100 },
    onTransition: ({ event, instanceId = '' }) => event === 'member-removed' && removals.get(instanceId)?.(),
  })
  const { engine } = server
  const ticking = setInterval(() => engine.tick(), 50)
  const protocols = [{ name: 'range', metadata: subscription.encode(0, { topics: [TOPIC] } as any) }]
  const terms = { protocolType: 'consumer', protocols, sessionTimeoutMs: HOUR_MS, rebalanceTimeoutMs: HOUR_MS }
  const memberIds = new Map<string, string>()

  return {
    address: `${host}:${port}`,
    requests,
    removalOf: (instanceId: string) => new Promise<void>((resolve) => removals.set(instanceId, resolve)),

    /** Takes these members through one rebalance, and returns their member ids. */
    async seat(groupId: string, instanceIds: string[]) {
      const join = (instanceId) =>
        new Promise<any>((reply) =>
          engine.join({ ...terms, groupId, instanceId, memberId: memberIds.get(instanceId) ?? '' }, reply),
        )
      const answers = await Promise.all(instanceIds.map(join))
      const shareOf = (index) =>
        Array.from({ length: partitions }, (_, each) => each).filter((each) => each % answers.length === index)
      const assignments = answers.map(({ memberId }, index) => ({
        memberId,
        assignment: assignment.encode(0, { assignedPartitions: [{ topic: TOPIC, partitions: shareOf(index) }] }),
      }))
      for (const [index, { memberId, generation }] of answers.entries()) {
        memberIds.set(instanceIds[index]!, memberId)
        engine.sync({ groupId, memberId, generation, assignments }, () => {})
        const offsets = shareOf(index).map((partition) => ({ ...AT_START, partition }))
        engine.commit({ groupId, memberId, instanceId: instanceIds[index], generation, offsets })
      }
      return answers.map(({ memberId }) => memberId)
    },

    async close() {
      clearInterval(ticking)
      relay.close()
      await server.close()
    },
  }
}

export type Broker = Awaited<ReturnType<typeof startBroker>>
