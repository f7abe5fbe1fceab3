import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test, vi } from 'vitest'
import { paced, watchStalls } from '../../conformance/pace.ts'

test('a scenario that fails on a steady machine is not run again', async () => {
  const attempt = vi.fn().mockRejectedValueOnce(new Error('wrong answer'))
  await expect(paced('a', async () => 20, attempt)).rejects.toThrow('wrong answer')
})

test('one that fails in a stall is reported, and run only once more', async () => {
  const warn = vi.spyOn(console, 'warn').mockImplementation(() => {})
  const { longestStall, stop } = watchStalls(() => sleep(250))
  onTestFinished(stop)
  const attempt = vi.fn().mockRejectedValue(new Error('late'))
  await expect(paced('a', longestStall, attempt)).rejects.toThrow('late')
  expect(attempt.mock.calls).toEqual([[1000], [5000]])
  expect(warn).toHaveBeenCalledExactlyOnceWith(expect.stringMatching(/"a" failed .* \d+ ms/), new Error('late'))
})
