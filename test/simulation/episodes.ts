// Each episode is one disturbance of a group at rest under a healthy operator, so that the promises hold to the letter.
import { parseDuration } from '../../seats/model/duration.ts'
import { type History, obstacles } from './history.ts'
import { comeToRest, conditionOf, owners } from './rest.ts'

const seatOf = ({ status }: History, { pod }) => status.seats.find((seat) => seat.pod === pod.name)

const isMember = ({ stage: { broker } }: History, app) =>
  broker.observe().members.some(({ memberId }) => broker.holderOf(memberId).host === app)

const isHeld = ({ spec }: History) => spec.protocol === 'Classic' && spec.hold.enabled

/** Promise 1. */
async function restartsUnnoticed(history: History, disturb: () => void) {
  const { broker } = history.stage
  const [rebalances, before] = [broker.rebalances, owners(history)]
  const covered = isHeld(history) || history.status.effectiveSessionTimeoutMs >= 12_000
  await disturb()
  await comeToRest(history)
  if (!covered) return
  const count = broker.rebalances - rebalances
  history.expect(count === 0, 'A planned restart causes no rebalance', () => `${count}`)
  history.expect(owners(history) === before, 'A restarted pod gets the same partitions', () => owners(history))
}

/** Promise 2. */
async function releasedPromptly(history: History, set, disturb: () => void) {
  const { stage, witness } = history
  const apps = history.kubelets.map(({ app }) => app)
  const stoppedAt = new Map()
  const earlier = witness.releases.length
  await disturb()
  for (let ms = 0; ms < 60_000 && !set.settled; ms += 100) {
    await history.run(100)
    for (const app of apps) if (!app.alive && !stoppedAt.has(app.podName)) stoppedAt.set(app.podName, stage.clock.now)
  }
  await comeToRest(history)
  const releases = witness.releases.slice(earlier)
  const together = !set.spec.ordered || set.spec.deleted
  for (const [pod, at] of stoppedAt) {
    const lateMs =
      releases.find(({ pods }) => pods.includes(pod))?.at - (together ? Math.max(...stoppedAt.values()) : at)
    history.expect(lateMs <= 2000, 'A seat nobody returns to is released within 2 s', () => `${pod} after ${lateMs} ms`)
  }
  history.expect(!together || releases.length <= 1, 'Seats that terminate together go in one request')
}

export const episodes = {
  async rollout(history: History) {
    await restartsUnnoticed(history, () => history.rollOut(history.dice.pick(history.sets)))
  },

  async deletion(history: History) {
    const { pick } = history.dice
    const slow = isHeld(history) && history.dice.chance(0.4)
    // Longer than many timeouts, and within hold.max.
    history.slownessMs = slow ? history.dice.between(5000, 13_000) : 0
    await restartsUnnoticed(history, () => pick(history.kubelets).delete())
    history.slownessMs = 0
  },

  async restartPastTheHold(history: History) {
    history.slownessMs = 23_000
    history.dice.pick(history.kubelets).delete()
    await history.run(4000)
    history.slownessMs = 0
    await comeToRest(history)
  },

  async crash(history: History) {
    const kubelet = history.dice.pick(history.kubelets)
    const { releases } = history.witness
    const earlier = releases.length
    const covered = history.status.effectiveSessionTimeoutMs >= 12_000
    const { rebalances } = history.stage.broker
    kubelet.crash()
    await comeToRest(history)
    history.expect(releases.length === earlier, 'A crashed pod keeps its seat')
    const unnoticed = history.stage.broker.rebalances === rebalances
    history.expect(unnoticed || !covered, 'A crash within the timeout causes no rebalance')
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
    const { app } = set.pods.get(set.spec.start + replicas - 1)
    await restartsUnnoticed(history, async () => {
      set.edit({ replicas: replicas - 1 })
      await history.run(0)
      set.edit({ replicas })
      await history.stage.clock.runUntil(() => !app.alive, 5000)
    })
  },

  async fewerThreads(history: History) {
    const set = history.dice.pick(history.sets)
    if (history.lookalike && history.setting.spec.instanceIdTemplate) return
    history.rollOut(set, { threads: set.spec.template.threads === 1 ? 2 : 1 })
    await comeToRest(history)
  },

  async blockedReplacement(history: History) {
    const { dice, blocked, stage, spec, witness } = history
    const kubelet = dice.pick(history.kubelets)
    const { app } = kubelet
    const [deletedAt, earlier] = [stage.clock.now, witness.releases.length]
    const patienceMs = parseDuration(spec.patience)
    blocked.set(kubelet.pod.name, dice.pick(obstacles))
    kubelet.delete()
    const { replacements } = witness
    await history.run(patienceMs + 8000)
    // A pod that may be refusing a longer timeout is replaced, and the next one gets its own patience.
    if (witness.replacements > replacements) await history.run(patienceMs + 8000)
    history.expect(!isMember(history, app), 'A seat whose replacement cannot start is released after the patience')
    const releasedAt = witness.releases[earlier]?.at ?? Number.POSITIVE_INFINITY
    const alone = app.consumers.length === 1 || spec.protocol === 'Consumer'
    history.expect(!alone || releasedAt - deletedAt >= patienceMs, 'A blocked replacement gets its patience')
    history.expect(conditionOf(history).status === 'False', 'A blocked replacement is not healthy')
    blocked.clear()
    await comeToRest(history)
  },

  async nodeLoss(history: History) {
    const { dice, witness } = history
    const kubelet = dice.pick(history.kubelets)
    const { actions } = witness
    if (dice.chance(0.5)) kubelet.app.exit()
    kubelet.connect(false)
    await history.run(dice.between(1000, 4000))
    kubelet.delete()
    await history.run(dice.between(1000, 12_000))
    history.expect(seatOf(history, kubelet).state === 'Unknown', 'A seat on a lost node reads Unknown')
    history.expect(witness.actions === actions, 'A seat on a lost node is left to the session timeout')
    kubelet.connect(true)
    await comeToRest(history)
  },

  /** Promise 7. */
  async deadConsumer(history: History) {
    const kubelet = history.dice.pick(history.kubelets)
    for (const consumer of kubelet.app.consumers) consumer.kill()
    await history.run(history.status.seats.reduce((most, seat) => Math.max(most, seat.sessionTimeoutMs), 0) + 5500)
    history.expect(conditionOf(history).status === 'False', 'A Ready pod that consumes nothing is not healthy')
    kubelet.crash()
    await comeToRest(history)
  },

  /** Promise 4. */
  async rolloutWithoutKafka(history: History) {
    const { operator, stage } = history
    const set = history.dice.pick(history.sets)
    operator.kafkaDown = true
    history.rollOut(set)
    const rolled = await stage.clock.runUntil(() => set.settled, 6000 * (set.spec.replicas + 1))
    history.expect(rolled, 'No pod waits at its gate while Kafka cannot be observed')
    operator.kafkaDown = false
    await comeToRest(history)
  },
}

export async function playEpisode(history: History, name: string) {
  const { broker } = history.stage
  const uncounted = () => broker.rebalances - history.status.rebalances
  const before = uncounted()
  history.log(() => `== ${name}`)
  history.calm = true
  await episodes[name](history)
  history.calm = false
  const counted = uncounted() === before || (await history.stage.clock.runUntil(() => uncounted() === before, 6000))
  history.expect(counted, 'Status counts every rebalance', () => `${uncounted() - before} missing`)
}
