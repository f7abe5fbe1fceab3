// A storm is many disturbances at once, under an operator in trouble. Only safety holds in it, and rest after it.
import { App } from '../../simulator/group/app.ts'
import { type History, obstacles } from './history.ts'
import { comeToRest } from './rest.ts'

type Disturbance = (history: History) => unknown

const ofAPod =
  (disturb): Disturbance =>
  (history) => {
    const kubelet = history.dice.pick(history.kubelets)
    history.log(() => `   of ${kubelet?.pod.name}`)
    return kubelet && disturb(kubelet, history)
  }

/** Sets a field of the operator, and returns how to set it back. */
function forAWhile({ operator }: History, field: string, value: unknown, normal: unknown) {
  operator[field] = value
  return () => {
    operator[field] = normal
  }
}

/** Each returns its mend, if it needs one. */
export const disturbances: Record<string, Disturbance> = {
  rollout: (history) => history.rollOut(history.dice.pick(history.sets)),
  threads(history) {
    if (history.lookalike && history.setting.spec.instanceIdTemplate) return
    history.rollOut(history.dice.pick(history.sets), { threads: history.dice.between(1, 3) })
  },
  scale({ dice, sets }) {
    dice.pick(sets).edit({ replicas: dice.between(0, 4) })
  },
  moveStart({ dice, sets }) {
    const set = dice.pick(sets)
    set.edit({ start: Math.max(0, set.spec.start + dice.pick([-1, 1])) })
  },
  deleteStatefulSet({ dice, sets }) {
    const set = dice.pick(sets)
    set.edit({ deleted: true })
    return () => set.edit({ deleted: false })
  },
  optOut(history) {
    const set = history.dice.pick(history.sets)
    history.rollOut(set, { labelled: false })
    return () => history.rollOut(set, { labelled: true })
  },
  deletion: ofAPod((kubelet) => kubelet.delete()),
  crash: ofAPod((kubelet) => kubelet.crash()),
  block: ofAPod((kubelet, { blocked, dice }) => {
    blocked.set(kubelet.pod.name, dice.pick(obstacles))
    kubelet[dice.pick(['delete', 'crash'])]()
    return () => blocked.delete(kubelet.pod.name)
  }),
  nodeLoss: ofAPod((kubelet, { dice }) => {
    if (dice.chance(0.5)) kubelet.app?.exit()
    kubelet.connect(false)
    return () => {
      kubelet.connect(true)
      kubelet.delete()
    }
  }),
  forcedDeletion: ofAPod((kubelet, { witness }) => {
    if (kubelet.app?.alive) witness.zombies.add(kubelet.app)
    kubelet.forget()
    return () => kubelet.app?.exit()
  }),
  stranger({ stage, dice, operator }) {
    const app = new App(stage.broker, 'stranger', () => {})
    const instanceId = dice.pick([
      undefined,
      'app-77',
      'other.shop.app.0',
      'cluster.shop.app.0.x',
      'cluster.shop2.app.1',
    ])
    app.consume({ instanceId, sessionTimeoutMs: 8000 })
    operator.wake()
    return () => app.exit()
  },
  suspend(history) {
    const { witness, stage } = history
    history.configure({ suspend: true })
    witness.suspendedAt ??= stage.clock.now
    return () => {
      history.configure({ suspend: false })
      witness.suspendedAt = undefined
    }
  },
  operatorRestart({ operator, witness }) {
    operator.stop()
    witness.unrecorded()
    return () => operator.start()
  },
  lostEvents({ operator }) {
    operator.deaf = true
    return () => operator.relist()
  },
  staleCache: (history) => forAWhile(history, 'watchLagMs', 6000, 10),
  slowCalls: (history) => forAWhile(history, 'slowestCallMs', 400, 10),
  brokerErrors: (history) => forAWhile(history, 'failureRate', 0.3, 0),
  brokerDown: (history) => forAWhile(history, 'kafkaDown', true, false),
  clockAhead: (history) => forAWhile(history, 'skewMs', history.dice.pick([3000, 60_000]), 0),
  clockBehind: (history) => forAWhile(history, 'skewMs', history.dice.pick([-3000, -60_000]), 0),
}

/**
 * With both its cache stale and its clock behind, the planner cannot always tell which process a member belongs to.
 * docs/failure-modes.md states that limit, and so no storm has the two together.
 */
function drawStorm({ dice }: History) {
  const names = Array.from({ length: dice.between(3, 6) }, () => dice.pick(Object.keys(disturbances)))
  const stale = names.includes('staleCache') || names.includes('lostEvents')
  return names.map((name) => (stale && name === 'clockBehind' ? 'clockAhead' : name))
}

/** A pod that the operator replaced just before it went down misses injection again. The diagnosis says to delete it. */
async function followAdvice(history: History) {
  if (!history.status.healing) return
  await history.run(5000)
  const { diagnoses, healing } = history.status
  if (diagnoses.some(({ reason }) => reason === 'WebhookUnreachable'))
    history.kubelets.find(({ pod }) => pod.name === healing.pod).delete()
}

export async function playStorm(history: History) {
  const { dice, stage } = history
  let endsAt = 0
  for (const name of drawStorm(history)) {
    history.log(() => `== ${name}`)
    const mend = disturbances[name](history)
    const lastsMs = mend ? dice.between(500, 15_000) : 0
    endsAt = Math.max(endsAt, stage.clock.now + lastsMs)
    if (mend)
      stage.clock.after(lastsMs, () => {
        history.log(() => `== ${name} ends`)
        mend()
      })
    await history.run(dice.pick([0, dice.between(0, 500), dice.between(0, 4000)]))
  }
  await history.run(Math.max(0, endsAt - stage.clock.now))
  const [set] = history.sets
  if (set.spec.replicas === 0) set.edit({ replicas: 1 })
  await followAdvice(history)
  await comeToRest(history)
}
