import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { sharedKafka } from '../lab/kafka/index.ts'
import { type App, variablesOf } from './app.ts'
import { busy } from './busy.ts'
import { sessionTimeoutOf } from './injection.ts'
import { ENV_ROWS, PROXY_ROWS, type Row, WHOLE_MATRIX } from './rows.ts'
import { StatefulSet } from './stateful-set.ts'
import { committedValues } from './traffic.ts'

const RECOVERY_MS = 5000

describe.concurrent('an app goes through its life and loses no record', () => {
  for (const row of PROXY_ROWS) {
    test.runIf(row.always || WHOLE_MATRIX)(`Proxy: ${row.client}`, async (context) => {
      // No client's default is longer, so two of these are two of the client's own and two of the broker's.
      const app: App = { ...row, mode: 'Proxy', sessionTimeout: { initial: '60s' } }
      const set = new StatefulSet(context, app, sharedKafka('three'))
      const { unchanged, recoveryMs } = await busy(async () => {
        const unchanged = await startAndRollOut(set)
        return { unchanged, recoveryMs: await set.restartSidecars() }
      })
      await context.annotate(`read again ${recoveryMs} ms after the sidecar's return`)
      expect(recoveryMs).toBeLessThan(RECOVERY_MS + (row.pauseMs ?? 0))
      // A client that has lost only its coordinator reads on until its session ends.
      if (WHOLE_MATRIX) await sleep(2 * sessionTimeoutOf(app))
      await set.committing()
      await unchanged()

      await busy(async () => {
        await set.release(['b'])
        await context.annotate(`handed over in ${await scaleDown(set, row)} ms`)
      })
      expect(set.foreignValues()).toEqual([])
      if (row.copies) {
        const copies = await committedValues(sharedKafka('three'), variablesOf(app, set.name).OUTPUT_TOPIC!)
        expect(copies.sort()).toEqual([...new Set(set.values())].sort())
      }
    })
  }

  for (const row of ENV_ROWS) {
    test.runIf(row.always || WHOLE_MATRIX)(`Env: ${row.client}`, (context) =>
      busy(async () => {
        const set = new StatefulSet(context, { ...row, mode: 'Env' }, sharedKafka('three'))
        await startAndRollOut(set)
        await context.annotate(`handed over in ${await scaleDown(set, row)} ms`)
      }),
    )
  }
})

/** Returns the check that the pods read the partitions that they first had, and that nothing has rebalanced since. */
async function startAndRollOut(set: StatefulSet) {
  await set.start(2)
  const seats = await set.settled()
  const rebalances = set.rebalances()
  expect(rebalances).not.toContain(0)
  async function unchanged() {
    expect(await set.settled()).toEqual(seats)
    expect(set.rebalances()).toEqual(rebalances)
  }
  await set.rollOut()
  await unchanged()
  return unchanged
}

async function scaleDown(set: StatefulSet, row: Row) {
  const before = set.rebalances()
  const handOverMs = await set.scaleDown()
  for (const [index, count] of set.rebalances().entries()) {
    expect(count - before[index]!).toBeOneOf(row.mayRebalanceTwice ? [1, 2] : [1])
  }
  await set.drain()
  return handOverMs
}
