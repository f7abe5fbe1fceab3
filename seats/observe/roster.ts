import type { Context } from '../model/context.ts'
import {
  basesOf,
  instanceIdWriter,
  isGloballyUnique,
  type Place,
  placeOf,
  placeReader,
  podNameOf,
  setNameOf,
} from '../model/identity.ts'
import type { CommandMemory, SeatMemory } from '../model/memory.ts'
import { type Pod, type StatefulSet, wants } from '../model/workload.ts'
import type { Member, World } from '../model/world.ts'
import { markSpares } from './spares.ts'

export type StaticMember = Member & { instanceId: string }

/** One pod ordinal, with all that belongs to it. */
export interface Entry {
  name: string
  ordinal: number
  instanceId: string
  /** The id that a new pod would get. */
  templateId: string
  /** Set only while the spec names the StatefulSet and that wants this ordinal. */
  wantedBy?: StatefulSet
  /** The StatefulSet, wanting it or not, unless that is gone or no longer named. */
  set?: StatefulSet
  pod?: Pod
  before?: SeatMemory
  members: StaticMember[]
  /** The stored command to this very pod. */
  command?: CommandMemory
  /** The pod has no seat of its own for now. Members that it still has are on their way out. */
  spare: boolean
}

export interface Roster {
  entries: Entry[]
  /** Members that belong to no seat. */
  foreign: Member[]
}

/** Member ids end in a UUID, whose tail is enough to know one again. */
export const tagOf = (memberId: string): string => memberId.slice(-12)

const isStatic = (member: Member): member is StaticMember => member.instanceId !== undefined

export const namedSets = ({ statefulSets, resource }: Pick<World, 'statefulSets' | 'resource'>): StatefulSet[] =>
  statefulSets.filter(({ name }) => resource.spec.statefulSets.includes(name))

/** Lists the seats and decides whose each member is. */
export function rosterOf(world: Context): Roster {
  const { spec, namespace } = world.resource
  const { last } = world
  const naming = { template: spec.instanceIdTemplate, cluster: world.clusterName, namespace }
  const templateIdOf = instanceIdWriter(naming)
  const sets = new Map(namedSets(world).map((set) => [set.name, set]))
  const pods = new Map(world.pods.map((pod) => [pod.name, pod]))
  const records = new Map(last?.seats.map((record) => [record.pod, record]))
  const commands = new Map(last?.commands?.map((command) => [command.pod, command]))
  const entries = new Map<string, Entry>()
  const byBase = new Map<string, Entry>()
  const byTag = new Map<string, Entry>()

  const enter = (place: Place): Entry => {
    const name = podNameOf(place)
    const known = entries.get(name)
    if (known) return known
    const set = sets.get(place.statefulSet)
    const pod = pods.get(name)
    const before = records.get(name)
    const templateId = templateIdOf(place)
    const instanceId = (pod ?? before)?.instanceId ?? templateId
    const wantedBy = wants(set, place.ordinal) ? set : undefined
    const stored = commands.get(name)
    const command = stored && pod?.uid.startsWith(stored.podUid) ? stored : undefined
    const { ordinal } = place
    const entry = {
      name,
      ordinal,
      instanceId,
      templateId,
      wantedBy,
      set,
      pod,
      before,
      command,
      spare: false,
      members: [],
    }
    entries.set(name, entry)
    byBase.set(instanceId, entry)
    for (const join of before?.joins ?? []) for (const tag of join.members) byTag.set(tag, entry)
    return entry
  }

  for (const { name, start, replicas } of sets.values())
    for (let ordinal = start; ordinal < start + replicas; ordinal++) enter({ statefulSet: name, ordinal })
  const remembered = [...records.keys(), ...(last?.released?.map(({ pod }) => pod) ?? [])]
  const unlisted = (names: Iterable<string>): Place[] =>
    [...names].filter((name) => !entries.has(name)).flatMap((name) => placeOf(name) ?? [])
  for (const place of unlisted(remembered)) enter(place)
  for (const place of unlisted(pods.keys())) if (spec.statefulSets.includes(place.statefulSet)) enter(place)

  let readPlace: ReturnType<typeof placeReader> | undefined
  const ownerById = (instanceId: string): Entry | undefined => {
    for (const base of basesOf(instanceId)) {
      const owner = byBase.get(base)
      if (owner) return owner
      readPlace ??= placeReader(naming, [...spec.statefulSets, ...world.statefulSets.map(({ name }) => name)])
      const place = readPlace(base)
      if (!place) continue
      // app-1-0 is pod 0 of a StatefulSet app-1 before it is thread 0 of pod app-1.
      if (!spec.statefulSets.includes(place.statefulSet)) return undefined
      // A seat that was never seen is ours only if nobody else could have made its id.
      return isGloballyUnique(naming.template) ? enter(place) : undefined
    }
    return undefined
  }

  const foreign: Member[] = []
  for (const member of world.kafka?.members ?? []) {
    const owner = isStatic(member) && (byTag.get(tagOf(member.memberId)) ?? ownerById(member.instanceId))
    if (owner) owner.members.push(member)
    else foreign.push(member)
  }
  markSpares(entries.values(), world)
  const inOrder = (a: Entry, b: Entry): number =>
    setNameOf(a.name) === setNameOf(b.name) ? a.ordinal - b.ordinal : setNameOf(a.name) < setNameOf(b.name) ? -1 : 1
  return { entries: [...entries.values()].sort(inOrder), foreign }
}
