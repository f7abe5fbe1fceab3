import { randomBytes } from 'node:crypto'
import { setMaxListeners } from 'node:events'
import type { BrokerPod } from '../../demo/broker-pod.ts'
import type { BundledCoordinator } from '../../lab/bundled-coordinator.ts'
import type { Kafka } from '../../lab/kafka/index.ts'
import { labKafka } from '../../lab/lab.ts'
import { App } from './app.ts'
import { Group } from './broker.ts'
import { kube, ref } from './kube.ts'
import { manifestsOf, type Variation } from './manifests.ts'
import { Mirror } from './mirror.ts'
import { Output } from './output.ts'
import { Traffic } from './traffic.ts'
import { until } from './until.ts'

export interface Setting {
  /** By default the lab's. */
  kafka?: Kafka | BundledCoordinator | BrokerPod
  /** Set both to join another scenario's group. The topic is then not created. */
  groupId?: string
  topic?: string
}

/** A namespace that enforces the restricted Pod Security level, with a topic and a group of the same name. */
export class Scenario {
  namespace: string
  groupId: string
  topic: string
  kafka: Kafka
  group: Group
  pods: Mirror
  statefulSets: Mirror
  resources: Mirror
  output: Output
  apps: App[] = []
  /** The partitions of the topic. Set it before the first `deploy` or `produce`. */
  partitions = 12
  /** How often a producer writes to each. */
  intervalMs = 1000
  #topicCreated?: Promise<unknown>
  #traffic: Traffic[] = []
  #end = new AbortController()

  static async open(name: string, setting: Setting = {}) {
    const namespace = `${name}-${randomBytes(3).toString('hex')}`
    const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' }
    await kube.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace, labels } })
    await until('the default service account', () => kube.get(ref('ServiceAccount', namespace, 'default')))
    return new Scenario(namespace, setting)
  }

  constructor(namespace: string, { kafka = labKafka(), groupId = namespace, topic }: Setting) {
    const { signal } = this.#end
    setMaxListeners(0, signal)
    this.namespace = namespace
    this.groupId = groupId
    this.topic = topic ?? namespace
    if (topic) this.#topicCreated = Promise.resolve()
    this.kafka = kafka as Kafka
    this.group = new Group(this.kafka, groupId, signal)
    this.output = new Output(signal)
    this.pods = new Mirror(ref('Pod', namespace), signal)
    this.pods.onChange = (pod) => this.output.notice(pod)
    this.statefulSets = new Mirror(ref('StatefulSet', namespace), signal)
    this.resources = new Mirror(ref('ConsumerGroup', namespace), signal)
  }

  /** Aborted when the scenario ends. */
  get signal() {
    return this.#end.signal
  }

  #createTopic() {
    this.#topicCreated ??= this.kafka.createTopic(this.topic, this.partitions)
    return this.#topicCreated
  }

  /** An example consumer of which nothing is applied yet. */
  async define(example: string, variation?: Variation) {
    await this.#createTopic()
    const app = new App(this, manifestsOf(example, this, variation))
    this.apps.push(app)
    return app
  }

  /** Applies the ConsumerGroup, then the StatefulSet, and waits until the group has settled. */
  async deploy(example: string, variation: Variation & { members?: number } = {}) {
    const app = await this.define(example, variation)
    if (variation.seatkeeper !== false) await app.createResource()
    await app.createStatefulSet()
    await this.settled(variation.members)
    return app
  }

  /** Waits until every StatefulSet has rolled out and the group is Stable with these members: by default one per seat. */
  async settled(members?: number) {
    const running = this.apps.filter((app) => app.exists)
    for (const app of running) await app.rolledOut()
    await this.stable(members ?? running.reduce((sum, app) => sum + app.seats, 0))
  }

  /** Waits until the broker calls the group Stable with so many members, or Empty with none. */
  stable(count: number) {
    return until(`a stable group of ${count}`, async () => {
      const group = await this.group.describe()
      const atRest = count === 0 || group.state === 'Stable'
      if (atRest && group.members.length === count) return group
      throw new Error(
        `It is ${group.state}, with ${group.members.map((member) => member.instanceId ?? member.memberId)}`,
      )
    })
  }

  /** Starts a producer, on the scenario's topic or on another that exists. */
  async produce(topic = this.topic, partitions = this.partitions) {
    await this.#createTopic()
    const traffic = new Traffic(this.kafka, topic, partitions, this.output, this.intervalMs)
    this.#traffic.push(traffic)
    return traffic
  }

  /** The namespace's Events, oldest first. */
  async events() {
    const events = await kube.list(ref('Event', this.namespace))
    return events.sort((a, b) => a.metadata.resourceVersion - b.metadata.resourceVersion)
  }

  /** Stops watching and producing, and leaves the pods running. */
  async leave() {
    this.#end.abort()
    await Promise.all(this.#traffic.map((traffic) => traffic.stop()))
  }

  async close() {
    await this.leave()
    // The namespace controller waits five seconds before it starts, and the next scenario needs the processor.
    await kube.delete(ref('StatefulSet', this.namespace))
    await kube.delete(ref('Pod', this.namespace), { gracePeriodSeconds: '1' })
    await kube.delete(ref('Namespace', undefined, this.namespace))
  }
}
