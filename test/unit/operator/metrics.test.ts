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
