// A storm is many disturbances at once, under an operator in trouble. Only safety holds in it, and rest after it.
import { idleTimer } from '../../coordinator/timers.ts'
import { App } from '../../simulator/group/app.ts'
import { hangs } from '../../simulator/kubernetes/template.ts'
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

/** Each that lasts returns how to end it. */
export const disturbances: Record<string, Disturbance> = {
  rollout: (history) => history.rollOut(history.dice.pick(history.sets)),
  threads(history) {
    if (history.idsMayCollide) return
    history.rollOut(history.dice.pick(history.sets), { threads: history.dice.between(1, 3) })
  },
  scale({ dice, sets }) {
    dice.pick(sets).edit({ replicas: dice.between(0, 4) })
  },
  spares(history) {
    if (history.hadSpares) history.configure({ spares: history.dice.between(0, 2) })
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
  crash: ofAPod((kubelet, { dice }) => dice.pick(kubelet.containers).crash()),
  crashLoop: ofAPod((kubelet, { dice, stage }) => {
    const container = dice.pick(kubelet.containers)
    const timer = idleTimer()
    const crash = () => {
      container.crash()
      stage.clock.after(dice.between(1000, 4000), crash, timer)
    }
    crash()
    return () => stage.clock.cancel(timer)
  }),
  sidecarRestart: ofAPod((kubelet, history) => {
    const downMs = history.dice.pick([300, 1500, 10_000])
    kubelet.crashSidecar(downMs)
    // Its consumers learn at their next heartbeat what has become of their sessions.
    history.disturbedUntil = Math.max(history.disturbedUntil, history.stage.clock.now + downMs + 3500)
  }),
  reopen: ofAPod(({ app }) => {
    const consumer = app?.consumers.pop()
    consumer?.close()
    return () => consumer && app.alive && !app.closing && app.consume(consumer.config)
  }),
  block: ofAPod((kubelet, { blocked, dice }) => {
    blocked.set(kubelet.pod.name, dice.pick([...obstacles, hangs]))
    kubelet[dice.pick(['delete', 'crash'])]()
    return () => blocked.delete(kubelet.pod.name)
  }),
  nodeLoss: ofAPod((kubelet, history) => {
    const reconnect = history.loseNode(kubelet, history.dice.chance(0.5))
    return () => {
      reconnect()
      kubelet.delete()
    }
  }),
  forcedDeletion: ofAPod((kubelet, { witness }) => {
    for (const { app } of kubelet.containers) witness.zombies.add(app)
    kubelet.forget()
    return () => kubelet.powerOff()
  }),
  channelReset: ({ channel }) => channel.reset(10_000),
  channelSilent: ofAPod(({ sidecar }, { channel }) => sidecar && channel.cutOff(sidecar)),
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
    history.configure({ suspend: true })
    return () => history.configure({ suspend: false })
  },
  /** A second ConsumerGroup for the same group. Either it goes again, or the first does and it takes over. */
  duplicate(history) {
    const { api } = history.stage
    if (api.objects.resources.size > 1) return
    const name = `duplicate-${api.version}`
    history.create(name, { ...history.spec, suspend: false })
    return () => {
      const loser = history.dice.chance(0.5) ? name : history.name
      if (loser === history.name) {
        history.name = name
        history.witness.statusLost()
      }
      api.put('resources', loser, undefined)
    }
  },
  statusWiped({ stage, resource }) {
    stage.api.apply({ ...resource, status: undefined })
  },
  operatorRestart({ operator }) {
    operator.stop()
    return () => operator.start()
  },
  failover: ({ operator }) => operator.running && operator.start(),
  lostEvents({ operator }) {
    operator.deaf = true
    return () => operator.relist()
  },
  staleCache: (history) => forAWhile(history, 'watchLagMs', 6000, 10),
  slowCalls: (history) => forAWhile(history, 'slowestCallMs', 400, 10),
  slowApi: (history) => forAWhile(history, 'apiDelayMs', 9000, 0),
  lostCalls: (history) => forAWhile(history, 'failureRate', 0.3, 0),
  brokerDown: (history) => forAWhile(history, 'kafkaDown', true, false),
  clockAhead: (history) => forAWhile(history, 'skewMs', history.dice.pick([3000, 60_000]), history.setting.skewMs),
  clockBehind: (history) => forAWhile(history, 'skewMs', history.dice.pick([-3000, -60_000]), history.setting.skewMs),
}

const names = Object.keys(disturbances)

export async function playStorm(history: History, first?: string) {
  const { dice, stage } = history
  let endsAt = 0
  for (let left = dice.between(3, 6); left > 0; left--) {
    const name = first ?? dice.pick(names)
    first = undefined
    history.log(() => `== ${name}`)
    const undo = disturbances[name](history)
    const lastsMs = undo ? dice.between(500, 15_000) : 0
    endsAt = Math.max(endsAt, stage.clock.now + lastsMs)
    if (undo)
      stage.clock.after(lastsMs, () => {
        history.log(() => `== ${name} ends`)
        undo()
      })
    await history.run(dice.pick([0, dice.between(0, 500), dice.between(0, 4000)]))
  }
  await history.run(Math.max(0, endsAt - stage.clock.now))
  // Late answers and late watch events are still part of the storm.
  await history.run(Math.max(0, Math.max(history.disturbedUntil, history.operator.lateUntil) - stage.clock.now))
  const [set] = history.sets
  if (set.spec.replicas === 0) set.edit({ replicas: 1 })
  await comeToRest(history)
}
