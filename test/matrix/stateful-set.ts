import { randomBytes } from 'node:crypto'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, type TestContext, vi } from 'vitest'
import { connect } from '../../kafka/cluster.ts'
import type { Cluster, ClusterSettings, DescribedMember, StaticMember } from '../../kafka/cluster-api.ts'
import { expiries, type Kafka, rebalanceReasons } from '../lab/kafka/index.ts'
import { type App, type Group, groupsOf, variablesOf } from './app.ts'
import { admit, instanceIdAt, sessionTimeoutOf } from './injection.ts'
import { Pod } from './pod.ts'
import { startTraffic, topicOfValue } from './traffic.ts'

const PARTITIONS = 4
export const WAIT = { timeout: 150_000, interval: 250 }

const partitionsOf = (members: DescribedMember[]) =>
  members
    .flatMap(({ assignment }) => Object.entries(assignment))
    .flatMap(([topic, numbers]) => numbers.map((number) => `${topic}/${number}`))
    .sort()

const everyPartitionOf = (topics: string[]) =>
  [...new Set(topics)]
    .flatMap((topic) => Array.from({ length: PARTITIONS }, (_, number) => `${topic}/${number}`))
    .sort()

/** An app's pods, with topics, groups and traffic of their own. Everything ends with the test. */
export class StatefulSet {
  name = `matrix-${randomBytes(4).toString('hex')}`
  cluster: Cluster
  /** By ordinal. */
  pods: Pod[] = []
  /** Each pod that there has been, with the release that it runs. */
  #releases = new Map<Pod, App>()
  #topics = new Set<string>()
  #traffic?: Awaited<ReturnType<typeof startTraffic>>
  #volumes?: string
  #app: App
  #kafka: Kafka
  #settings: ClusterSettings

  constructor(
    test: TestContext,
    app: App,
    kafka: Kafka,
    settings: ClusterSettings = { bootstrapServers: kafka.servers() },
  ) {
    this.#app = app
    this.#kafka = kafka
    this.#settings = settings
    this.cluster = connect(settings)
    test.onTestFinished(() => this.#close())
    test.onTestFailed(() => {
      console.error([...[...this.#releases.keys()].map((pod) => pod.log()), ...this.rebalanceReasons()].join('\n'))
    })
  }

  get groups() {
    return groupsOf(this.#app, this.name)
  }

  /** Starts each pod once those before it read, so pod 0 leads a classic group. */
  async start(replicas: number) {
    await this.#createTopics()
    if (this.#app.copies) await this.#kafka.createTopic(variablesOf(this.#app, this.name).OUTPUT_TOPIC!)
    // Waits for the group's coordinator, which not every client does.
    await this.cluster.describe(this.name)
    if (this.#app.protocol) await this.cluster.setGroupTimeout(this.name, sessionTimeoutOf(this.#app))
    this.#volumes = await mkdtemp(join(tmpdir(), 'seatkeeper-matrix-'))
    this.#traffic = await startTraffic(this.#kafka, this.#topics, PARTITIONS)
    for (let ordinal = 0; ordinal < replicas; ordinal++) {
      if (ordinal > 0) await this.settled()
      await this.startPod(ordinal)
    }
  }

  async startPod(ordinal: number) {
    const pod = new Pod(await admit(this.#app, { statefulSet: this.name, ordinal }, this.#settings, this.#volumes!))
    this.#releases.set(pod, this.#app)
    await pod.start()
    this.pods[ordinal] = pod
  }

  /** Waits for a check to pass. An app that exits meanwhile fails the test at once. */
  async until(check: () => unknown, interval = WAIT.interval) {
    const exited = () => this.pods.filter((pod) => !pod.app!.running()).map((pod) => pod.spec.name)
    await vi.waitFor(() => exited().length > 0 || check(), { ...WAIT, interval })
    expect(exited(), 'apps that exited').toEqual([])
  }

  /**
   * Waits until the groups have exactly the pods' members, every partition of their topics has an owner that subscribes
   * to it, and each pod is reading its own. Returns the partitions by instance id.
   */
  async settled() {
    const seats: Record<string, Record<string, string[]>> = {}
    const readBefore = this.pods.map((pod) => pod.values().length)
    const check = async (group: Group) => {
      const { state, members } = await this.cluster.describe(group.id)
      const ids = this.pods.map((_, ordinal) => this.#ids(group, ordinal))
      expect(members.map((member) => member.instanceId).sort()).toEqual(ids.flat().sort())
      expect(state).toBe('Stable')
      expect(partitionsOf(members)).toEqual(everyPartitionOf(this.pods.flatMap((pod) => this.#topicsOf(pod, group))))
      for (const [ordinal, pod] of this.pods.entries()) {
        const own = partitionsOf(members.filter((member) => ids[ordinal]!.includes(member.instanceId!)))
        expect(own).not.toEqual([])
        expect(everyPartitionOf(this.#topicsOf(pod, group))).toEqual(expect.arrayContaining(own))
        expect(pod.partitionsRead(readBefore[ordinal])).toEqual(expect.arrayContaining(own))
      }
      seats[group.id] = Object.fromEntries(members.map((member) => [member.instanceId, partitionsOf([member])]))
    }
    await this.until(() => Promise.all(this.groups.filter((group) => group.declared).map(check)))
    // Otherwise a timeout may have done what was waited for.
    expect(this.groups.flatMap(({ id }) => expiries(this.#kafka.logFile, id))).toEqual([])
    return seats
  }

  async replace(ordinal: number, whileAway?: () => Promise<void>) {
    await this.pods[ordinal]!.stop()
    await whileAway?.()
    await this.startPod(ordinal)
  }

  /** Replaces each pod, the last first, and waits for it to read before the next goes. */
  async rollOut(whileAway?: (ordinal: number) => Promise<void>) {
    for (const ordinal of [...this.pods.keys()].reverse()) {
      await this.replace(ordinal, async () => whileAway?.(ordinal))
      await this.settled()
    }
  }

  /** Pods that start from now on subscribe to these topics. The earlier topics still get records. */
  async setTopics(topics: string[]) {
    this.#app = { ...this.#app, topics }
    await this.#createTopics()
  }

  /** Rolls out a release with other topics. After each pod, old and new code must both be reading all of theirs. */
  async release(topics: string[]) {
    await this.caughtUp()
    await this.setTopics(topics)
    for (const ordinal of [...this.pods.keys()].reverse()) {
      if (ordinal > 0 && this.#app.assignsLeadersTopics) await this.#replaceUnderOldLeader(ordinal)
      else {
        await this.replace(ordinal)
        await this.settled()
        await this.caughtUp()
      }
    }
  }

  /** Tells each running app to subscribe to its `LATER_TOPIC` as well. */
  async subscribeLater() {
    await this.setTopics(['a', 'later'])
    for (const pod of this.pods) {
      this.#releases.set(pod, this.#app)
      pod.app!.signal('SIGUSR2')
    }
  }

  /** Kills every sidecar and starts it again. Returns how long after its return the slowest pod read all its partitions. */
  async restartSidecars() {
    const seats = await this.settled()
    const restart = async (pod: Pod, ordinal: number) => {
      const own = this.groups.flatMap((group) => this.#ids(group, ordinal).flatMap((id) => seats[group.id]![id]!))
      await pod.sidecar!.stop('SIGKILL')
      await pod.startSidecar()
      const [returnedAt, readBefore] = [performance.now(), pod.values().length]
      await this.until(() => expect(pod.partitionsRead(readBefore)).toEqual(own.sort()), 50)
      return Math.round(performance.now() - returnedAt)
    }
    return Math.max(...(await Promise.all(this.pods.map(restart))))
  }

  /** Waits for a new commit on every partition, which shows that each consumer reaches its coordinator too. */
  async committing() {
    await this.#kafka.withAdmin(async (admin) => {
      const offsets = async () => {
        const groups = await Promise.all(
          this.groups.map(({ id, topics }) => admin.fetchOffsets({ groupId: id, topics })),
        )
        const each = groups.flat().flatMap(({ topic, partitions }) => partitions.map((at) => ({ topic, ...at })))
        return each.map(({ topic, partition, offset }) => `${topic}/${partition} at ${offset}`)
      }
      const before = await offsets()
      await this.until(async () => expect((await offsets()).filter((offset) => before.includes(offset))).toEqual([]))
    })
  }

  /** Stops the last pod and releases its seat as the operator would. Returns how long the others took to read its partitions. */
  async scaleDown() {
    await this.pods.pop()!.stop()
    const stoppedAt = performance.now()
    for (const group of this.groups) {
      const ids = this.#ids(group, this.pods.length)
      const { members } = await this.cluster.describe(group.id)
      const seat = members.filter((member) => ids.includes(member.instanceId!)) as StaticMember[]
      expect(await this.cluster.remove(group.id, seat, 'ScaledDown')).toEqual(ids.map(() => 'done'))
    }
    await this.settled()
    return Math.round(performance.now() - stoppedAt)
  }

  /** By the broker's log, per group. A classic rebalance counts from its start. */
  rebalances() {
    return this.groups.map(({ id }) =>
      Math.max(this.#kafka.rebalances(id), rebalanceReasons(this.#kafka.logFile, id).length),
    )
  }

  rebalanceReasons() {
    return this.groups.flatMap(({ id }) => rebalanceReasons(this.#kafka.logFile, id))
  }

  /** Every value that a pod has read, as often as it was read. */
  values() {
    return [...this.#releases.keys()].flatMap((pod) => pod.values())
  }

  /** What pods have read from topics that they do not subscribe to. */
  foreignValues() {
    return [...this.#releases.keys()].flatMap((pod) => {
      const topics = this.#topicsOf(pod)
      return pod.values().filter((value) => !topics.includes(topicOfValue(value)))
    })
  }

  /** Waits until some pod has read each record so far of the topics that the pods subscribe to. */
  async caughtUp() {
    const topics = this.pods.flatMap((pod) => this.#topicsOf(pod))
    const written = this.#traffic!.written.filter((value) => topics.includes(topicOfValue(value)))
    await this.until(() => {
      const read = new Set(this.values())
      expect(written.filter((value) => !read.has(value))).toEqual([])
    })
  }

  /** Ends the traffic, and waits until it has all been read. */
  async drain() {
    await this.#traffic!.stop()
    await this.caughtUp()
  }

  /** Such a group cannot settle while it has two releases. The new pod must still join, and the leader read on. */
  async #replaceUnderOldLeader(ordinal: number) {
    const before = (await this.cluster.describe(this.name)).members
    const completed = this.#kafka.rebalances(this.name)
    await this.replace(ordinal)
    await this.until(async () => {
      const { members } = await this.cluster.describe(this.name)
      const joined = members.filter((member) => !before.some(({ memberId }) => memberId === member.memberId))
      expect(joined.map((member) => member.instanceId)).toEqual(
        expect.arrayContaining(this.#ids(this.groups[0]!, ordinal)),
      )
      expect(this.#kafka.rebalances(this.name)).toBeGreaterThan(completed)
    })
    const leader = this.pods[0]!
    const readBefore = leader.values().length
    await this.until(() => expect(leader.topicsRead(readBefore)).toEqual(this.#topicsOf(leader).sort()))
  }

  async #createTopics() {
    for (const topic of this.groups.flatMap((group) => group.topics).filter((each) => !this.#topics.has(each))) {
      await this.#kafka.createTopic(topic, PARTITIONS)
      this.#topics.add(topic)
    }
  }

  /** What a pod subscribes to, in one group or in all. */
  #topicsOf(pod: Pod, group?: Group) {
    const groups = groupsOf(this.#releases.get(pod)!, this.name)
    return groups.filter(({ id }) => !group || id === group.id).flatMap(({ topics }) => topics)
  }

  #ids({ suffixes }: Group, ordinal: number) {
    return suffixes.map((suffix) => instanceIdAt({ statefulSet: this.name, ordinal }) + suffix)
  }

  async #close() {
    const pods = [...this.#releases.keys()]
    await Promise.all([...pods.map((pod) => pod.kill()), this.#traffic?.stop(), this.cluster.close()])
    if (this.#volumes) await rm(this.#volumes, { recursive: true })
  }
}
