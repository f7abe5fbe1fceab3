import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test, vi } from 'vitest'
import { sharedKafka } from '../../lab/kafka/index.ts'
import { busy } from '../busy.ts'
import { instanceIdAt } from '../injection.ts'
import { WHOLE_MATRIX } from '../rows.ts'
import { Fleet } from './fleet.ts'
import { EAGER, KINDS } from './rows.ts'

const [HOME, OTHER, SPARE] = [0, 1, 2]
/** Longer than a waiting pod bears silence. */
const OUTAGE_MS = 6000
/** Kafka fences no fetch, so a holder that has not been told reads on until its next heartbeat. */
const UNTOLD_MS = 4000

type Pair = { holder: number; successor: number }

/** Each is reached by a report, and the fault comes before the operator acts on it. */
const STEPS = {
  'the successor has been told': (_, successor, seat) => successor.seat === seat,
  'the holder has let go': (holder, _, seat) => holder.seat !== seat && holder.slots[0]?.state === 'Left',
  'the successor has joined': (_, { slots: [slot], seat: taken }, seat) =>
    taken === seat && slot?.state === 'Connected' && slot.memberId !== '',
}

async function killOperator({ operator }: Fleet) {
  operator.stop()
  await sleep(OUTAGE_MS)
  await operator.start()
}

async function cut({ operator, objects }: Fleet, ordinal: number) {
  const { uid } = objects.pods.get(ordinal)!
  operator.cut(uid)
  await sleep(OUTAGE_MS)
  operator.cutOff.delete(uid)
}

/** The other seat's member is removed and comes back, so partitions go to the seat and are taken from it again. */
function rebalance(fleet: Fleet) {
  return fleet.cluster.remove(fleet.name, fleet.reportOf(OTHER).slots, 'ScaledDown')
}

/** Takes the leader of the group's partition of the offsets topic out of its replicas. */
function moveCoordinator({ name }: Fleet) {
  const topic = '__consumer_offsets'
  return sharedKafka('three').withAdmin(async (admin) => {
    const partitions = async () => (await admin.fetchTopicMetadata({ topics: [topic] })).topics[0]!.partitions
    const hash = [...name].reduce((sum, letter) => (Math.imul(sum, 31) + letter.charCodeAt(0)) | 0, 0)
    const partition = Math.abs(hash) % (await partitions()).length
    const leader = async () => (await partitions()).find(({ partitionId }) => partitionId === partition)!.leader
    const assign = (replicas: number[]) =>
      admin.alterPartitionReassignments({ topics: [{ topic, partitionAssignment: [{ partition, replicas }] }] })
    const before = await leader()
    await assign([1, 2, 3].filter((id) => id !== before))
    await vi.waitUntil(async () => (await leader()) !== before, { timeout: 60_000 })
    await assign([1, 2, 3])
  })
}

interface Fault {
  strike(fleet: Fleet, pair: Pair): Promise<unknown>
  untold?: true
  always?: true
}

const FAULTS: Record<string, Fault> = {
  'the operator is killed': { untold: true, strike: killOperator },
  "the holder's channel is cut": { untold: true, strike: (fleet, { holder }) => cut(fleet, holder) },
  "the successor's channel is cut": { untold: true, strike: (fleet, { successor }) => cut(fleet, successor) },
  "the holder's sidecar restarts": { untold: true, strike: (fleet, { holder }) => fleet.restartSidecar(holder) },
  "the successor's sidecar restarts": {
    always: true,
    strike: (fleet, { successor }) => fleet.restartSidecar(successor),
  },
  'the group rebalances': { untold: true, strike: rebalance },
  'the coordinator moves': { strike: moveCoordinator },
}

function atStep(fleet: Fleet, reached, pair: Pair, { strike }: Fault) {
  const seat = instanceIdAt({ statefulSet: fleet.name, ordinal: HOME })
  return new Promise((resolve) => {
    fleet.operator.onReport = () => {
      if (!reached(fleet.reportOf(pair.holder), fleet.reportOf(pair.successor), seat)) return
      fleet.operator.onReport = () => {}
      fleet.operator.tell('the fault strikes')
      resolve(strike(fleet, pair))
    }
  })
}

async function takeOver(fleet: Fleet, reached, fault: Fault) {
  await fleet.delete(HOME, atStep(fleet, reached, { holder: HOME, successor: SPARE }, fault))
  await fleet.create(HOME, { app: false })
  await fleet.caughtUp()
  fleet.startApp(HOME)
}

async function handBack(fleet: Fleet, reached, fault: Fault) {
  await fleet.cover(HOME, SPARE)
  const struck = atStep(fleet, reached, { holder: SPARE, successor: HOME }, fault)
  fleet.startApp(HOME)
  await struck
}

async function playSteps(context, row, fault: Fault) {
  const fleet = new Fleet(context, row, sharedKafka('three'))
  await fleet.start(3)
  for (const [step, reached] of Object.entries(STEPS).filter((_, index) => WHOLE_MATRIX || index === 1)) {
    for (const handover of [takeOver, handBack]) {
      const name = `${handover.name}, ${step}`
      fleet.operator.tell(name)
      const { gapsMs: _, ...cost } = await fleet.costOf(() => handover(fleet, reached, fault))
      await context.annotate(`${name}: ${JSON.stringify(cost)}`)
      expect(cost.overlapMs, name).toBeLessThanOrEqual(fault.untold ? UNTOLD_MS : 0)
      expect(cost.rebalances > 0, name).toBe(fault.strike === rebalance)
    }
  }
}

for (const [name, fault] of Object.entries(FAULTS)) {
  describe(`${name} at each step of a handover: no record is lost, and no partition is left or has two readers`, () => {
    for (const row of KINDS) {
      test.concurrent.runIf(WHOLE_MATRIX || (fault.always && row === EAGER))(row.client, (context) =>
        busy(() => playSteps(context, row, fault)),
      )
    }
  })
}
