import fc from 'fast-check'
import { describe, expect, test, vi } from 'vitest'
import { SEARCH_LIMITS } from '../../../kafka/generation.ts'
import { guesses } from '../../../kafka/guesses.ts'
import { ErrorCode } from '../../../protocol/error-codes.ts'
import { clusterAt, scriptedBroker } from './scripted-broker.ts'

vi.setConfig({ testTimeout: 60_000 })
const member = { memberId: 'a-1', instanceId: 'a' }
const at =
  (generation: number, hit: number = ErrorCode.INCONSISTENT_GROUP_PROTOCOL) =>
  ({ generationId }) => ({ errorCode: generationId === generation ? hit : ErrorCode.ILLEGAL_GENERATION })

function cost(starts: number[], generationAfter: (tries: number) => number) {
  let tries = 0
  for (const window of guesses(starts, SEARCH_LIMITS.guesses)) {
    for (const guess of window) if (guess === generationAfter(tries++)) return tries
  }
  return -tries
}

describe('the order of guesses', () => {
  test('reaches any generation at a small multiple of the cost of knowing where to start', () => {
    const generation = fc.nat(100_000)
    const property = fc.property(fc.array(generation, { maxLength: 3 }), generation, (starts, actual) => {
      const distance = actual - Math.max(0, ...starts.filter((start) => start <= actual))
      const tries = cost(starts, () => actual)
      expect(tries).toBeGreaterThan(0)
      expect(tries).toBeLessThanOrEqual((starts.length + 1) * Math.min(2 * distance + 1, distance + 512))
    })
    fc.assert(property, { seed: 1, numRuns: 30 })
  })

  test('catches a generation that keeps rising', () => {
    expect(cost([], (tries) => 1000 + Math.floor(tries / 10))).toSatisfy((tries) => tries > 1000 && tries < 1200)
  })

  test('finds 300,000 from nothing and 76 million from a hint, and otherwise ends', () => {
    expect(cost([], () => 300_000)).toBe(300_001)
    expect(cost([76_131_636], () => 76_131_637)).toBe(3)
    expect(-cost([], () => 76_131_637) - SEARCH_LIMITS.guesses).toSatisfy((over) => over >= 0 && over < 512)
  })
})

describe.for([
  ['SyncGroup', 'syncGroup', {}, at(76_131_637)],
  ['Heartbeat', 'heartbeat', { syncGroup: 4 }, at(76_131_637, ErrorCode.NONE)],
] as const)('a search by %s for a generation that is out of reach', ([, api, versions, answer]) => {
  async function givenUp(limits: object) {
    const broker = await scriptedBroker({ [api]: answer }, versions)
    const cluster = clusterAt([broker.address], { limits: { ...SEARCH_LIMITS, ...limits } })
    async function ask(...starts: number[]) {
      const found = await cluster.generation('g', member, ...starts)
      if (api === 'syncGroup') return found
      const beat = await cluster.heartbeat('g', member, undefined)
      return beat === 'done' ? 76_131_637 : found
    }
    await expect.poll(ask, { timeout: 40_000 }).toBe('exhausted')
    return { ask, sent: () => broker.sent(api).length }
  }

  test('gives up after its guesses, is not repeated, and ends at once when a hint comes', async () => {
    const { ask, sent } = await givenUp({ guesses: 2000 })
    const spent = sent()
    expect(spent).toBeLessThan(2600)
    expect([await ask(), sent()]).toEqual(['exhausted', spent])
    await expect.poll(() => ask(5_000_000), { timeout: 20_000 }).toBe('exhausted')
    expect(await ask(76_131_630)).toBe(76_131_637)
    expect(sent() - spent).toBeLessThan(500)
  })

  test('gives up when its time is over', async () => {
    expect((await givenUp({ ms: 50 })).sent()).toBeLessThan(SEARCH_LIMITS.guesses / 10)
  })
})

test('a heartbeat that a loading coordinator accepts unchecked holds nothing', async () => {
  const broker = await scriptedBroker({}, { syncGroup: 4 })
  expect(await clusterAt([broker.address]).heartbeat('g', member, undefined)).toBe('searching')
})

describe('the probe', () => {
  test('costs one request while the generation stays', async () => {
    const broker = await scriptedBroker({ syncGroup: at(9) })
    const cluster = clusterAt([broker.address])
    expect(await cluster.generation('g', member, 9)).toBe(9)
    const traffic = () => broker.sent('syncGroup').length + broker.sent('describeGroups').length
    const before = traffic()
    expect(await cluster.generation('g', member, 9)).toBe(9)
    expect(traffic()).toBe(before + 1)
  })

  test('leaves a long search to the background, where a later call picks it up', async () => {
    let resume = () => {}
    const stalled = new Promise<void>((resolve) => {
      resume = resolve
    })
    const syncGroup = async (request) => {
      if (request.generationId === 200) await stalled
      return at(2000)(request)
    }
    const broker = await scriptedBroker({ syncGroup })
    const cluster = clusterAt([broker.address])
    const asked = (generation: number) => broker.sent('syncGroup').filter((each) => each.generationId === generation)
    expect(await cluster.generation('g', member, 0)).toBe('unknown')
    resume()
    await vi.waitFor(() => expect(asked(2000)).toHaveLength(1), 40_000)
    await expect.poll(() => cluster.generation('g', member, 0), { timeout: 15_000 }).toBe(2000)
    expect(asked(0)).toHaveLength(1)
  })

  test.for([
    ['ignores the protocol type', at(1, ErrorCode.NONE)],
    ['checks the protocol type first', () => ({ errorCode: ErrorCode.INCONSISTENT_GROUP_PROTOCOL })],
  ] as const)('is never sent again to a broker that %s', async ([, syncGroup]) => {
    const broker = await scriptedBroker({ syncGroup })
    const cluster = clusterAt([broker.address])
    expect(await cluster.generation('g', member, 1)).toBe('unsupported')
    const sent = broker.sent('syncGroup').length
    expect(await cluster.generation('other', member, 1)).toBe('unsupported')
    expect(broker.sent('syncGroup')).toHaveLength(sent)
  })

  test('is not sent in a version that has no protocol type', async () => {
    const broker = await scriptedBroker({}, { syncGroup: 4 })
    expect(await clusterAt([broker.address]).generation('g', member, 1)).toBe('unsupported')
    expect(broker.sent('syncGroup')).toEqual([])
  })
})
