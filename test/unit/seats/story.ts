import { injectionDigest } from '../../../seats/admission/injection.ts'
import { specSchema } from '../../../seats/model/resource.ts'
import { statusSchema } from '../../../seats/model/status.ts'
import { plan } from '../../../seats/plan.ts'
import { afterActions } from '../../../seats/report/outcome.ts'

export const START = Date.parse('2030-01-01T00:00:00Z')

export function resourceWith(spec = {}, more = {}): any {
  const base = { groupId: 'orders', statefulSets: ['app'], kafka: { bootstrapServers: ['kafka:9092'] } }
  const identity = { name: 'orders', namespace: 'shop', uid: 'uid', generation: 1, createdAt: START }
  return { ...identity, spec: specSchema.parse({ ...base, ...spec }), ...more }
}

export const idOf = (ordinal) => `c.shop.app.${ordinal}`

/** A hand-driven world around the planner. It begins with every pod seated and one reconcile done. */
export class Story {
  now = START
  set: any
  otherSets: any[] = []
  pods = new Map<string, any>()
  kafka: any
  world: any = {}
  resource: any
  notices: any[] = []
  /** By pod UID. */
  reports = new Map<string, any>()
  /** The last plan, and how many plans have held a member. */
  plan: any
  holds = 0
  #serial = 0
  #observedAt?: number

  constructor({ replicas = 3, spec = {}, set = {}, pod = {}, containers = ['app'] }: any = {}) {
    this.resource = resourceWith(spec)
    const flags = { deleting: false, ordered: false, rolling: false, labelled: true }
    this.set = { name: 'app', start: 0, replicas, partition: 0, minReadyMs: 0, containers, ...flags, ...set }
    const { protocol } = this.resource.spec
    this.kafka = { clusterId: 'k', protocol, state: 'Stable', assignor: 'range', generation: 1, members: [] }
    this.kafka.partitionCounts = { orders: replicas }
    for (let ordinal = 0; ordinal < replicas; ordinal++) this.start(ordinal, { shutGates: [], ...pod }).join(ordinal)
    this.reconcile(20)
    this.reconcile(20)
    this.notices = []
  }

  get status() {
    return this.resource.status
  }

  get ready() {
    const { status, reason } = this.status.conditions[0]
    return `${status} ${reason}`
  }

  get diagnosed() {
    return this.status.diagnoses.map(({ reason }) => reason)
  }

  pod = (ordinal) => this.pods.get(`app-${ordinal}`)
  seat = (ordinal) => this.status.seats.find(({ pod }) => pod === `app-${ordinal}`)
  #uuid = () => `${++this.#serial}`.padStart(32, '0')

  start(ordinal, more = {}) {
    this.now += 1
    this.pods.set(`app-${ordinal}`, {
      ...{ name: `app-${ordinal}`, uid: this.#uuid(), createdAt: this.now, node: `node-${ordinal}` },
      ...{ finished: false, unschedulable: false, ready: true, labelled: true, shutGates: ['orders'] },
      ...{ instanceId: idOf(ordinal), sessionTimeoutMs: this.status?.sessionTimeoutMs ?? 60_000 },
      injections: { orders: injectionDigest(this.resource.spec) },
      containers: this.set.containers.map((name) => ({ name, state: 'running', runs: 1 })),
      revision: this.set.revision,
      initContainers: [],
      ...more,
    })
    return this
  }

  container = (ordinal, wanted = 'app') => this.pod(ordinal).containers.find(({ name }) => name === wanted)

  /** A new pod whose app waits for the given reason. */
  stall(ordinal, reason) {
    Object.assign(this.start(ordinal, { ready: false }).container(ordinal), { state: 'waiting', reason, runs: 0 })
    return this
  }

  join(ordinal, instanceId: any = this.pod(ordinal)?.instanceId ?? idOf(ordinal), more = {}) {
    const epoch = this.kafka.protocol === 'Consumer' ? 1 : undefined
    const member = { memberId: this.#uuid(), instanceId, topics: ['orders'], assignment: { orders: [ordinal] }, epoch }
    this.leave(instanceId).kafka.members.push({ ...member, ...more })
    return this
  }

  leave(instanceId) {
    this.kafka.members = this.kafka.members.filter((member) => member.instanceId !== instanceId)
    return this
  }

  rebalance() {
    Object.assign(this.kafka, { state: 'Stable', generation: this.kafka.generation + 1 })
    return this
  }

  terminate(ordinal) {
    this.pod(ordinal).deletedAt = this.now
    return this
  }

  exit(ordinal, name?) {
    this.container(ordinal, name).state = 'terminated'
    return this
  }

  backOff(ordinal, name?) {
    Object.assign(this.container(ordinal, name), { state: 'waiting', reason: 'CrashLoopBackOff' })
    return this
  }

  revive(ordinal, name?) {
    const container = this.container(ordinal, name)
    Object.assign(container, { state: 'running', reason: undefined, runs: container.runs + 1 })
    return this
  }

  /** The pod's sidecar reports the present member of a seat, by default its own. */
  report(ordinal, state, seat = ordinal) {
    const { memberId, instanceId } = this.kafka.members.find((member) => member.instanceId === idOf(seat))
    const slots = [{ groupId: 'orders', instanceId, memberId, state }]
    this.reports.set(this.pod(ordinal).uid, { terminating: false, slots })
    return this
  }

  remove(ordinal) {
    this.pods.delete(`app-${ordinal}`)
    return this
  }

  /** A whole planned restart that takes this long. */
  restart(ordinal, seconds) {
    this.terminate(ordinal).reconcile(0)
    this.remove(ordinal).start(ordinal).wait(seconds)
    return this.join(ordinal).reconcile(0)
  }

  /** Lets time pass, plans, and carries the actions out. */
  reconcile(seconds = 1): any[] {
    this.now += seconds * 1000
    const { now, resource, kafka } = this
    const held = new Set(this.plan?.hold?.members.map(({ memberId }) => memberId))
    this.plan = plan({
      ...{ now, resource, kafka, lastObservedAt: this.#observedAt, clusterName: 'c', webhookReady: true },
      ...{ overlapping: [], deployments: [], unreachableNodes: [], pods: [...this.pods.values()] },
      ...{ held, reports: this.reports },
      statefulSets: [...(this.set ? [this.set] : []), ...this.otherSets],
      ...this.world,
    })
    const { actions, status, notices, hold } = this.plan
    if (hold?.members.length) this.holds++
    resource.status = status
    this.notices.push(...notices)
    for (const action of actions) this.#carryOut(action)
    // What is stored must be all that the planner needs.
    resource.status = statusSchema.parse(JSON.parse(JSON.stringify(resource.status)))
    this.#observedAt = now
    return actions
  }

  /** One reconcile a second. Returns all their actions. */
  wait(seconds): any[] {
    return Array.from({ length: seconds }, () => this.reconcile()).flat()
  }

  #carryOut(action) {
    const outcome = afterActions({ status: this.status, notices: [] }, [action], this.now)
    this.resource.status = outcome.status
    this.notices.push(...outcome.notices)
    if (action.type === 'openGate') this.pods.get(action.pod).shutGates = []
    if (action.type !== 'release') return
    for (const { instanceId } of action.seats.flatMap(({ members }) => members)) this.leave(instanceId)
    this.rebalance()
  }
}

export const only = (type, actions) => actions.filter((action) => action.type === type)

/** Each release as one list of "instance id: reason". */
export const releases = (actions) =>
  only('release', actions).map(({ seats }) =>
    seats.flatMap(({ members, reason }) => members.map(({ instanceId }) => `${instanceId}: ${reason}`)),
  )
