import { pino } from 'pino'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { ApiError } from '../../../kubernetes/api.ts'
import { Election } from '../../../operator/kubernetes/election.ts'

// Fake timers do not reach this module by themselves.
vi.mock('node:timers/promises', () => ({ setTimeout: (ms) => new Promise((resolve) => setTimeout(resolve, ms)) }))
beforeEach(() => vi.useFakeTimers())
afterEach(() => vi.useRealTimers())

/** Two replicas around one Lease with compare-and-set writes. */
function replicas() {
  let lease
  return ['a', 'b'].map((identity) => {
    const replica = { cutOff: false, term: undefined as any, stopping: new AbortController() }
    const reach = () => (replica.cutOff ? Promise.reject(new Error('unreachable')) : Promise.resolve())
    const write = async (_path, { metadata, spec }) => {
      await reach()
      if (metadata.resourceVersion !== lease?.metadata.resourceVersion) throw new ApiError(409, 'conflict')
      expect(spec.renewTime).toMatch(/\.\d{6}Z$/)
      lease = { metadata: { resourceVersion: `${Number(metadata.resourceVersion ?? 0) + 1}` }, spec }
    }
    const api: any = { get: () => reach().then(() => lease), create: write, replace: write }
    const lead = (term) => Object.assign(replica, { term })
    void new Election(api, { namespace: 'n', name: 'l', identity, lead }, pino({ enabled: false })).run(
      replica.stopping.signal,
    )
    return replica
  })
}

async function leaders(all, seconds) {
  let history = ''
  for (let second = 0; second < seconds; second++) {
    await vi.advanceTimersByTimeAsync(1000)
    history += all.map(({ term }, index) => (term?.holds() ? 'ab'[index] : '')).join('') || '-'
  }
  return history
}

test('a leader that is cut off stops acting before the other starts, and stays stopped', async () => {
  const all = replicas()
  expect(await leaders(all, 60)).toBe('a'.repeat(60))
  all[0].cutOff = true
  expect(await leaders(all, 20)).toMatch(/^a{1,10}-{4,}b+$/)
  expect(all[0].term.signal.aborted).toBe(true)
  all[0].cutOff = false
  expect(await leaders(all, 30)).toBe('b'.repeat(30))
})

test('a leader that is stopped hands over without waiting for the lease to run out', async () => {
  const all = replicas()
  await leaders(all, 5)
  all[0].stopping.abort()
  expect(await leaders(all, 5)).toMatch(/^-{0,2}b+$/)
})
