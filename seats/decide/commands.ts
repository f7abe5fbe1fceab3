// Turns "which pod holds which seat" into a command for each sidecar that is not doing that yet.
import type { Order } from '../model/action.ts'
import type { Observed } from '../model/context.ts'
import type { CommandMemory } from '../model/memory.ts'
import { type Command, isInUse, type Report, slotsIn, standbyIn } from '../model/report.ts'
import { isAbandoned } from '../observe/holders.ts'
import type { Seat } from '../observe/seats.ts'
import { sparesWanted } from '../observe/spares.ts'
import type { Covers } from './covers.ts'

type Wish = Pick<CommandMemory, 'role' | 'seat'>

/** A sidecar that is connected has obeyed within this time. */
const obeyMs = 5000
/** A command is kept for this long, since its age bounds the waits of a handover. */
const keptMs = 10_000

/** The command as it stands by the last holder's latest report. */
export function commandNow({ command, after }: Order, lastHolder: Report | undefined): Command {
  const { groupId, seat } = command
  if (after === undefined || seat === null) return command
  const standby = standbyIn(lastHolder, groupId)
  if (!standby || standby.seat === seat) return { ...command, free: [] }
  const slots = slotsIn(lastHolder, groupId, seat)
  const free = slots.filter((slot) => !isInUse(slot)).map(({ instanceId }) => instanceId)
  return slots.some(isInUse) ? { ...command, free } : command
}

/** Whether this pod may still be reading the seat. A spare that does not answer is fenced, and a seat's own pod is not. */
function isInTheWay(other: Seat, seat: Seat, young: boolean, { reports, resource }: Observed): boolean {
  const { pod, home } = other
  const holds =
    other === seat
      ? seat.members.some((each) => !isAbandoned(each) && each.holder !== 'OtherPod')
      : seat.coveredBy === pod
  const insists = other === seat && holds
  if (!pod) return false
  if (!home.slots) return insists || (holds && young)
  if ((home.standby ? home.standby.seat : other.instanceId) === seat.instanceId) return insists || young
  const slots = slotsIn(reports.get(pod.uid), resource.spec.groupId, seat.instanceId)
  return slots.some(isInUse) && !seat.members.every(isAbandoned)
}

function wishFor(pod: Seat, covered: Seat | undefined, { holders }: Covers, world: Observed): Wish {
  if (covered) return { role: 'Spare', seat: covered.instanceId }
  const wanted = sparesWanted(world) > 0
  const idle = wanted && !pod.wantedBy && pod.members.length === 0 && pod.home.standby?.role === 'Spare'
  if (pod.spare || idle) return { role: 'Spare' }
  if (holders.has(pod) && (wanted || holders.get(pod))) return { role: 'Home' }
  return { role: wanted || pod.coveredBy ? 'Home' : 'None', seat: pod.instanceId }
}

function isFulfilled({ role, seat }: Wish, { home: { standby, slots } }: Seat): boolean {
  if (role === 'None') return slots !== undefined && !standby
  return standby !== undefined && standby.epoch > 0 && standby.role === role && standby.seat === (seat ?? null)
}

const isPlaceOf = ({ instanceId }: Seat, { role, seat }: Wish): boolean =>
  seat === (role === 'Spare' ? undefined : instanceId)

const hasArrived = ({ spare, joined, coveredBy }: Seat): boolean => (spare ? joined : !coveredBy)

function stands(wish: Wish, pod: Seat): boolean {
  const { standby } = pod.home
  // Taking an id back from an intruder would only have the two fence each other.
  const contested = wish.seat === pod.instanceId && pod.members.some(({ holder }) => holder === 'Outsider')
  return isFulfilled(wish, pod) || (contested && standby?.role === wish.role && standby.epoch > 0)
}

/** The stored command if it still serves, and otherwise one with the next epoch. A pod in its place needs none. */
function commandFor(pod: Seat, wish: Wish, { now }: Observed): CommandMemory | undefined {
  const { command: stored, home, name } = pod
  const reported = home.standby?.epoch ?? 0
  const obeyed = stands(wish, pod)
  const isOwnPlace = isPlaceOf(pod, wish)
  if (!stored && isOwnPlace && (obeyed || !home.slots)) return undefined
  const same = stored?.role === wish.role && stored.seat === wish.seat
  const spent = isOwnPlace && obeyed && hasArrived(pod) && now - (stored?.since ?? now) >= keptMs
  if (same && (reported < stored.epoch || (reported === stored.epoch && obeyed))) return spent ? undefined : stored
  const epoch = Math.max(stored?.epoch ?? 0, reported) + 1
  return { pod: name, podUid: pod.pod?.uid.slice(0, 8) ?? '', epoch, role: wish.role, seat: wish.seat, since: now }
}

export function commandsFor(
  seats: Seat[],
  covers: Covers,
  world: Observed,
): { commands?: CommandMemory[]; orders: Order[] } {
  const { now, reports, resource, last } = world
  const { groupId } = resource.spec
  const involved = sparesWanted(world) > 0 || last?.commands || seats.some(({ home }) => home.standby)
  if (!involved) return { orders: [] }
  const covered = new Map([...covers.holders].map(([seat, spare]) => [spare, seat]))
  // Only these can have a seat that is not their own.
  const visitors = seats.filter(({ spare, command, home }) => spare || command || home.standby?.role === 'Spare')
  const [commands, orders]: [CommandMemory[], Order[]] = [[], []]
  for (const pod of seats) {
    const podUid = pod.pod?.instanceId === undefined ? undefined : pod.pod.uid
    const command = podUid && commandFor(pod, wishFor(pod, covered.get(pod), covers, world), world)
    if (!command) continue
    commands.push(command)
    if (!reports.has(podUid)) continue
    const seat = covered.get(pod) ?? pod
    const young = now - command.since < obeyMs
    const others = command.seat === undefined ? [] : [seat, ...visitors].filter((other) => other !== pod)
    const after = others.find((other) => isInTheWay(other, seat, young, world))?.pod?.uid
    const { epoch, role } = command
    orders.push({ podUid, command: { groupId, epoch, role, seat: command.seat ?? null }, after })
  }
  return { commands: commands.length > 0 ? commands : undefined, orders }
}
