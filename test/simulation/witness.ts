import { parseDuration } from '../../seats/model/duration.ts'
import { away } from '../../seats/model/world.ts'
import { groupId } from '../../simulator/group/broker.ts'

/** A consumer that has let go of a seat runs on. It is parked, another member, or on its way to be one. */
function hasLetGo({ parked, reading, connection, memberId: own }, memberId) {
  const slot = connection.standby?.slotReports().find((each) => each.memberId === memberId)
  return parked || (connection.knownAs ?? own) !== memberId || (reading.length === 0 && slot?.state === 'Left')
}

/** Knows the truth that the planner has to infer, and holds each plan and each request against it as it happens. */
export class Witness {
  /** Each request that removed a member. */
  releases: { at: number; pods: string[] }[] = []
  events = []
  /** Requests that change a group or a pod, and those of them that are not for a gate. */
  actions = 0
  interventions = 0
  replacements = 0
  statusWrites = 0
  refusedWrites = 0
  /** Processes that outlived the forced deletion of their pods. Each of their consumers may be removed once. */
  zombies = new Set()
  #removed = new Map()
  #heldSince = new Map<string, number>()
  /** When Kafka last accepted a heartbeat from the operator, by instance id. */
  #heldAt = new Map<string, number>()
  #lastCommands = new Map()
  #observed
  #terms = 0
  /** The term in which each status was sent. */
  #writers = new Map()
  #lastWriter = 0
  #history

  constructor(history) {
    this.#history = history
    history.stage.api.watchers.push(({ kind, object }) => kind === 'resources' && object && this.#stored(object))
  }

  /** Puts itself between one term's loop and its ports. */
  watch(ports) {
    const { plan, perform, store } = ports
    const history = this.#history
    const term = ++this.#terms
    ports.plan = (world) => this.#planned(world, plan(world))
    ports.perform = {
      command: (podUid, command) => {
        this.#commanded(podUid, command)
        perform.command(podUid, command)
      },
      openGate: (key, action) => {
        this.actions++
        history.log(() => `action ${JSON.stringify(action)}`)
        return perform.openGate(key, action)
      },
      replacePod: (key, action) => {
        this.replacements++
        this.arriving('replace', action)
        return perform.replacePod(key, action)
      },
    }
    ports.store = {
      ...store,
      status: (resource, status, version) => {
        this.statusWrites++
        this.#writers.set(status, term)
        return store.status(resource, status, version).then((written) => {
          if (!written) this.refusedWrites++
          return written
        })
      },
      record: (_, { status }) => history.calm && this.#recorded(status),
      event: (_, event) => {
        this.events.push(event)
        history.log(() => `event ${event.reason}: ${event.message}`)
      },
    }
    return ports
  }

  #commanded(podUid, { epoch, role, seat, free }) {
    const history = this.#history
    const line = `command ${podUid.slice(-8)} ${epoch} ${role} ${seat} ${free ? `[${free}]` : ''}`
    if (this.#lastCommands.get(podUid) !== line) history.log(() => line)
    this.#lastCommands.set(podUid, line)
    const stored = history.status?.commands?.some((each) => podUid.startsWith(each.podUid) && each.epoch >= epoch)
    history.expect(stored || !history.calm, 'A command is stored before it is sent', () => line)
  }

  /** The API server has stored a resource. */
  #stored({ status }) {
    const term = this.#writers.get(status)
    if (term === undefined) return
    this.#history.expect(term >= this.#lastWriter, "A deposed leader's write never replaces the next leader's")
    this.#lastWriter = term
    this.#writers.delete(status)
  }

  /**
   * Kafka keeps no trace of an id that was freed and taken back. So if the answer is lost, or the leader with it, nobody
   * can know that it happened.
   */
  freeingUntraceable() {
    for (const [consumer, request] of this.#removed) if (request === 'vacate') this.#removed.delete(consumer)
  }

  /** Somebody has deleted the status, which is all that a new leader knows of the past. */
  statusLost() {
    this.#removed.clear()
  }

  /** A request is about to take effect. */
  arriving(request, subject) {
    const history = this.#history
    this.actions++
    this.interventions++
    history.log(() => `action ${request} ${[subject].flat().map((each) => each?.memberId ?? JSON.stringify(each))}`)
    const pods = request === 'remove' || request === 'vacate' ? this.#removing([subject].flat(), request) : []
    if (request === 'remove' && pods.length > 0) this.releases.push({ at: history.stage.clock.now, pods })
  }

  heartbeatAnswered({ memberId, instanceId }, answer) {
    const history = this.#history
    const { now } = history.stage.clock
    const { running } = this.#own(memberId)
    if (answer !== 'done') return
    this.#heldAt.set(instanceId, now)
    if (running || !history.calm) return this.#heldSince.delete(memberId)
    if (!this.#heldSince.has(memberId)) this.#heldSince.set(memberId, now)
    const heldMs = now - this.#heldSince.get(memberId)
    history.expect(heldMs <= parseDuration(history.spec.hold.max) + 500, 'No hold outlasts hold.max', () => memberId)
  }

  #planned({ resource, kafka, overlapping }, planned) {
    const history = this.#history
    const { status, wakeInMs, actions, hold } = planned
    history.expect(wakeInMs > 0 && wakeInMs <= 10_000, 'The planner wakes again within 10 s')
    this.#observed = kafka ?? this.#observed
    const outranked = overlapping.some(({ createdAt }) => createdAt < resource.createdAt)
    if (resource.spec.suspend || outranked) {
      const idle = actions.every(({ type }) => type === 'openGate') && !hold?.members.length
      history.expect(idle, `A ${outranked ? 'younger duplicate' : 'suspended resource'} acts on nothing`)
    }
    if (!kafka) {
      const ready = status.conditions.find(({ type }) => type === 'Ready')
      const unknown = ready.status !== 'True' && status.seats.every(({ state }) => state === 'Unknown')
      history.expect(unknown, 'What is unknown reads Unknown', () => JSON.stringify(status))
    }
    return planned
  }

  #recorded({ seats }) {
    const history = this.#history
    for (const { pod, instanceId, suffixes = [''], state } of seats) {
      const accepted = state !== 'Held' || history.stage.clock.now - this.#heldAt.get(instanceId + suffixes[0]) < 3100
      history.expect(accepted, 'A seat reads Held only while its heartbeats are accepted', () => pod)
    }
  }

  #own(memberId) {
    const history = this.#history
    const consumer = history.stage.broker.holderOf(memberId)
    const { podName } = consumer.host
    const ours = history.sets.some(({ spec }) => podName.slice(0, podName.lastIndexOf('-')) === spec.name)
    history.expect(ours, 'Only its own members are touched', () => memberId)
    return consumer
  }

  /** Returns the pods of those that are still in the group. */
  #removing(members, request) {
    const history = this.#history
    const present = history.stage.broker.engine.describe(groupId).members
    const hit = present.filter(({ memberId }) => members.some((member) => member.memberId === memberId))
    return hit.map(({ memberId }) => {
      const consumer = this.#own(memberId)
      if (consumer.running && !(history.hadSpares && hasLetGo(consumer, memberId))) {
        history.expect(this.zombies.has(consumer.host), 'No member of a running consumer is removed', () => memberId)
        // Nobody can know of a return that came after the group was observed.
        const seen = this.#observed.members.find((member) => member.memberId === memberId)
        const cameBack = this.#removed.has(consumer) && seen?.epoch !== away
        history.expect(!cameBack, 'A member that came back is not removed again', () => memberId)
        this.#removed.set(consumer, request)
      }
      return consumer.host.podName
    })
  }
}
