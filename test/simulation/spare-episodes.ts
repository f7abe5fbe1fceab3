// The episodes of a group whose spares work.
import { hangs } from '../../simulator/kubernetes/template.ts'
import { episodes, unnoticed } from './episodes.ts'
import { type History, obstacles } from './history.ts'
import { comeToRest, conditionOf, consumersOf, isWhole } from './rest.ts'

/** A report and a command, each at its slowest, and a KIP-848 consumer's next heartbeat. */
const handoverMs = 500
/** As many again for the pass that decides and stores. */
const takeoverMs = 1000

/** A spare that has begun to let go must finish before it can take the seat again, and so must the crashed pod's next run. */
const brokenHandbackMs = 7000

/** The first StatefulSet that has a spare, with its seats and its spares. */
function setOf(history: History) {
  const { sets, spares } = history
  const set = sets.find(({ pods }) => [...pods.values()].some((kubelet) => spares.includes(kubelet)))
  const pods = [...set.pods].sort(([a], [b]) => a - b).map(([, kubelet]) => kubelet)
  return {
    set,
    seats: pods.filter((kubelet) => !spares.includes(kubelet)),
    spares: pods.filter((kubelet) => spares.includes(kubelet)),
  }
}

/** No rebalance, no partition with two readers, and none that waits longer than this. */
async function seamless(history: History, longestGapMs: number, disturb: (group) => unknown) {
  const group = { longestGapMs }
  const { ledger } = history.stage.broker
  // Until a spare that has just started has had its first join answered, and has sent another.
  await history.run(5000)
  const { overlaps } = ledger
  const gaps = [0]
  ledger.reader = { move() {}, gap: (_, from, to) => gaps.push(to - from) }
  await unnoticed(history, true, () => disturb(Object.assign(group, setOf(history))))
  history.expect(ledger.overlaps === overlaps, 'No partition has two readers')
  history.expect(
    Math.max(...gaps) <= group.longestGapMs,
    'No partition waits for a pod',
    () => `${Math.max(...gaps)} ms`,
  )
}

async function slowly(history: History, play: () => unknown) {
  history.slownessMs = history.dice.pick([0, 0, 30_000])
  await play()
  history.slownessMs = 0
}

async function untilCovering(history: History, kubelet) {
  const covers = () => history.spares.find((spare) => consumersOf(spare).some(({ reading }) => reading.length > 0))
  history.blocked.set(kubelet.pod.name, 'ImagePullBackOff')
  kubelet.delete()
  history.expect(await history.runUntil(covers, 12_000, 100), 'A spare takes an absent seat')
  return covers()
}

async function untilRead(history: History, invariant: string) {
  const { ledger } = history.stage.broker
  await history.run(12_000)
  history.expect(await history.runUntil(() => ledger.idle === 0, 30_000), invariant)
}

/** The spare that a StatefulSet gains or loses is the only pod to start or stop. */
async function resize(history: History, resize: (set) => void) {
  const { broker } = history.stage
  await history.run(5000)
  const { overlaps } = broker.ledger
  resize(setOf(history).set)
  await comeToRest(history)
  history.expect(broker.ledger.overlaps === overlaps, 'No partition has two readers')
}

export const spareEpisodes = {
  rollout(history: History) {
    // Only the gate makes a rollout wait for the spare.
    if (!history.spec.readinessGate.enabled) return spareEpisodes.deletion(history)
    return slowly(history, () => seamless(history, handoverMs, ({ set }) => history.rollOut(set)))
  },

  deletion: (history: History) =>
    slowly(history, () => seamless(history, handoverMs, ({ seats }) => history.dice.pick(seats).delete())),

  spareDeletion: (history: History) => seamless(history, 0, ({ spares }) => history.dice.pick(spares).delete()),

  async crashLoop(history: History) {
    // Of two apps in a pod, the one that is left keeps the seat at home.
    if (history.setting.layout === 'twoApps') return spareEpisodes.deletion(history)
    await seamless(history, takeoverMs, async (group) => {
      const kubelet = history.dice.pick(group.seats)
      for (let crashes = history.dice.between(1, 4); crashes > 0; crashes--) {
        const { commands = [] } = history.status
        const handingBack = commands.some(({ pod, seat }) => pod === kubelet.pod.name && seat !== undefined)
        if (handingBack) group.longestGapMs = brokenHandbackMs
        kubelet.crash()
        await history.run(history.dice.between(1000, 15_000))
      }
    })
  },

  async brokenRelease(history: History) {
    if (!history.spec.readinessGate.enabled) return spareEpisodes.blockedReplacement(history)
    await seamless(history, handoverMs, async ({ set, spares }) => {
      const { template } = set.spec
      const obstacle = history.dice.pick([hangs, ...obstacles])
      history.rollOut(set, { obstacle: (_, { consumes }) => (consumes ? obstacle : undefined) })
      await history.run(60_000)
      const broken = [...set.pods.values()].filter((kubelet) => !isWhole(kubelet))
      const names = broken.map(({ pod }) => pod.name).join()
      history.expect(names === spares.at(-1).pod.name, 'A broken release stops at the spare', () => names)
      history.expect(conditionOf(history).status === 'False', 'A broken release is not healthy')
      set.edit({ template })
      if (obstacle !== hangs) broken[0].delete()
    })
  },

  blockedReplacement: (history: History) =>
    seamless(history, handoverMs, async ({ seats }) => {
      await untilCovering(history, history.dice.pick(seats))
      await history.run(40_000)
      history.expect(conditionOf(history).status === 'False', 'A blocked replacement is not healthy')
      history.blocked.clear()
    }),

  async moreAbsentThanSpares(history: History) {
    const { seats, spares } = setOf(history)
    if (seats.length <= spares.length) return spareEpisodes.coverLost(history)
    for (const kubelet of seats) {
      history.blocked.set(kubelet.pod.name, 'ImagePullBackOff')
      kubelet.delete()
    }
    await untilRead(history, 'With too few spares the other partitions move')
    history.blocked.clear()
    await comeToRest(history)
  },

  async coverLost(history: History) {
    const { dice } = history
    const { set, seats } = setOf(history)
    await history.run(5000)
    const spare = await untilCovering(history, seats[0])
    // OrderedReady replaces no pod while an earlier one is stuck, so there may be nobody left to read.
    const somebodyLeft = seats.length > 1
    dice.pick([() => spare.crash(), () => spare.delete(), () => set.edit({ replicas: set.spec.replicas - 1 })])()
    await (somebodyLeft ? untilRead(history, "A lost cover's partitions are read") : history.run(12_000))
    history.blocked.clear()
    await comeToRest(history)
  },

  async scaleUp(history: History) {
    const { set, spares } = setOf(history)
    if (spares.length < history.spec.spares) return episodes.scaleUp(history)
    history.slownessMs = 30_000
    await history.run(5000)
    set.edit({ replicas: set.spec.replicas + 1 })
    const isMember = () => consumersOf(spares[0]).every(({ parked }) => !parked) && history.stage.broker.atRest
    history.expect(await history.runUntil(isMember, 12_000), 'The warm spare takes the new seat')
    history.slownessMs = 0
    await comeToRest(history)
  },

  scaleDown: (history: History) => resize(history, (set) => set.edit({ replicas: set.spec.replicas - 1 })),

  otherCount: (history: History) =>
    resize(history, () => history.configure({ spares: (history.spec.spares + history.dice.between(1, 2)) % 3 })),

  helperCrashLoop: (history: History) =>
    history.kubelets[0].containers.some(({ spec }) => !spec.consumes)
      ? episodes.helperCrashLoop(history)
      : spareEpisodes.deletion(history),

  sidecarRestart: episodes.sidecarRestart,
  suspension: episodes.suspension,
}
