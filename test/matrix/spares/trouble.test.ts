import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { sharedKafka } from '../../lab/kafka/index.ts'
import { busy } from '../busy.ts'
import { STREAMS, WHOLE_MATRIX } from '../rows.ts'
import { Fleet } from './fleet.ts'
import { EAGER, JAVA_KIP_848, KAFKAJS, KINDS, KIP_848 } from './rows.ts'

function trial(name: string, app, replicas: number, play: (fleet: Fleet) => Promise<unknown>) {
  test.concurrent.runIf(WHOLE_MATRIX)(`${app.client}: ${name}`, (context) =>
    busy(async () => {
      const fleet = new Fleet(context, app, sharedKafka('three'))
      fleet.configure({ patience: '5s' })
      await fleet.start(replicas)
      await play(fleet)
    }),
  )
}

const untilDiagnosed = (fleet: Fleet, reason: string) =>
  fleet.until(() => expect(fleet.status.diagnoses.map((each) => each.reason)).toContain(reason))

describe.concurrent('a holder that is slow to let go', () => {
  for (const row of [...KINDS, JAVA_KIP_848]) {
    const slow = { ...row, env: { HANDLER_MS: '10' } }
    trial('a deep backlog and a slow handler cost no duplicate', slow, 3, async (fleet) => {
      const cost = await fleet.costOf(async () => {
        await fleet.traffic.burst(2000)
        await fleet.delete(0)
        await fleet.create(0, { app: false })
        await fleet.until(() => expect(fleet.pods.get(2)!.values()).not.toEqual([]))
        expect(fleet.traffic.written.length - fleet.values().length, 'the backlog').toBeGreaterThan(2000)
        fleet.startApp(0)
      })
      expect(cost).toMatchObject({ rebalances: 0, duplicates: 0, overlapMs: 0 })
    })

    trial('a frozen spare loses the seat, wakes, and covers again', row, 3, async (fleet) => {
      const { app } = fleet.pods.get(2)!
      const frozen = await fleet.costOf(async () => {
        await fleet.cover(0, 2)
        app!.signal('SIGSTOP')
        fleet.startApp(0)
        await fleet.untilReads(0, 0)
        await sleep(2000)
        app!.signal('SIGCONT')
      })
      expect(frozen.rebalances).toBe(0)
      // What was in its socket when it froze comes out at once.
      expect(frozen.overlapMs).toBeLessThan(1000)
      const again = await fleet.costOf(() => fleet.cover(1, 2).then(() => fleet.startApp(1)))
      expect(again).toMatchObject({ rebalances: 0, duplicates: 0 })
    })
  }
})

describe.concurrent('with no spare left, the others read the seat', () => {
  const losses = {
    crashes: async (fleet: Fleet, meanwhile) => {
      await fleet.crash(3)
      await meanwhile()
      fleet.startApp(3)
    },
    'is evicted': async (fleet: Fleet, meanwhile) => {
      await fleet.delete(3)
      await meanwhile()
      await fleet.create(3)
    },
    'is scaled away': (fleet: Fleet, meanwhile) => fleet.scale(3).then(meanwhile),
    'is busy with another seat': async (fleet: Fleet, meanwhile) => {
      await fleet.delete(1)
      await fleet.create(1, { app: false })
      await meanwhile()
      fleet.startApp(1)
    },
  }
  for (const row of [KAFKAJS, KIP_848]) {
    for (const [name, lose] of Object.entries(losses)) {
      trial(`the spare that covers ${name}`, row, 4, async (fleet) => {
        const cost = await fleet.costOf(async () => {
          await fleet.cover(0, 3)
          await lose(fleet, () => sleep(500).then(() => fleet.caughtUp()))
          fleet.startApp(0)
        })
        expect(cost.overlapMs).toBe(0)
      })
    }
  }
})

describe.concurrent('the number of spares', () => {
  for (const row of [EAGER, KIP_848]) {
    trial('goes on, up, down and off on a running group', { ...row, spares: 0 }, 4, async (fleet) => {
      for (const spares of [1, 2, 1, 0]) {
        const cost = await fleet.costOf(async () => fleet.configure({ spares }))
        expect(cost, `with ${spares}`).toMatchObject({ rebalances: 1, duplicates: 0, overlapMs: 0 })
      }
    })
  }
})

describe.concurrent('where a spare cannot work', () => {
  trial('one with other topics is diagnosed, and takes no seat', EAGER, 3, async (fleet) => {
    await sharedKafka('three').createTopic(`${fleet.name}-other`)
    const cost = await fleet.costOf(async () => {
      await fleet.delete(2)
      await fleet.create(2, { app: { ...fleet.app, topics: ['other'] } })
      await untilDiagnosed(fleet, 'SpareUnfit')
      await fleet.delete(0)
      await fleet.create(0)
      await fleet.untilReads(0, 0)
      expect(fleet.reportOf(2).slots).toEqual([])
    })
    expect(cost).toMatchObject({ rebalances: 0, duplicates: 0 })
  })

  test.concurrent.runIf(WHOLE_MATRIX)('Kafka Streams is diagnosed, and every pod is a seat', (context) =>
    busy(async () => {
      const fleet = new Fleet(context, STREAMS, sharedKafka('three'))
      fleet.parks = false
      await fleet.start(2)
      await untilDiagnosed(fleet, 'SparesUnsupported')
      expect(await fleet.costOf(() => fleet.rollOut())).toMatchObject({ rebalances: 0 })
    }),
  )
})
