import { describe, expect, test } from 'vitest'
import { detail, overview } from '../../../cli/output/status.ts'
import { plain } from '../../../cli/output/terminal.ts'
import { exitCodeFor, healthOf } from '../../../status/health.ts'
import { conditions, now, secondsAgo, snapshot } from '../../support/snapshots.ts'

const stalled = () => snapshot({ conditions: conditions('Stalled', 'NoMember', 'Read its log.') })
const reconciling = () => snapshot({ conditions: conditions('Reconciling', 'Restarting', 'Wait.') })

function replaced(ageMs) {
  const seen = snapshot()
  Object.assign(seen.pods[1], { uid: 'second', createdAt: now - ageMs })
  return seen
}

describe('a status that may be stale is never called Ready', () => {
  test.each([
    ['NotObserved', { observedGeneration: -1 }],
    ['Outdated', { observedGeneration: 0 }],
    ['NotUnderstood', { seats: 'many' }],
  ])('%s', (reason, changes) => {
    expect(healthOf(snapshot(changes))).toMatchObject({ state: 'Unknown', reason })
  })

  test('a pod that was replaced long ago without the operator noticing gives it away', () => {
    expect(healthOf(replaced(61_000))).toMatchObject({
      state: 'Unknown',
      message: expect.stringContaining('payments-1'),
    })
    expect(healthOf(replaced(5000)).state).toBe('Ready')
  })

  test('a pod of that name in another namespace does not', () => {
    const seen = replaced(61_000)
    seen.pods[1].namespace = 'other'
    expect(healthOf(seen).state).toBe('Ready')
  })

  test('nor does one replaced while Kafka is unreachable, which would hide that cause', () => {
    const seen = replaced(61_000)
    seen.object.status.conditions = conditions('Reconciling', 'BrokerUnreachable')
    seen.object.status.seats[1].state = 'Unknown'
    expect(healthOf(seen).reason).toBe('BrokerUnreachable')
  })

  test('Ready that is Unknown reads Unknown, even while the operator retries', () => {
    const seen = reconciling()
    seen.object.status.conditions[0].status = 'Unknown'
    expect(healthOf(seen).state).toBe('Unknown')
  })
})

test('the exit code is that of the worst group', () => {
  const codeFor = (...snapshots) => exitCodeFor(snapshots.map(healthOf))
  expect(codeFor()).toBe(0)
  expect(codeFor(snapshot())).toBe(0)
  expect(codeFor(snapshot(), reconciling())).toBe(3)
  expect(codeFor(snapshot({ observedGeneration: 0 }))).toBe(3)
  expect(codeFor(reconciling(), stalled(), snapshot())).toBe(2)
})

test('the detail shows each seat, then the newest rebalance first, then what to do', () => {
  const message = 'payments-2 runs but has no member. Read its log.'
  const seen = snapshot({
    conditions: conditions('Stalled', 'NoMember', message),
    diagnoses: [{ reason: 'NoMember', severity: 'Stalled', message, since: secondsAgo(300) }],
    seated: '1/3',
    sizing: { samplesMs: [8000, 12_500] },
    recentRebalances: [
      { at: secondsAgo(9000), cause: 'NewMember', count: 3, message: 'payments-2 joined.' },
      { at: secondsAgo(310), cause: 'ClientLeft', count: 1, duringRollout: true, message: 'payments-2 left.' },
    ],
  })
  const [first, second, third] = seen.object.status.seats
  Object.assign(first, {
    suffixes: ['-0', '-1'],
    lastRestart: { at: secondsAgo(40), durationMs: 8000, outcome: 'Kept' },
  })
  Object.assign(second, { state: 'Held', restart: { since: secondsAgo(7) } })
  Object.assign(second, { lag: 1200 })
  Object.assign(seen.object.status, { lag: 1300 })
  Object.assign(third, { state: 'NoMember', partitions: undefined })
  expect(detail(seen, plain).join('\n')).toMatchInlineSnapshot(`
    "Name:         shop/payments
    Status:       Stalled (NoMember)
    Group:        payments (Env mode, Classic protocol)
    Kafka:        Stable, generation 4, 3 members
    Seated:       1/3
    Lag:          about 1,300 records
    Timeout:      1m effective, 45s desired (2 restarts measured, the slowest 12.5s)
    Rebalances:   4

    Seats
    POD          INSTANCE IDS                  STATE      LAG          TIMEOUT   LAST RESTART        PARTITIONS
    payments-0   east.shop.payments.0{-0,-1}   Seated     keeping up   1m        40s ago, 8s, kept   orders:0
    payments-1   east.shop.payments.1          Held       1,200        1m        began 7s ago        orders:1
    payments-2   east.shop.payments.2          NoMember   -            1m        -                   -

    Recent rebalances
    5m ago   ClientLeft, in a rollout   payments-2 left.
    2h ago   NewMember x3               payments-2 joined.

    Diagnoses
    NoMember   5m ago   payments-2 runs but has no member. Read its log."
  `)
})

test('a count that is a lower bound says so in both views', () => {
  const seen = snapshot({ rebalancesExact: false })
  expect(detail(seen, plain).join('\n')).toContain('at least 4 (the generation cannot be read)')
  expect(overview([seen], false, plain)[1]).toContain('at least 4')
})

test('the overview has a line for each group, and namespaces only on request', () => {
  expect(overview([snapshot(), stalled()], true, plain).map((line) => line.split(/ {3,}/))).toEqual([
    ['NAMESPACE', 'NAME', 'GROUP', 'STATUS', 'SEATED', 'LAG', 'TIMEOUT', 'REBALANCES', 'FINDINGS'],
    ['shop', 'payments', 'payments', 'Ready', '3/3', 'keeping up', '1m', '4', '-'],
    ['shop', 'payments', 'payments', 'Stalled', '3/3', 'keeping up', '1m', '4', 'NoMember'],
  ])
  expect(overview([snapshot()], false, plain)[0]).toMatch(/^NAME /)
})

test('control characters in a group id, a topic or a message are shown, not obeyed', () => {
  const text = 'a\u001b[2J\r\n\u009b\u202eb'
  const seen = snapshot({ conditions: conditions('Stalled', 'NoMember', text) })
  seen.object.spec.groupId = text
  seen.object.status.seats[0].partitions = text
  const output = [...detail(seen, plain), ...overview([seen], true, plain)].join(' ')
  expect(output).toMatch(/^[ -~]+$/)
  expect(output.split('a\\u001b[2J\\u000d\\u000a\\u009b\\u202eb')).toHaveLength(5)
})

test('a cover is shown from both sides', () => {
  const seen = snapshot({ seated: '2/2', spares: '0/1' })
  const [first, , last] = seen.object.status.seats
  Object.assign(first, { state: 'Covered', coveredBy: 'payments-2' })
  Object.assign(last, { state: 'Covering', spare: true, joins: undefined, partitions: undefined })
  const text = detail(seen, plain).join('\n')
  expect(text).toMatch(/^Spares: +0\/1 parked$/m)
  expect(text).toMatch(/^payments-0 +east.shop.payments.0 +Covered by payments-2 .* orders:0$/m)
  expect(text).toMatch(/^payments-2 +\(spare\) +Covering payments-0 /m)
  expect(overview([seen], false, plain)[1]).toContain('2/2 (spares 0/1)')
})

test('what was last seen of Kafka says so, and its lag is unknown', () => {
  const text = detail(snapshot({ unobservedSince: secondsAgo(300), lag: 500 }), plain).join('\n')
  expect(text).toMatch(/^Kafka: +Stable.* \(stale: last seen 5m ago\)$/m)
  expect(text).toMatch(/^Lag: +unknown$/m)
  expect(text).not.toContain('keeping up')
})

test('a status that no operator keeps is not Ready', () => {
  const seen = snapshot()
  expect(healthOf({ ...seen, operatorSeenAt: seen.now - 20_000 }).state).toBe('Ready')
  expect(healthOf({ ...seen, operatorSeenAt: seen.now - 180_000 })).toMatchObject({
    state: 'Unknown',
    message: expect.stringContaining('No operator has run for 3m'),
  })
})
