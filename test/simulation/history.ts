import { specSchema } from '../../seats/model/resource.ts'
import { isSpareOrdinal } from '../../seats/model/workload.ts'
import { crashLoop } from '../../seats/observe/obstacles.ts'
import { plan } from '../../seats/plan.ts'
import { groupId } from '../../simulator/group/broker.ts'
import { Stage } from '../../simulator/stage.ts'
import { Channel } from './channel.ts'
import { diceFor } from './dice.ts'
import { drawSetting, layouts } from './setting.ts'
import { trace } from './trace.ts'
import { TroubledOperator } from './troubled-operator.ts'
import { Witness } from './witness.ts'

export class Violation extends Error {}

export const obstacles = ['Unschedulable', 'ImagePullBackOff', crashLoop]

export interface Options {
  planner?: typeof plan
  /** Makes every history a storm that begins with this disturbance. */
  storm?: string
  /** Makes every history this episode. */
  episode?: string
  /** Gives every history this many spares. */
  spares?: number
  /** Gets every event, for a replay. */
  trace?: (line: string) => void
}

const brokerSettings = {
  'group.initial.rebalance.delay.ms': 0,
  'group.consumer.min.session.timeout.ms': 6000,
  'group.consumer.session.timeout.ms': 20_000,
  'group.consumer.min.heartbeat.interval.ms': 2000,
  'group.consumer.heartbeat.interval.ms': 2000,
}

/** One group with its pods and its operator, drawn from a seed. What a test gives in `fixed` is not drawn. */
export class History {
  /** The ConsumerGroup that is in charge. */
  name = 'group'
  /** Why a pod's consumers cannot start, by its name. */
  blocked = new Map<string, string>()
  /** Added to the start of every new process. */
  slownessMs = 0
  /** One disturbance at a time, under a healthy operator. */
  calm = false
  /** A disturbance that ends by itself lasts until then. */
  disturbedUntil = 0

  constructor(seed: number, options: Options = {}, fixed = {}) {
    this.dice = diceFor(seed)
    this.planner = options.planner ?? plan
    this.trace = options.trace
    const drawn = drawSetting(this.dice, options.spares)
    this.setting = { ...drawn, ...fixed, spec: { ...drawn.spec, ...fixed.spec } }
    const { spec, assignor, sets, threads, layout, channel, lookalike, skewMs } = this.setting
    this.stage = new Stage(this.dice.random, {
      protocol: spec.protocol,
      partitions: 12,
      assignor,
      settings: brokerSettings,
    })
    this.hadSpares = spec.spares > 0
    this.startedAt = this.stage.clock.now
    this.log(() => JSON.stringify(this.setting))
    if (this.trace) trace(this)
    this.witness = new Witness(this)
    this.channel = new Channel(this, !channel)
    if (spec.mode === 'Proxy') this.stage.channel = this.channel
    this.operator = new TroubledOperator(this, 'shop')
    this.operator.skewMs = skewMs
    const statefulSets = sets.map(({ name }) => name)
    this.create(
      this.name,
      specSchema.parse({ groupId, statefulSets, kafka: { bootstrapServers: ['kafka:9092'] }, ...spec }),
    )
    this.operator.start()

    const deploy = (set, template) =>
      this.stage.deploy({ partition: 0, maxUnavailable: 1, minReadyMs: 0, ...set, template })
    this.sets = sets.map((set) => deploy(set, this.#template()))
    // With ids by pod name, our app-1 would use the very same id for a thread.
    this.idsMayCollide = lookalike && spec.instanceIdTemplate !== undefined
    if (lookalike && !(this.idsMayCollide && (threads > 1 || layout === 'twoApps'))) {
      const theirs = {
        labelled: false,
        identity: 'pod name',
        containers: layouts.alone,
        threads: 1,
        obstacle: undefined,
      }
      deploy({ name: 'app-1', start: 0, replicas: 1, ordered: true }, { ...this.#template(), ...theirs })
    }
  }

  #template() {
    const { between } = this.dice
    const { layout, identity, threads, stockBackoff } = this.setting
    return {
      labelled: true,
      containers: layouts[layout],
      identity,
      threads,
      sessionTimeoutMs: 12_000,
      longestBackoffMs: stockBackoff ? undefined : 1000,
      obstacle: (pod, { consumes }) => {
        const obstacle = this.blocked.get(pod)
        return consumes || obstacle === 'Unschedulable' ? obstacle : undefined
      },
      timing: (crashes, { name }) => ({
        startMs: between(crashes > 0 ? 600 : 100, 1200) + this.slownessMs,
        joinMs: between(20, 1200),
        threadMs: between(0, 600),
        closeMs: between(0, 900),
        exitMs: between(0, name === 'istio-proxy' ? 2000 : 900),
        // The kubelet takes the pod's sandbox down first.
        goneMs: between(150, 600),
        reportMs: between(0, 400),
      }),
    }
  }

  create(name, spec) {
    const { api, clock } = this.stage
    api.apply({ name, namespace: 'shop', uid: `uid-${api.version}`, generation: 1, createdAt: clock.now, spec })
  }

  configure(spec) {
    this.hadSpares ||= spec.spares > 0
    const { resource } = this
    this.stage.api.apply({ ...resource, generation: resource.generation + 1, spec: { ...resource.spec, ...spec } })
  }

  /** As the API server has it. */
  get resource() {
    return this.stage.api.objects.resources.get(this.name)
  }

  get spec() {
    return this.resource.spec
  }

  get status() {
    return this.resource?.status
  }

  /** The pods that should be parked when the group is at rest. */
  get spares() {
    const count = this.setting.channel ? this.spec.spares : 0
    return this.sets.flatMap(({ spec, pods }) =>
      [...pods].filter(([ordinal]) => isSpareOrdinal(spec, ordinal, count)).map(([, kubelet]) => kubelet),
    )
  }

  get seated() {
    const { spares } = this
    return this.kubelets.filter((kubelet) => !spares.includes(kubelet))
  }

  /** Only one container can be the consumer's. */
  get hasOneApp() {
    return ['alone', 'mesh'].includes(this.setting.layout) || this.spec.containers !== undefined
  }

  get kubelets() {
    const kubelets = []
    for (const { pods } of this.sets) for (const kubelet of pods.values()) kubelets.push(kubelet)
    return kubelets
  }

  log(line: () => string) {
    this.trace?.(`${((this.stage.clock.now - this.startedAt) / 1000).toFixed(3).padStart(8)} ${line()}`)
  }

  /** Names the invariant first, so that failures can be told apart. */
  expect(holds: unknown, invariant: string, detail?: () => string) {
    if (!holds) throw new Violation(`${invariant}: ${detail?.() ?? ''}`)
  }

  run(ms: number) {
    return this.stage.clock.run(ms)
  }

  /** Returns whether the condition came to hold in time. */
  runUntil(holds: () => unknown, limitMs: number, stepMs?: number) {
    return this.stage.clock.runUntil(holds, limitMs, stepMs)
  }

  /** Cuts a pod's node off from Kubernetes and the operator, and returns how to bring it back. */
  loseNode(kubelet, off: boolean) {
    const reconnect = kubelet.sidecar && this.channel.cutOff(kubelet.sidecar)
    kubelet.connect(false)
    if (off) kubelet.powerOff()
    return () => {
      reconnect?.()
      kubelet.connect(true)
    }
  }

  rollOut(set, change = {}) {
    set.edit({ template: { ...set.spec.template, ...change } })
  }
}
