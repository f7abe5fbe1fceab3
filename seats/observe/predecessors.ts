// Kafka Streams does not leave its group on close. So when a pod is first injected, the rebalance that its new member
// starts waits a session timeout for the old dynamic one. That member may be removed if it is known to be this pod's.
import type { Observed } from '../model/context.ts'
import type { SeatMemory } from '../model/memory.ts'
import type { Member } from '../model/world.ts'
import { tagOf } from './roster.ts'
import { podKeyOf } from './runs.ts'
import type { Seat } from './seats.ts'

export interface Dynamic {
  record?: SeatMemory['dynamic']
  /** A member was put down to the pod in this reconcile, which a stale pod would make wrong for good. */
  isNew: boolean
  /** The dynamic members whose process this seat's present one has replaced. */
  predecessors: Member[]
}

/** By default a Streams client id holds the process id, which is kept in the state directory and locked there. */
const processIdPattern = /^(.+)-([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})-StreamThread-\d+-consumer$/

function processOf({ clientId = '' }: Member, groupId: string): string | undefined {
  const [, application, process] = processIdPattern.exec(clientId) ?? []
  return application === groupId ? process : undefined
}

/** Java writes every zero of an IPv6 address, and Kubernetes does not. */
const canonical = (address = ''): string =>
  URL.canParse(`tcp://[${address}]`) ? new URL(`tcp://[${address}]`).hostname : address

function indexBy(members: Member[], keyOf: (member: Member) => string | undefined): Map<string | undefined, Member[]> {
  const index = new Map<string | undefined, Member[]>()
  for (const member of members) {
    const key = keyOf(member)
    if (key) index.set(key, [...(index.get(key) ?? []), member])
  }
  return index
}

interface Lookup {
  byTag(tag: string): Member[]
  byAddress(address: string): Member[]
  byProcess(member: Member): Member[]
}

function dynamicOf({ pod, home, before, members }: Seat, { byTag, byAddress, byProcess }: Lookup): Dynamic {
  const podUid = pod ? podKeyOf(pod) : ''
  // A pod that is shutting down may have given its address to another already.
  const hasAddress = home.staying && !home.nodeLost && home.runs.some(({ running }) => running)
  const own = (hasAddress && pod?.addresses?.flatMap(byAddress)) || []
  const known = before?.dynamic?.members.flatMap(byTag) ?? []
  const [listed, listedUid] = own.length > 0 ? [own, podUid] : [known, before?.dynamic?.podUid ?? '']
  const tags = listed.map(({ memberId }) => tagOf(memberId)).sort()

  const successors = members.filter(({ holder }) => holder === 'Home' && pod?.instanceId !== undefined)
  const replaced = successors.length > 0 && listedUid !== podUid ? listed : []
  return {
    record: tags.length > 0 ? { podUid: listedUid, members: tags } : undefined,
    isNew: own.some((member) => !known.includes(member)),
    predecessors: [...new Set([...replaced, ...successors.flatMap(byProcess)])],
  }
}

/** Empty while the group has no dynamic member. */
export function dynamicMembersOf(seats: Seat[], foreign: Member[], { kafka, resource }: Observed): Map<Seat, Dynamic> {
  const dynamic = kafka.protocol === 'Classic' ? foreign.filter(({ instanceId }) => instanceId === undefined) : []
  if (dynamic.length === 0) return new Map()
  const { groupId } = resource.spec
  const tags = indexBy(dynamic, ({ memberId }) => tagOf(memberId))
  const hosts = indexBy(dynamic, ({ host }) => canonical(host))
  const processes = indexBy(dynamic, (member) => processOf(member, groupId))
  const lookup: Lookup = {
    byTag: (tag) => tags.get(tag) ?? [],
    byAddress: (address) => hosts.get(canonical(address)) ?? [],
    byProcess: (member) => processes.get(processOf(member, groupId)) ?? [],
  }
  return new Map(seats.map((seat) => [seat, dynamicOf(seat, lookup)]))
}
