import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Mirror } from '../../../reconciler/mirror.ts'

const step = fc.record({
  what: fc.constantFrom('write', 'delete', 'deliver', 'ask', 'answer', 'list'),
  key: fc.constantFrom('a', 'b'),
})

test('however late events and answers come, a cache never goes back, and ends as the server does', () => {
  const property = fc.property(fc.array(step, { maxLength: 60, size: 'max' }), (steps) => {
    // An object's value is the version that wrote it, and a deletion's is the negative.
    const [server, cache, reached] = [new Map(), new Map(), new Map()]
    const [events, answers] = [[] as any[], [] as any[]]
    let version = 0
    let incoming = (_: string) => 0
    const mirror = new Mirror((key, item) => {
      expect(incoming(key)).toBeGreaterThanOrEqual(reached.get(key) ?? 0)
      reached.set(key, incoming(key))
      cache.set(key, item)
    })
    const itemOf = (value = 0) => (value > 0 ? value : undefined)
    const feed = (how, [key, value, at]) => {
      incoming = () => Math.abs(value ?? 0)
      mirror[how](key, itemOf(value), at)
    }
    const change = (key, sign) => events.push([key, server.set(key, sign * ++version).get(key), version])
    const play = {
      write: (key) => change(key, 1),
      delete: (key) => change(key, -1),
      deliver: () => events.length > 0 && feed('watched', events.shift()),
      ask: (key) => answers.push([key, server.get(key), version]),
      answer: () => answers.length > 0 && feed('read', answers.pop()),
      list() {
        events.length = 0
        incoming = (key) => Math.abs(server.get(key) ?? 0)
        mirror.listed(new Map([...server].filter(([, value]) => value > 0)), version)
      },
    }
    for (const { what, key } of steps) play[what](key)
    while (events.length > 0) play.deliver()
    for (const key of ['a', 'b']) expect(cache.get(key)).toBe(itemOf(server.get(key)))
  })
  fc.assert(property, { seed: 1, numRuns: 300 })
})
