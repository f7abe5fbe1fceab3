// Each episode is one disturbance of a group at rest under a healthy operator, so that the promises hold to the letter.
// What an episode may expect follows from its setting alone, and never from what the planner says.
import { parseDuration } from '../../seats/model/duration.ts'
import { hangs } from '../../simulator/kubernetes/template.ts'
import { type History, obstacles } from './history.ts'
import { comeToRest, conditionOf, consumersOf, isWhole, owners } from './rest.ts'

const seatOf = ({ status }: History, { pod }) => status.seats.find((seat) => seat.pod === pod.name)

const hasMember = ({ stage: { broker } }: History, consumers) =>
  broker.observe().members.some(({ memberId }) => consumers.includes(broker.holderOf(memberId)))

const isHeld = ({ spec }: History) => spec.protocol === 'Classic' && spec.hold.enabled

/** No ordinary restart takes this long, counted from the last heartbeat. */
const timeoutCoversRestart = ({ spec }: History) => parseDuration(spec.sessionTimeout.min) >= 12_000

/** The operator hears of a closed consumer: from Kafka under KIP-848, or else from a sidecar that has held its leave. */
const hearsOfLeaves = ({ spec, setting }: History) =>
  spec.protocol === 'Consumer' || (spec.mode === 'Proxy' && setting.channel && setting.identity === 'none')

/** Promise 1. */
export async function unnoticed(history: History, promised: unknown, disturb: () => unknown) {
  const { broker } = history.stage
  const [rebalances, before] = [broker.rebalances, owners(history)]
  await disturb()
  await comeToRest(history)
  if (!promised) return
  const count = broker.rebalances - rebalances
  history.expect(count === 0, 'A restart causes no rebalance', () => `${count}`)
  history.expect(owners(history) === before, 'A restarted pod gets the same partitions', () => owners(history))
}

const plannedRestart = (history: History, disturb: () => unknown) =>
  unnoticed(history, isHeld(history) || timeoutCoversRestart(history), disturb)

async function releasingNobody(history: History, invariant: string, play: () => unknown) {
  const earlier = history.witness.releases.length
  await play()
  history.expect(history.witness.releases.length === earlier, invariant)
}

/** Promise 2. Kubernetes shows that a pod has stopped only when all its containers have. */
async function releasedPromptly(history: History, set, disturb: () => void) {
  const { stage, witness, kubelets } = history
  const stoppedAt = new Map()
  const earlier = witness.releases.length
  const hasStopped = ({ containers }) => containers.every(({ app }) => !app.alive)
  const noteStops = () => {
    for (const kubelet of kubelets)
      if (!stoppedAt.has(kubelet.pod.name) && hasStopped(kubelet)) stoppedAt.set(kubelet.pod.name, stage.clock.now)
    return set.settled
  }
  disturb()
  await history.runUntil(noteStops, 60_000, 100)
  await comeToRest(history)
  const releases = witness.releases.slice(earlier)
  const together = !set.spec.ordered
  for (const [pod, at] of stoppedAt) {
    const lateMs =
      releases.findLast(({ pods }) => pods.includes(pod))?.at - (together ? Math.max(...stoppedAt.values()) : at)
    history.expect(
      lateMs <= 1000,
      'A seat nobody returns to is released within a second',
      () => `${pod} after ${lateMs} ms`,
    )
  }
  history.expect(!together || releases.length <= 1, 'Seats that terminate together go in one request')
}

export const episodes = {
  rollout: (history: History) => plannedRestart(history, () => history.rollOut(history.dice.pick(history.sets))),

  async deletion(history: History) {
    const { dice } = history
    // Longer than many timeouts, and within hold.max.
    if (isHeld(history) && dice.chance(0.4)) history.slownessMs = dice.between(5000, 13_000)
    await plannedRestart(history, () => dice.pick(history.kubelets).delete())
    history.slownessMs = 0
  },

  async restartPastTheHold(history: History) {
    history.slownessMs = 23_000
    history.dice.pick(history.kubelets).delete()
    await history.run(4000)
    history.slownessMs = 0
    await comeToRest(history)
  },

  /** OrderedReady creates the second pod only when the first has been Ready for minReadySeconds. */
  async twoPodsDown(history: History) {
    const set = history.sets.find(({ spec }) => spec.ordered && spec.replicas > 1)
    if (!set || !isHeld(history)) return episodes.rollout(history)
    set.edit({ minReadyMs: 9000 })
    await history.run(9000)
    await unnoticed(history, true, () => {
      for (const kubelet of [...set.pods.values()].slice(0, 2)) kubelet.delete()
    })
    set.edit({ minReadyMs: 0 })
  },

  async crash(history: History) {
    const container = history.dice.pick(
      history.dice.pick(history.kubelets).containers.filter(({ spec }) => spec.consumes),
    )
    // A second crash waits for the kubelet's backoff.
    if (container.status.runs > 1) return unnoticed(history, false, () => container.crash())
    // Under KIP-848 somebody must free the id, which takes a sidecar or knowing whose it was.
    const freed = history.spec.protocol === 'Classic' || history.spec.mode === 'Proxy' || history.hasOneApp
    const play = () => unnoticed(history, freed && timeoutCoversRestart(history), () => container.crash())
    await (freed ? releasingNobody(history, 'A crashed pod keeps its seat', play) : play())
  },

  async helperCrashLoop(history: History) {
    const helper = history.dice.pick(history.kubelets).containers.find(({ spec }) => !spec.consumes)
    if (!helper) return episodes.crash(history)
    await unnoticed(history, true, async () => {
      for (let crashes = history.dice.between(1, 3); crashes > 0; crashes--) {
        helper.crash()
        await history.run(history.dice.between(1500, 6000))
      }
    })
  },

  async sidecarRestart(history: History) {
    const kubelet = history.dice.pick(history.kubelets)
    if (!kubelet.sidecar) return episodes.deletion(history)
    await unnoticed(history, true, async () => {
      kubelet.crashSidecar(history.dice.between(200, 1500))
      await history.run(5000)
    })
  },

  /** Promise 2. */
  async closedConsumer(history: History) {
    if (!hearsOfLeaves(history)) return episodes.deadConsumer(history)
    const kubelet = history.dice.pick(history.kubelets)
    const consumers = [...kubelet.app.consumers]
    for (const consumer of consumers) consumer.close()
    // Kafka itself is polled only every 5 s.
    const limitMs = history.spec.mode === 'Proxy' && history.setting.channel ? 7000 : 12_000
    const gone = await history.runUntil(() => !hasMember(history, consumers), limitMs)
    history.expect(gone, "A closed consumer's partitions move")
    kubelet.delete()
    await comeToRest(history)
  },

  async reopenedConsumer(history: History) {
    if (!hearsOfLeaves(history)) return episodes.scaleUp(history)
    const { app } = history.dice.pick(history.kubelets)
    await unnoticed(history, true, async () => {
      const consumer = app.consumers.pop()
      consumer.close()
      await history.run(history.dice.between(1, 2000))
      app.consume(consumer.config)
      // This looks like a restart that the kubelet has yet to report, which may take 30 s.
      await history.run(41_000)
      const contested = history.status.diagnoses.some(({ reason }) => reason === 'IdContested')
      history.expect(!contested, 'A reopened consumer is no intruder')
    })
  },

  async scaleDown(history: History) {
    const set = history.dice.pick(history.sets)
    const least = history.sets.every((other) => other === set || other.spec.replicas === 0) ? 1 : 0
    if (set.spec.replicas <= least) return episodes.scaleUp(history)
    const gone = history.dice.between(1, set.spec.replicas - least)
    const start = set.spec.start + (history.dice.chance(0.2) ? gone : 0)
    await releasedPromptly(history, set, () => set.edit({ start, replicas: set.spec.replicas - gone }))
  },

  async scaleUp(history: History) {
    const set = history.dice.pick(history.sets)
    set.edit({ replicas: set.spec.replicas + history.dice.between(1, 2) })
    await comeToRest(history)
  },

  async scaleDownUndone(history: History) {
    const set = history.sets.find(({ spec }) => spec.replicas > 0)
    const { replicas } = set.spec
    await plannedRestart(history, async () => {
      set.edit({ replicas: replicas - 1 })
      await history.run(0)
      set.edit({ replicas })
    })
  },

  async fewerThreads(history: History) {
    const set = history.dice.pick(history.sets)
    if (history.idsMayCollide) return episodes.rollout(history)
    history.rollOut(set, { threads: set.spec.template.threads === 1 ? 2 : 1 })
    await comeToRest(history)
  },

  async blockedReplacement(history: History) {
    const { dice, blocked, stage, spec, witness } = history
    const kubelet = dice.pick(history.kubelets)
    const consumers = consumersOf(kubelet)
    const [deletedAt, earlier] = [stage.clock.now, witness.releases.length]
    const patienceMs = parseDuration(spec.patience)
    blocked.set(kubelet.pod.name, dice.pick(obstacles))
    kubelet.delete()
    const { replacements } = witness
    await history.run(patienceMs + 6000)
    // A pod that may be refusing a longer timeout is replaced, and the next one has to show its obstacle anew.
    if (witness.replacements > replacements) await history.run(10_000)
    history.expect(
      !hasMember(history, consumers),
      'A seat whose replacement cannot start is released after the patience',
    )
    const releasedAt = witness.releases[earlier]?.at ?? Number.POSITIVE_INFINITY
    // Once one thread's session has run out, the rebalance is waiting for the others.
    const alone = consumers.length === 1 || spec.protocol === 'Consumer'
    history.expect(!alone || releasedAt - deletedAt >= patienceMs, 'A blocked replacement gets its patience')
    history.expect(conditionOf(history).status === 'False', 'A blocked replacement is not healthy')
    blocked.clear()
    await comeToRest(history)
  },

  /** Promise 9. */
  async brokenRelease(history: History) {
    const { dice, stage } = history
    const set = history.sets.find(({ spec }) => spec.replicas > 1)
    if (!set || !history.spec.readinessGate.enabled) return episodes.blockedReplacement(history)
    const { template } = set.spec
    const obstacle = dice.pick([hangs, hangs, ...obstacles])
    history.rollOut(set, { obstacle: (_, { consumes }) => (consumes ? obstacle : undefined) })
    // Past the gate's deadline.
    await history.run(17_000)
    const moved = await history.runUntil(() => stage.broker.ledger.idle === 0, 40_000)
    history.expect(moved, 'The partitions of a broken release move')
    const broken = [...set.pods.values()].filter((kubelet) => !isWhole(kubelet))
    history.expect(broken.length === 1, 'A broken release takes down one pod', () => `${broken.length}`)
    history.expect(conditionOf(history).status === 'False', 'A broken release is not healthy')
    set.edit({ template })
    // Kubernetes itself never replaces an OrderedReady pod whose containers are not ready.
    if (obstacle !== hangs) broken[0].delete()
    history.expect(await history.runUntil(() => broken[0].gone, 5000), 'No gate keeps a rollback waiting')
    await comeToRest(history)
  },

  async nodeLoss(history: History) {
    const { dice, witness } = history
    const kubelet = dice.pick(history.kubelets)
    const { actions } = witness
    const reconnect = history.loseNode(kubelet, dice.chance(0.5))
    await history.run(dice.between(1000, 4000))
    kubelet.delete()
    await history.run(dice.between(1000, 12_000))
    history.expect(seatOf(history, kubelet).state === 'Unknown', 'A seat on a lost node reads Unknown')
    history.expect(witness.actions === actions, 'A seat on a lost node is left to the session timeout')
    reconnect()
    await comeToRest(history)
  },

  /** Promise 7. */
  async deadConsumer(history: History) {
    const kubelet = history.dice.pick(history.kubelets)
    for (const consumer of consumersOf(kubelet)) consumer.kill()
    await history.runUntil(() => !hasMember(history, consumersOf(kubelet)), 26_000)
    const told = await history.runUntil(() => conditionOf(history).status === 'False', 6000)
    history.expect(told, 'A Ready pod that consumes nothing is not healthy')
    kubelet.delete()
    await comeToRest(history)
  },

  async suspension(history: History) {
    history.configure({ suspend: true })
    await history.run(100)
    const { interventions } = history.witness
    history.dice.pick(history.kubelets).delete()
    await history.run(4000)
    history.expect(history.witness.interventions === interventions, 'A suspended resource acts on nothing')
    history.configure({ suspend: false })
    await comeToRest(history)
  },

  /** Promise 4. */
  async rolloutWithoutKafka(history: History) {
    const { operator } = history
    const set = history.dice.pick(history.sets)
    operator.kafkaDown = true
    history.rollOut(set)
    // With spares, an app's hook waits for a handover that the operator cannot order.
    const podMs = history.spec.spares > 0 ? 17_000 : 6000
    const rolled = await history.runUntil(() => set.settled, podMs * (set.spec.replicas + 1))
    history.expect(rolled, 'No pod waits at its gate while Kafka cannot be observed')
    operator.kafkaDown = false
    await comeToRest(history)
  },
}
