import { describe, expect, test } from 'vitest'
import { sharedKafka } from '../../lab/kafka/index.ts'
import { variablesOf } from '../app.ts'
import { busy } from '../busy.ts'
import { PROXY_ROWS, WHOLE_MATRIX } from '../rows.ts'
import { committedValues } from '../traffic.ts'
import { Fleet } from './fleet.ts'

// Streams cannot be parked. @platformatic/kafka reads on through a rebalance, and may throw if it is closed in one.
const ROWS = PROXY_ROWS.filter(({ client }) => !/Streams|platformatic/.test(client))

describe.concurrent('a spare covers a rollout and a crash with no rebalance', () => {
  for (const row of ROWS) {
    test.runIf(row.alwaysWithSpare || WHOLE_MATRIX)(row.client, (context) =>
      busy(async () => {
        const fleet = new Fleet(context, row, sharedKafka('three'))
        await fleet.start(3)

        const rollout = await fleet.costOf(() => fleet.rollOut())
        await context.annotate(`rollout: gaps of ${rollout.gapsMs} ms`)
        expect(rollout).toMatchObject(row.repeatsInRebalances ? { rebalances: 0 } : { rebalances: 0, duplicates: 0 })

        const crash = await fleet.costOf(async () => {
          await fleet.crash(0)
          await fleet.untilReads(2, 0)
          fleet.startApp(0)
        })
        await context.annotate(`crash: gaps of ${crash.gapsMs} ms, ${crash.duplicates} duplicates`)
        expect(crash).toMatchObject({ rebalances: 0, overlapMs: 0 })

        if (!row.copies) return
        await fleet.traffic.stop()
        await fleet.caughtUp()
        const copies = await committedValues(sharedKafka('three'), variablesOf(fleet.app, fleet.name).OUTPUT_TOPIC!)
        expect(copies.sort()).toEqual(fleet.traffic.written.toSorted())
      }),
    )
  }
})
