import type { ClassicDescription, ConsumerDescription } from '../../coordinator/description.ts'
import { Engine } from '../../coordinator/engine.ts'
import type { Settings } from '../../coordinator/settings.ts'
import { isRebalance, type Transition } from '../../coordinator/transition.ts'
import type { Spec } from '../../seats/model/resource.ts'
import type { Observation } from '../../seats/model/world.ts'
import { clientsIdOf } from '../../sidecar/groups/tenure.ts'
import type { Clock } from '../clock.ts'
import { type Random, uniqueId } from '../random.ts'
import type { AssignorName } from './assignors.ts'
import type { Consumer } from './consumer.ts'
import { Ledger, type State } from './ledger.ts'
import { fromBytes } from './partition-bytes.ts'

export const groupId = 'group'
export const topic = 'topic'
const topics = [topic]

export interface GroupShape {
  protocol: Spec['protocol']
  partitions: number
  assignor: AssignorName
  /** By default a dynamic member leaves as it closes, and a partition has no state. */
  leavesOnClose?: boolean
  state?: State
  settings?: Partial<Settings>
}

type Shown = Omit<Observation, 'clusterId' | 'partitionCounts'>

function showClassic({ state, generation, protocolName, members }: ClassicDescription): Shown {
  return {
    protocol: 'Classic',
    state,
    assignor: protocolName || undefined,
    generation: state === 'Stable' ? generation : 'unknown',
    members: members.map(({ memberId, instanceId, assignment }) => ({
      memberId,
      instanceId,
      topics: state === 'Stable' ? topics : [],
      assignment: { [topic]: fromBytes(assignment) },
    })),
  }
}

function showConsumer({ state, epoch, assignor, members }: ConsumerDescription): Shown {
  return {
    protocol: 'Consumer',
    state,
    assignor,
    generation: epoch,
    members: members.map((member) => ({
      memberId: member.memberId,
      instanceId: member.instanceId,
      topics,
      assignment: { [topic]: member.assignment.get(topic) ?? [] },
      epoch: member.epoch,
    })),
  }
}

/** The engine with one group and one topic, and the truth about them that Kafka does not know. */
export class Broker {
  readonly clock: Clock
  readonly random: Random
  readonly shape: GroupShape
  readonly engine: Engine
  readonly ledger: Ledger
  readonly watchers: ((transition: Transition) => void)[] = []
  /** Those that run, member or not. */
  readonly consumers = new Set<Consumer>()
  rebalances = 0
  /** The consumer whose request the engine is handling. */
  caller?: Consumer
  readonly #holders = new Map<string, Consumer | undefined>()

  constructor(clock: Clock, random: Random, shape: GroupShape) {
    this.clock = clock
    this.shape = shape
    this.random = random
    this.ledger = new Ledger(clock, shape.partitions, shape.state)
    this.engine = new Engine({
      now: () => clock.now,
      partitionCount: () => shape.partitions,
      newId: () => this.newId(),
      settings: shape.settings,
      onTransition: (transition) => {
        if (isRebalance(transition)) this.rebalances++
        for (const watcher of this.watchers) watcher(transition)
      },
    })
    clock.follow(this.engine)
  }

  newId(): string {
    const id = uniqueId(this.random)
    this.#holders.set(id.slice(-12), this.caller)
    return id
  }

  /** The consumer for which a member id was made. */
  holderOf(memberId: string): Consumer | undefined {
    return this.#holders.get(clientsIdOf(memberId).slice(-12))
  }

  /** Every partition is read, every consumer is a member or parked, and no other member is left. */
  get atRest(): boolean {
    if (this.ledger.idle > 0 && this.consumers.size > 0) return false
    const { state = 'Empty', members = [] } = this.engine.describe(groupId) ?? {}
    const isLive = ({ memberId }: { memberId: string }): boolean => this.holderOf(memberId)?.running === true
    return (state === 'Stable' || state === 'Empty') && members.length === this.unparked && members.every(isLive)
  }

  get unparked(): number {
    let count = 0
    for (const { parked } of this.consumers) if (!parked) count++
    return count
  }

  /** What the operator gets to see. */
  observe(): Observation {
    const group = this.engine.describe(groupId)
    const none: Shown = { protocol: 'None', state: 'Dead', generation: 'unknown', members: [] }
    const shown = group ? (group.type === 'classic' ? showClassic(group) : showConsumer(group)) : none
    const classic = this.shape.protocol === 'Classic'
    const prefix = classic ? 'group' : 'group.consumer'
    const { settings } = this.engine
    return {
      clusterId: 'simulated',
      partitionCounts: shown.members[0]?.topics.length ? { [topic]: this.shape.partitions } : {},
      bounds: {
        minMs: settings[`${prefix}.min.session.timeout.ms`],
        maxMs: settings[`${prefix}.max.session.timeout.ms`],
      },
      groupTimeoutMs: classic ? undefined : this.engine.groupConfig(groupId)['consumer.session.timeout.ms'],
      ...shown,
    }
  }
}
