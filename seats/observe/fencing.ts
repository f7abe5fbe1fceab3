import { sidecarName } from '../admission/sidecar-container.ts'
import type { Observed } from '../model/context.ts'
import { memoryMs } from '../model/memory.ts'
import type { SeatMember } from './holders.ts'
import type { Join } from './joins.ts'
import { type Home, isRunning } from './runs.ts'
import type { Presence } from './seats.ts'

export interface Fencing {
  /** What befell a member of a run that had not been told to stop. */
  incident?: 'Dropped' | 'Fenced'
  /** The last few times at which another consumer took one of the seat's ids. */
  displacedAt: number[]
}

const keptDisplacements = 3

/** Losing a member and joining again between two reconciles rebalances a Stable group. Being fenced does not. */
function hasRebalanced({ kafka: { state, generation }, last }: Observed): boolean {
  const moved = state !== 'Stable' || (typeof generation === 'number' && generation !== last?.group?.generation)
  return last?.group?.state === 'Stable' && moved
}

/** A sidecar that has forgotten its slots may turn its app's next join into a new member. */
const hasSidecarRestarted = ({ pod }: Home): boolean =>
  pod?.initContainers.some(({ name, runs }) => name === sidecarName && runs > 1) === true

/** Another container that has started again since the last join may have a consumer too. */
const hasSiblingRestarted = ({ home, consumer, before }: Presence): boolean =>
  home.runs.some((run, index) => run !== consumer?.run && run.number > (before?.containers?.runs[index] ?? run.number))

function incidentOf(seat: Presence, world: Observed): Fencing['incident'] {
  const { home, before, members, departed, arrivals } = seat
  if (members.some(({ join, before }) => join.outsider === 'Intruder' && !before?.outsider)) return 'Fenced'
  if (departed.length === 0 || !home.staying || home.nodeLost) return undefined
  const ofRunning = departed.filter(({ run }) => isRunning(run, home))
  if (ofRunning.length > 0 && departed.length > arrivals) return 'Dropped'
  if (!members.some(({ join, before }) => !before && join.unexplained)) return undefined
  if (ofRunning.length > 0 && hasRebalanced(world)) return 'Dropped'
  // Under KIP-848 an id can be taken only from a member that has given it up.
  if (world.kafka.protocol === 'Consumer') return undefined
  // To Kafka, an app that replaces its own consumer looks just like an intruder. Only its sidecar knows better.
  if (home.slots || hasSidecarRestarted(home) || hasSiblingRestarted(seat)) return undefined
  // A run that came and went unseen explains the new member.
  if (members.some(({ join, before }) => !before && join.late)) return undefined
  // A fenced process may exit before any reconcile sees it lose its member.
  const wasSeated = ({ run, late }: Join): boolean => !late && !before?.restart && run === before?.run
  return departed.some(wasSeated) ? 'Fenced' : undefined
}

export function fencingOf(seat: Presence, world: Observed): Fencing {
  const { now, resource } = world
  const incident = incidentOf(seat, world)
  // What looked like an intruder may be a restart that the kubelet reported late. If not, the new run takes the id back,
  // and is seen to. A sidecar does not let it, so in Proxy mode the suspicion stands.
  const adopted = ({ join, before }: SeatMember): boolean =>
    resource.spec.mode === 'Env' && before?.unexplained === true && join.run !== before.run
  const reported = ({ memberId }: SeatMember) => seat.home.slots?.some((slot) => slot.memberId === memberId)
  const explained = (at: number): boolean =>
    seat.members.some((member) => member.before?.at === at && (adopted(member) || reported(member)))
  const displacedAt = (seat.before?.displacedAt ?? []).filter((at) => now - at < memoryMs && !explained(at))
  // One takeover reaches a process's threads one after another: those that go now had joined before it began.
  const continued = seat.departed.length > 0 && seat.departed.every(({ at }) => at < (displacedAt.at(-1) ?? 0))
  const known = seat.members.some(({ before }) => before?.outsider === 'Intruder')
  if (incident === 'Fenced' && !seat.uninjected && !continued && !known) displacedAt.push(now)
  return { incident, displacedAt: displacedAt.slice(-keptDisplacements) }
}
