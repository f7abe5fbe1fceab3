import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest'
import { connect } from '../../../kafka/cluster.ts'
import { KafkaFailure } from '../../../kafka/cluster-api.ts'
import { ApiError } from '../../../kubernetes/api.ts'
import { Link } from '../../../operator/kafka-link.ts'
import { Connections } from '../../../operator/kubernetes/secrets.ts'
import { Workloads } from '../../../operator/kubernetes/workloads.ts'
import { ReadCache } from '../../../operator/read-cache.ts'
import { never, scriptedBroker } from '../kafka/scripted-broker.ts'

afterEach(() => vi.restoreAllMocks())

function skip(ms: number) {
  const now = performance.now() + ms
  vi.spyOn(performance, 'now').mockReturnValue(now)
}

describe('a read', () => {
  test('is shared while it is under way, reused while it is young, and made again when it is old', async () => {
    const [cache, load] = [new ReadCache(), vi.fn().mockResolvedValueOnce('a').mockResolvedValue('b')]
    const get = () => cache.get('key', 1000, load)
    skip(0)
    expect(await Promise.all([get(), get()])).toEqual(['a', 'a'])
    skip(999)
    expect(await get()).toBe('a')
    skip(2)
    expect([await get(), load.mock.calls.length]).toEqual(['b', 2])
  })

  test('that began too long ago does not answer a later question', async () => {
    const cache = new ReadCache()
    let answer
    const slow = cache.get('key', 250, () => new Promise((resolve) => (answer = resolve)))
    skip(300)
    const later = cache.get('key', 250, async () => 'new')
    answer('old')
    expect([await slow, await later]).toEqual(['old', 'new'])
  })

  test('that hangs gives way to the last answer', async () => {
    const cache = new ReadCache({ fallbackMs: 60_000 })
    await cache.get('key', 1000, async () => 'last')
    skip(2000)
    expect(await cache.get('key', 1000, never)).toBe('last')
  })
})

test("a failed request for the broker's bounds leaves the group observed and its timeout alone, and is made again", async () => {
  const link = new Link(connect({ bootstrapServers: [(await scriptedBroker()).address] }))
  onTestFinished(() => link.cluster.close())
  const bounds = { minMs: 6000, maxMs: 60_000 }
  vi.spyOn(link.cluster, 'timeoutBounds')
    .mockRejectedValueOnce(new KafkaFailure('BrokerUnreachable', 'No answer.'))
    .mockResolvedValue(bounds)
  const resource: any = { spec: { groupId: 'g', protocol: 'Classic' }, status: { seats: [], sessionTimeoutMs: 20_000 } }
  expect(await link.observe(resource)).toMatchObject({
    kafka: { state: 'Stable', bounds: { minMs: 20_000, maxMs: 20_000 } },
    problem: { reason: 'BrokerUnreachable' },
  })
  expect(await link.observe(resource)).toMatchObject({ kafka: { bounds }, problem: undefined })
})

describe('a Secret', () => {
  async function readOnce() {
    const get = vi.fn().mockResolvedValue({ data: { 'bootstrap-servers': btoa('kafka:9092') } })
    const connections = new Connections({ get } as any)
    const read = () => connections.of({ namespace: 'shop', spec: { kafka: { secretName: 'kafka' } } } as any)
    expect(await read()).toMatchObject({ bootstrapServers: ['kafka:9092'] })
    return { get, read }
  }

  test('outlasts a short outage of the API server, and not a long one', async () => {
    const { get, read } = await readOnce()
    get.mockRejectedValue(new ApiError(503, 'unavailable'))
    skip(60_000)
    expect(await read()).toMatchObject({ bootstrapServers: ['kafka:9092'] })
    skip(240_001)
    await expect(read()).rejects.toThrow('unavailable')
  })

  test('is forgotten once the right to read it is taken away', async () => {
    const { get, read } = await readOnce()
    get.mockRejectedValue(new ApiError(403, 'forbidden'))
    skip(30_001)
    expect(await read()).toMatchObject({ reason: 'SecretInvalid' })
    get.mockRejectedValue(new ApiError(503, 'unavailable'))
    await expect(read()).rejects.toThrow('unavailable')
  })
})

test('a node that can no longer be read no longer counts as lost', async () => {
  const get = vi.fn().mockResolvedValue({ status: { conditions: [{ type: 'Ready', status: 'Unknown' }] } })
  const workload: any = { statefulSets: [], pods: [{ name: 'app-0', node: 'worker', ready: false }] }
  const workloads = new Workloads({ get } as any, {} as any, {} as any, { reportsOf: () => new Map() })
  const lost = async () => (await workloads.confirm('shop', workload, [])).unreachableNodes
  expect(await lost()).toEqual(['worker'])
  get.mockRejectedValue(new ApiError(503, 'unavailable'))
  skip(2001)
  expect(await lost()).toEqual([])
})
