import { specSchema } from '../../seats/model/resource.ts'
import { crashLoop } from '../../seats/observe/obstacles.ts'
import { plan } from '../../seats/plan.ts'
import { assignorNames } from '../../simulator/group/assignors.ts'
import { groupId } from '../../simulator/group/broker.ts'
import { Stage } from '../../simulator/stage.ts'
import { type Dice, diceFor } from './dice.ts'
import { TroubledOperator } from './troubled-operator.ts'
import { Witness } from './witness.ts'

export class Violation extends Error {}

export const obstacles = ['Unschedulable', 'ImagePullBackOff', crashLoop]

export interface Options {
  planner?: typeof plan
  /** Gets every event, for a replay. */
  trace?: (line: string) => void
}

function drawSetting({ pick, chance, between }: Dice) {
  const protocol = chance(0.65) ? 'Classic' : 'Consumer'
  // Under KIP-848 the timeout alone has to cover a restart.
  const timeout = `${protocol === 'Classic' ? between(6, 14) : between(16, 20)}s`
  const set = (name: string, replicas: number) => ({ name, replicas, start: pick([0, 0, 0, 9]), ordered: chance(0.5) })
  return {
    spec: {
      protocol,
      sessionTimeout: { min: timeout, initial: timeout, max: pick([timeout, '25s']) },
      hold: { enabled: chance(0.9), max: '20s' },
      patience: `${between(6, 9)}s`,
      readinessGate: { enabled: chance(0.85), deadline: '25s' },
      ...(chance(0.35) && { instanceIdTemplate: '{pod}' }),
    },
    assignor: pick(assignorNames),
    threads: pick([1, 1, 2]),
    /** Pod 0 of app-1 looks like thread 0 of pod 1 of app, and so the two are never both given threads and pod names. */
    sets: [set('app', between(1, 3)), ...(chance(0.25) ? [set(pick(['app-canary', 'app1']), 1)] : [])],
    lookalike: chance(0.2),
  }
}

/** One group with its pods and its operator, drawn from a seed. What a test gives in `fixed` is not drawn. */
export class History {
  /** Why a pod cannot start, by its name. */
  blocked = new Map<string, string>()
  /** Added to the start of every new process. */
  slownessMs = 0
  slowestReportMs = 400

  constructor(seed: number, { planner = plan, trace }: Options = {}, fixed = {}) {
    this.dice = diceFor(seed)
    this.planner = planner
    this.trace = trace
    const drawn = drawSetting(this.dice)
    this.setting = { ...drawn, ...fixed, spec: { ...drawn.spec, ...fixed.spec } }
    const { spec, assignor, sets, threads } = this.setting
    const settings = {
      'group.initial.rebalance.delay.ms': 0,
      'group.consumer.min.session.timeout.ms': 6000,
      'group.consumer.session.timeout.ms': 20_000,
      'group.consumer.min.heartbeat.interval.ms': 2000,
      'group.consumer.heartbeat.interval.ms': 2000,
    }
    this.stage = new Stage(this.dice.random, { protocol: spec.protocol, partitions: 12, assignor, settings })
    this.startedAt = this.stage.clock.now
    this.witness = new Witness(this)
    const statefulSets = sets.map(({ name }) => name)
    this.operator = new TroubledOperator(this, 'shop')
    this.stage.api.apply({
      name: 'group',
      namespace: 'shop',
      uid: 'uid',
      generation: 1,
      createdAt: this.startedAt,
      spec: specSchema.parse({ groupId, statefulSets, kafka: { bootstrapServers: ['kafka:9092'] }, ...spec }),
    })
    this.operator.start()
    this.log(() => JSON.stringify(this.setting))
    const deploy = (set, template) =>
      this.stage.deploy({ partition: 0, maxUnavailable: 1, minReadyMs: 0, ...set, template })
    this.sets = sets.map((set) => deploy(set, this.template({ threads })))
    // Somebody else's StatefulSet in the same group. Its pod app-1-0 looks like thread 0 of our app-1.
    if (this.setting.lookalike && (threads === 1 || !spec.instanceIdTemplate))
      this.lookalike = deploy(
        { name: 'app-1', start: 0, replicas: 1, ordered: true },
        this.template({ labelled: false, identity: 'pod name', obstacle: undefined }),
      )
  }

  template(change = {}) {
    const { between } = this.dice
    return {
      labelled: true,
      identity: 'injected',
      sessionTimeoutMs: 12_000,
      threads: 1,
      obstacle: (name) => this.blocked.get(name),
      timing: (crashes) => ({
        startMs: between(100, 1200) + Math.min(crashes, 3) * 500 + this.slownessMs,
        joinMs: between(20, 1200),
        threadMs: between(0, 600),
        closeMs: between(0, 900),
        exitMs: between(0, 900),
        goneMs: between(0, 500),
        reportMs: between(0, this.slowestReportMs),
      }),
      ...change,
    }
  }

  get resource() {
    return this.stage.api.objects.resources.get('group')
  }

  configure(spec) {
    const { resource } = this
    this.stage.api.apply({ ...resource, generation: resource.generation + 1, spec: { ...resource.spec, ...spec } })
  }

  get spec() {
    return this.resource.spec
  }

  get status() {
    return this.resource.status
  }

  get kubelets() {
    return this.sets.flatMap(({ pods }) => [...pods.values()])
  }

  log(line: () => string) {
    this.trace?.(`${((this.stage.clock.now - this.startedAt) / 1000).toFixed(3).padStart(8)} ${line()}`)
  }

  /** Names the invariant first, so that failures can be told apart. */
  expect(holds: unknown, invariant: string, detail: () => string = () => '') {
    if (!holds) throw new Violation(`${invariant}: ${detail()}`)
  }

  run(ms: number) {
    return this.stage.clock.run(ms)
  }

  /** Ends the history with an error that the operator's queue has caught. */
  abort(error) {
    this.stage.clock.after(0, () => {
      throw error
    })
  }

  rollOut(set, change = {}) {
    set.edit({ template: { ...set.spec.template, ...change } })
  }
}
