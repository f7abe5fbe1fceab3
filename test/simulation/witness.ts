import { parseDuration } from '../../seats/model/duration.ts'
import { away } from '../../seats/model/world.ts'
import { groupId } from '../../simulator/group/broker.ts'

/** Knows the truth that the planner has to guess, and holds each action against it as it happens. */
export class Witness {
  /** Each request that removed a member. */
  releases: { at: number; pods: string[] }[] = []
  actions = 0
  statusWrites = 0
  refusedWrites = 0
  events = []
  replacements = 0
  /** Processes that outlived the forced deletion of their pods. Each of their consumers may be removed once. */
  zombies = new Set()
  #removed = new Set()
  #heldSince = new Map<string, number>()
  #history

  constructor(history) {
    this.#history = history
    const { broker, api } = history.stage
    // Nothing tells a zombie's member from that of a process which the pod has started, so each start allows one removal.
    api.watchers.push(() => {
      for (const consumer of this.#removed)
        if ((api.objects.pods.get(consumer.host.podName)?.containers[0].state ?? 'waiting') !== 'waiting')
          this.#removed.delete(consumer)
    })
    if (!history.trace) return
    broker.watchers.push(({ event, cause, generation, memberId = '' }) =>
      history.log(() => `kafka ${event} (${cause}) generation ${generation} ${memberId}`),
    )
    const shown = new Map()
    api.watchers.push(() => {
      for (const name of new Set([...shown.keys(), ...api.objects.pods.keys()])) {
        const pod = api.objects.pods.get(name)
        if (pod === shown.get(name)) continue
        shown.set(name, pod)
        const [{ state, reason }] = pod?.containers ?? [{ state: 'gone' }]
        const facts = [pod?.uid.slice(-8), state, reason, pod?.ready && 'ready', pod?.deletedAt && 'deleted']
        history.log(() => `pod ${name} ${facts.filter(Boolean).join(' ')}`)
      }
    })
  }

  planned(world, { status, wakeInMs }) {
    const history = this.#history
    this.holdMaxMs = parseDuration(world.resource.spec.hold.max)
    history.expect(wakeInMs > 0 && wakeInMs <= 5000, 'The planner looks again within 5 s')
    if (world.kafka) return
    const ready = status.conditions.find(({ type }) => type === 'Ready')
    const unknown = ready.status !== 'True' && status.seats.every(({ state }) => state === 'Unknown')
    history.expect(unknown, 'What is unknown reads Unknown', () => JSON.stringify(status))
  }

  watch(ports) {
    const { plan, perform, store } = ports
    const history = this.#history
    return {
      ...ports,
      plan: (world) => {
        const planned = plan(world)
        this.planned(world, planned)
        return planned
      },
      perform: {
        openGate: (key, action) => {
          this.actions++
          history.log(() => `action ${JSON.stringify(action)}`)
          return perform.openGate(key, action)
        },
        replacePod: (key, action) => {
          this.arrives('replace', action)
          return perform.replacePod(key, action)
        },
      },
      store: {
        ...store,
        status: (resource, status, version) => {
          this.stored(status)
          return store.status(resource, status, version).then((written) => {
            if (!written) this.refusedWrites++
            return written
          })
        },
        event: (_, event) => {
          this.events.push(event)
          history.log(() => `event ${event.reason}: ${event.message}`)
        },
      },
    }
  }

  arrives(request, subject) {
    const history = this.#history
    this.actions++
    history.log(() => `action ${request} ${JSON.stringify(subject)}`)
    const { now } = history.stage.clock
    history.expect(
      this.suspendedAt === undefined || now - this.suspendedAt < 9000,
      'A suspended resource acts on nothing',
    )
    if (request === 'remove' && this.#removing(subject))
      this.releases.push({ at: now, pods: subject.map(({ memberId }) => this.#own(memberId).host.podName) })
    if (request === 'vacate') this.#removing([subject])
    if (request === 'replace') this.replacements++
    if (request === 'heartbeat') this.#holding([subject])
  }

  /** The operator cannot know what it failed to record, so it may remove a zombie's member once more. */
  unrecorded() {
    this.#removed.clear()
  }

  stored(status) {
    const before = this.#history.status
    if (this.countsWrites && JSON.stringify(status) !== JSON.stringify(before)) this.statusWrites++
    if (!this.#history.trace) return
    const line = (each) => each?.seats.map((seat) => JSON.stringify(seat)) ?? []
    for (const seat of line(status)) if (!line(before).includes(seat)) this.#history.log(() => `seat ${seat}`)
  }

  #own(memberId) {
    const history = this.#history
    const consumer = history.stage.broker.holderOf(memberId)
    const ours = history.sets.some(({ spec }) => consumer.host.podName.replace(/-\d+$/, '') === spec.name)
    history.expect(ours, 'Only its own members are touched', () => memberId)
    return consumer
  }

  /** Returns whether any of them is still in the group. */
  #removing(members) {
    const history = this.#history
    const present = history.stage.broker.engine.describe(groupId).members
    const hit = present.filter(({ memberId }) => members.some((member) => member.memberId === memberId))
    for (const { memberId, epoch } of hit) {
      const consumer = this.#own(memberId)
      if (!consumer.host.alive || (epoch === away && !consumer.running)) continue
      history.expect(this.zombies.has(consumer.host), 'No member of a running process is removed', () => memberId)
      const returned = this.#removed.has(consumer) && consumer.running && epoch !== away
      history.expect(!returned, 'A member that came back is not removed again', () => memberId)
      this.#removed.add(consumer)
    }
    return hit.length > 0
  }

  #holding(members) {
    const history = this.#history
    const { now } = history.stage.clock
    for (const { memberId } of members) {
      const { running } = this.#own(memberId)
      if (running || !history.calm) this.#heldSince.delete(memberId)
      else if (!this.#heldSince.has(memberId)) this.#heldSince.set(memberId, now)
      const heldMs = now - (this.#heldSince.get(memberId) ?? now)
      history.expect(heldMs <= this.holdMaxMs + 500, 'No hold outlasts hold.max', () => memberId)
    }
  }
}
