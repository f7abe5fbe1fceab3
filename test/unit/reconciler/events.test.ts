import { expect, test } from 'vitest'
import { EventRecorder } from '../../../reconciler/events.ts'

function recorder() {
  const [events, clock] = [[] as any[], { ms: 0, elapsed: () => clock.ms }]
  const under = new EventRecorder({ clock, store: { event: (_, event) => events.push(event) } } as any)
  const record = (notices) => {
    under.record({} as any, notices)
    return events.splice(0)
  }
  return { clock, record }
}

const many = (count, reason) => Array.from({ length: count }, (_, index) => ({ reason, message: `Pod ${index}.` }))

test('notices beyond the burst go out a minute later as one Event that counts them', () => {
  const { clock, record } = recorder()
  expect(record(many(100, 'SeatKept')).map(({ count }) => count)).toEqual(Array(25).fill(1))
  clock.ms = 59_000
  expect(record([])).toEqual([])
  clock.ms = 60_001
  expect(record([])).toEqual([
    { reason: 'SeatKept', count: 75, message: "Pod 99. (And 74 more like it, in the operator's log.)" },
  ])
  clock.ms = 600_000
  expect(record([])).toEqual([])
})

test('a flood hides neither another reason nor a warning of its own', () => {
  const { clock, record } = recorder()
  record(many(25, 'GateOpened'))
  const warning = { reason: 'GateOpened', message: 'Late.', warning: true }
  expect(record([warning, ...many(5, 'GateOpened'), ...many(1, 'NoMember')])).toMatchObject([{ reason: 'NoMember' }])
  clock.ms = 60_001
  expect(record([])).toMatchObject([{ warning: true, count: 6 }])
})
