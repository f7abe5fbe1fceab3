import { expect, test } from 'vitest'
import { yieldToEventLoop } from '../../../operator/yield.ts'

test('other work runs between the turns of callers that asked together', async () => {
  const order: string[] = []
  await Promise.all(
    ['a', 'b', 'c'].map(async (name) => {
      await yieldToEventLoop()
      order.push(name)
      setImmediate(() => order.push('other'))
    }),
  )
  expect(order.join(' ')).toMatch(/^a (other )?b other (other )?c$/)
})
