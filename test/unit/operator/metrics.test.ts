import { text } from 'node:stream/consumers'
import { expect, test } from 'vitest'
import { Metrics } from '../../../operator/metrics.ts'
import { Story } from '../seats/story.ts'

const OWN = 'namespace="shop",consumergroup="orders"'

test("a group's counters start at zero, count each change once, and go with the group", async () => {
  const metrics = new Metrics()
  const scrape = () => text(metrics.exposition())
  const { resource, status } = new Story({ replicas: 2 })
  const rebalances = `seatkeeper_rebalances_total{${OWN},cause="NewMember",during_rollout="false"}`
  metrics.groups.count({ ...resource, status }, status, [])
  expect(await scrape()).toContain(`${rebalances} 0\n`)
  expect(await scrape()).not.toContain('seatkeeper_lag_records{')

  const after = { ...status, rebalances: status.rebalances + 2, recentRebalances: [{ cause: 'NewMember', count: 2 }] }
  metrics.groups.count({ ...resource, status }, after, [{ type: 'release', seats: [{}] }])
  metrics.groups.count({ ...resource, status: after }, after, [], 7)
  expect((await scrape()).split('\n')).toEqual(
    expect.arrayContaining([
      '# TYPE seatkeeper_rebalances_total counter',
      `${rebalances} 2`,
      `seatkeeper_seats_released_total{${OWN}} 1`,
      `seatkeeper_seats{${OWN},state="Seated"} 2`,
      `seatkeeper_lag_records{${OWN}} 7`,
    ]),
  )

  metrics.groups.forget('shop/orders')
  expect(await scrape()).not.toContain(OWN)
})

test('a restart is counted once, in each bucket that it fits', async () => {
  const metrics = new Metrics()
  const story = new Story({ replicas: 2 })
  const before = story.status
  const seats = [{ ...before.seats[0], lastRestart: { at: '2030-01-01T00:00:00Z', durationMs: 5000, outcome: 'Kept' } }]
  const after = { ...before, seats, diagnoses: [{ reason: 'a"b\\c\n', severity: 'Warning' }] }
  metrics.groups.count(story.resource, after, [])
  metrics.groups.count({ ...story.resource, status: after }, { ...after }, [])
  const name = 'seatkeeper_restart_duration_seconds'
  expect((await text(metrics.exposition())).split('\n')).toEqual(
    expect.arrayContaining([
      `# TYPE ${name} histogram`,
      `${name}_bucket{${OWN},le="2"} 0`,
      `${name}_bucket{${OWN},le="5"} 1`,
      `${name}_bucket{${OWN},le="+Inf"} 1`,
      `${name}_sum{${OWN}} 5`,
      `${name}_count{${OWN}} 1`,
      `seatkeeper_restarts_total{${OWN},outcome="Kept"} 1`,
      `seatkeeper_group_diagnosis{${OWN},reason="a\\"b\\\\c ",severity="Warning"} 1`,
    ]),
  )
})
