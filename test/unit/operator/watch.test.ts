import { once } from 'node:events'
import { pino } from 'pino'
import { expect, onTestFinished, test } from 'vitest'
import { ApiError } from '../../../kubernetes/api.ts'
import { follow } from '../../../operator/kubernetes/watch.ts'
import { Mirror } from '../../../reconciler/mirror.ts'

const object = (name, resourceVersion) => ({ metadata: { namespace: 'n', name, resourceVersion } })

/** Plays the lists and the watch responses in turn. After the last response the watch stays silent. */
async function play(lists, responses, streamed?) {
  const [seen, asked] = [new Map(), [] as string[]]
  const api: any = {
    list: async (_path, _query, read) => {
      const { names, version } = lists.shift()
      asked.push('list')
      return { version, items: names.map((name) => read(object(name, version))) }
    },
    async *stream(_path, { resourceVersion, sendInitialEvents }, signal) {
      if (sendInitialEvents && !streamed) throw new ApiError(422, 'sendInitialEvents is forbidden')
      if (sendInitialEvents) return yield* streamed
      asked.push(resourceVersion)
      for (const change of responses.shift() ?? ['silence']) {
        if (change === 'silence') await once(signal, 'abort')
        if (typeof change === 'string') throw new Error(change)
        yield change
      }
    },
  }
  const stopping = new AbortController()
  onTestFinished(() => stopping.abort())
  const put = (key, item) => (item ? seen.set(key, item) : seen.delete(key))
  const read = ({ metadata }) => metadata.resourceVersion
  await follow(
    api,
    { path: '/pods', read, mirror: new Mirror(put), seconds: 0.2 } as any,
    pino({ enabled: false }),
    stopping.signal,
  )
  return { seen, asked }
}

const soon = { timeout: 60_000 }

test.each(['reset', 'silence'])('after a %s a watch goes on from the last version, with no new list', async (fault) => {
  const first = [{ type: 'ADDED', object: object('b', '2') }, { type: 'BOOKMARK', object: object('', '3') }, fault]
  const { seen, asked } = await play(
    [{ names: ['a'], version: '1' }],
    [first, [{ type: 'DELETED', object: object('a', '4') }]],
  )
  await expect.poll(() => asked.slice(0, 4), soon).toEqual(['list', '1', '3', '4'])
  expect([...seen]).toEqual([['n/b', '2']])
})

test('an expired version is answered by a new list, which also drops what went meanwhile', async () => {
  const lists = [
    { names: ['a', 'b'], version: '1' },
    { names: ['b'], version: '9' },
  ]
  const { seen, asked } = await play(lists, [[{ type: 'ERROR', object: { code: 410 } }]])
  await expect.poll(() => asked.slice(0, 4), soon).toEqual(['list', '1', 'list', '9'])
  expect([...seen]).toEqual([['n/b', '9']])
})

test('where the API server streams the first list, nothing is paged, and the watch starts at its end', async () => {
  const end = { metadata: { resourceVersion: '7', annotations: { 'k8s.io/initial-events-end': 'true' } } }
  const streamed = [
    { type: 'ADDED', object: object('b', '5') },
    { type: 'ADDED', object: object('a', '2') },
    { type: 'BOOKMARK', object: end },
  ]
  const { seen, asked } = await play([], [], streamed)
  await expect.poll(() => asked[0], soon).toBe('7')
  expect(Object.fromEntries(seen)).toEqual({ 'n/a': '2', 'n/b': '5' })
})

test('a streamed list that ends early is not taken for the whole', async () => {
  const { seen } = await play([{ names: ['a', 'b'], version: '3' }], [], [{ type: 'ADDED', object: object('a', '2') }])
  expect([...seen.keys()]).toEqual(['n/a', 'n/b'])
})
