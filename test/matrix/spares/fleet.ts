import { randomBytes } from 'node:crypto'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, type TestContext, vi } from 'vitest'
import { Objects } from '../../../demo/objects.ts'
import { connect } from '../../../kafka/cluster.ts'
import type { ClusterSettings } from '../../../kafka/cluster-api.ts'
import { expiries, type Kafka, rebalanceReasons } from '../../lab/kafka/index.ts'
import { readingOf } from '../../support/reading.ts'
import { type App, groupsOf, variablesOf } from '../app.ts'
import type { ClientProcess } from '../clients/process.ts'
import { admit, instanceIdAt, NAMING, resourcesOf } from '../injection.ts'
import { Pod } from '../pod.ts'
import { WAIT } from '../stateful-set.ts'
import { partitionOf, startTraffic } from '../traffic.ts'
import { Operator } from './operator.ts'

const PARTITIONS = 6

/** A StatefulSet of plain processes under an operator. The test plays its controller and the kubelet. */
export class Fleet {
  name = `spares-${randomBytes(4).toString('hex')}`
  app: App
  cluster
  operator: Operator
  objects: Objects
  /** By ordinal. */
  pods = new Map<number, Pod>()
  traffic: Awaited<ReturnType<typeof startTraffic>>
  /** False for an app whose pods are all seats, whatever the spec says. */
  parks = true
  #everyPod: Pod[] = []
  #runs: ClientProcess[] = []
  #kafka: Kafka
  #settings: ClusterSettings
  #volumes: string

  constructor(
    test: TestContext,
    app: Omit<App, 'mode'>,
    kafka: Kafka,
    settings = { bootstrapServers: kafka.servers() },
  ) {
    const { name } = this
    this.app = { mode: 'Proxy', spares: 1, ...app }
    this.#kafka = kafka
    this.#settings = settings
    this.cluster = connect(settings)
    const resources = resourcesOf(this.app, name, settings.bootstrapServers).map(({ status: _, ...fresh }) => fresh)
    this.objects = new Objects(name, resources)
    const tls = settings.tls && { ca: { text: settings.tls.ca } }
    this.operator = new Operator(this.objects, { ...settings, tls }, NAMING.cluster)
    test.onTestFinished(() => this.#close())
    test.onTestFailed(() => {
      const reasons = rebalanceReasons(kafka.logFile, name)
      console.error(
        [...this.#everyPod.map((pod) => pod.log()), ...reasons, ...this.operator.story.slice(-120)].join('\n'),
      )
    })
  }

  get resources() {
    return this.objects.resources
  }

  get status() {
    return this.resources[0].status
  }

  configure(change: object) {
    for (const { name, version, generation, spec } of this.resources)
      this.objects.update(name, version, { generation: generation + 1, spec: { ...spec, ...change } })
  }

  async start(replicas: number) {
    const topics = new Set(groupsOf(this.app, this.name).flatMap((group) => group.topics))
    for (const topic of topics) await this.#kafka.createTopic(topic, PARTITIONS)
    if (this.app.copies) await this.#kafka.createTopic(variablesOf(this.app, this.name).OUTPUT_TOPIC!)
    this.#volumes = await mkdtemp(join(tmpdir(), 'seatkeeper-spares-'))
    this.traffic = await startTraffic(this.#kafka, topics, PARTITIONS, 100)
    await this.operator.start()
    await this.until(() => expect(this.status?.group).toBeDefined())
    await this.scale(replicas)
    await this.settled()
  }

  async scale(replicas: number) {
    const before = this.objects.statefulSet.replicas
    this.objects.scale(replicas)
    for (let ordinal = before; ordinal < replicas; ordinal++) await this.create(ordinal)
    for (let ordinal = replicas; ordinal < before; ordinal++) await this.delete(ordinal)
  }

  /** With `app` false only its sidecar runs, as when the image is missing. */
  async create(ordinal: number, { app = this.app as App | false } = {}) {
    const { objects, resources, operator } = this
    const place = { statefulSet: this.name, ordinal }
    const uid = `${ordinal}-${randomBytes(3).toString('hex')}`
    const operated = { resources, set: objects.statefulSet, channel: operator.channel, token: uid }
    const pod = new Pod(await admit(app || this.app, place, this.#settings, this.#volumes, operated))
    this.#everyPod.push(pod)
    this.pods.set(ordinal, pod)
    objects.createPod(ordinal, { uid, instanceId: instanceIdAt(place), sessionTimeoutMs: this.status.sessionTimeoutMs })
    await pod.startSidecar()
    if (app) this.startApp(ordinal)
    else objects.setApp(ordinal, 'waiting', 'ImagePullBackOff')
  }

  startApp(ordinal: number) {
    const pod = this.pods.get(ordinal)!
    pod.startApp()
    this.#runs.push(pod.app!)
    this.objects.setApp(ordinal, 'running')
  }

  async crash(ordinal: number) {
    await this.pods.get(ordinal)!.app!.stop('SIGKILL')
    this.objects.setApp(ordinal, 'terminated')
  }

  async delete(ordinal: number, beforeSignal?: Promise<unknown>) {
    this.objects.markDeleted(ordinal)
    await this.pods.get(ordinal)!.stop(beforeSignal)
    this.pods.delete(ordinal)
    this.objects.removePod(ordinal)
  }

  /** The last pod first, and the next as soon as the gate has opened. */
  async rollOut() {
    for (const ordinal of [...this.pods.keys()].sort().reverse()) {
      await this.delete(ordinal)
      await this.create(ordinal)
      await this.until(() => expect(this.objects.pods.get(ordinal)!.ready).toBe(true), 20)
    }
  }

  until(check: () => unknown, interval = WAIT.interval) {
    return vi.waitFor(check, { ...WAIT, interval })
  }

  /** Waits until a pod has read a new record of every partition of a seat, by the broker's word. */
  async untilReads(ordinal: number, seat: number) {
    const pod = this.pods.get(ordinal)!
    const readBefore = pod.values().length
    const base = instanceIdAt({ statefulSet: this.name, ordinal: seat })
    await this.until(async () => {
      const groups = await Promise.all(this.resources.map(({ spec }) => this.cluster.describe(spec.groupId)))
      const partitions = groups
        .flatMap(({ members }) => members.filter(({ instanceId }) => instanceId?.startsWith(base)))
        .flatMap(({ assignment }) => Object.entries<number[]>(assignment))
        .flatMap(([topic, numbers]) => numbers.map((number) => `${topic}/${number}`))
      expect(partitions).not.toEqual([])
      expect(pod.partitionsRead(readBefore)).toEqual(expect.arrayContaining(partitions))
    })
  }

  /** Waits until each pod is in its place, every spare is armed, and every record so far has been read. */
  async settled() {
    const { replicas } = this.objects.statefulSet
    const seats = this.parks ? Math.max(1, replicas - this.resources[0].spec.spares) : replicas
    const inPlace = () => {
      for (const { status } of this.resources) {
        const states = Array.from({ length: replicas }, (_, ordinal) => (ordinal < seats ? 'Seated' : 'Parked'))
        expect(status.seats.map(({ state }) => state)).toEqual(states)
        expect(status.group.state).toBe('Stable')
        expect(status.conditions.find(({ type }) => type === 'Ready').status).toBe('True')
      }
      for (let ordinal = seats; ordinal < replicas; ordinal++) {
        const { standby } = this.operator.reportOf(ordinal)!
        expect(standby!.map(({ parked }) => parked.length > 0 && parked.every(({ armed }) => armed))).not.toContain(
          false,
        )
      }
    }
    await this.until(inPlace)
    for (let ordinal = 0; ordinal < seats; ordinal++) await this.untilReads(ordinal, ordinal)
    await this.caughtUp()
    await this.until(inPlace)
    const exited = [...this.pods].filter(([, pod]) => !pod.app!.running()).map(([ordinal]) => ordinal)
    expect(exited, 'apps that exited').toEqual([])
  }

  async caughtUp() {
    const written = [...this.traffic.written]
    await this.until(() => {
      const read = new Set(this.values())
      expect(written.filter((value) => !read.has(value))).toEqual([])
    })
  }

  values() {
    return this.#runs.flatMap((run) => run.records().map(({ value }) => value))
  }

  /** Plays an event, waits for the group to settle, and returns what it cost. No record is lost. */
  async costOf(event: () => Promise<unknown>) {
    const [since, before] = [Date.now(), this.#rebalances()]
    await event()
    await this.settled()
    const readings = this.#runs.flatMap((reader) =>
      reader.lines.flatMap((line, at) => {
        const record = line.startsWith('record ') && line.split(' ')[3]!
        return record ? { record, partition: partitionOf(record), at: reader.times[at], reader } : []
      }),
    )
    const expired = this.resources.flatMap(({ spec }) => expiries(this.#kafka.logFile, spec.groupId))
    expect(expired, 'sessions that ran out').toEqual([])
    return { rebalances: this.#rebalances() - before, ...readingOf(readings, since) }
  }

  /** A spare's or a seat's latest report on the first group. */
  reportOf(ordinal: number) {
    const { slots = [], standby = [] } = this.operator.reportOf(ordinal) ?? {}
    return { slots, seat: standby[0]?.seat }
  }

  async restartSidecar(ordinal: number) {
    const pod = this.pods.get(ordinal)!
    await pod.sidecar!.stop('SIGKILL')
    await pod.startSidecar()
  }

  /** Leaves a seat's pod stuck without its app, and waits until the given spare reads the seat. */
  async cover(seat: number, spare: number) {
    await this.delete(seat)
    await this.create(seat, { app: false })
    await this.untilReads(spare, seat)
  }

  #rebalances() {
    return this.resources.reduce((sum, { spec }) => sum + this.#kafka.rebalances(spec.groupId), 0)
  }

  async #close() {
    this.operator.stop()
    await Promise.all([...this.#everyPod.map((pod) => pod.kill()), this.traffic?.stop(), this.cluster.close()])
    if (this.#volumes) await rm(this.#volumes, { recursive: true })
  }
}
