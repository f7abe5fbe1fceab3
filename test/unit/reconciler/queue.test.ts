import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { systemClock } from '../../../operator/clock.ts'
import { Queue } from '../../../reconciler/queue.ts'

beforeEach(() => vi.useFakeTimers())
afterEach(() => vi.useRealTimers())

const pause = (ms) => new Promise<undefined>((resolve) => setTimeout(resolve, ms))

function queueOf(work) {
  const passes: string[] = []
  const start = performance.now()
  const queue = new Queue(
    systemClock,
    (key) => {
      passes.push(`${key}@${performance.now() - start}`)
      return work(key)
    },
    () => {},
  )
  return { queue, passes }
}

test('a burst makes one pass, and a change during a pass makes one more after it', async () => {
  const { queue, passes } = queueOf(() => pause(100))
  for (const _ of [1, 2, 3]) queue.add('a')
  await vi.advanceTimersByTimeAsync(50)
  for (const _ of [1, 2, 3]) queue.add('a')
  await vi.advanceTimersByTimeAsync(1000)
  expect(passes).toEqual(['a@20', 'a@140'])
})

test('a key that hangs delays no other', async () => {
  const { queue, passes } = queueOf(async (key) => (key === 'dead' ? pause(60_000) : 500))
  queue.add('dead')
  queue.add('live')
  await vi.advanceTimersByTimeAsync(1100)
  expect(passes).toEqual(['dead@20', 'live@20', 'live@520', 'live@1020'])
})

test('failures back off up to a limit, and a stopped queue does nothing more', async () => {
  const { queue, passes } = queueOf(() => Promise.reject(new Error('down')))
  queue.add('a', 0)
  await vi.advanceTimersByTimeAsync(18_000)
  queue.stop()
  queue.add('a')
  await vi.advanceTimersByTimeAsync(60_000)
  expect(passes).toEqual([0, 250, 750, 1750, 3750, 7750, 12_750, 17_750].map((ms) => `a@${ms}`))
})
