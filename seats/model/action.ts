import type { Command } from './report.ts'
import type { releaseReasons } from './status.ts'

export type ReleaseReason = (typeof releaseReasons)[number]

export interface MemberIds {
  memberId: string
  instanceId: string
}

export interface SeatMembers {
  pod: string
  instanceId: string
  members: MemberIds[]
}

/** A command for one pod's sidecar. It may be sent once the status that records it is stored. */
export interface Order {
  podUid: string
  command: Command
  /** The UID of the pod that must let go of the seat first. */
  after?: string
}

export type GateReason =
  'Joined' | 'Parked' | 'Adopting' | 'Superseded' | 'DeadlinePassed' | 'KafkaUnobserved' | 'NotManaged'

export interface OpenGate {
  type: 'openGate'
  pod: string
  uid: string
  reason: GateReason
}

/** One LeaveGroup for all, so one rebalance. */
export interface ReleaseSeats {
  type: 'release'
  seats: (SeatMembers & { reason: ReleaseReason })[]
}

/** The members to heartbeat for, each for at most `forMs` from now. It replaces the hold before it. */
export interface Hold {
  /** Missing where the heartbeats must find it. */
  generation?: number
  members: (MemberIds & { forMs: number })[]
}

export type Action =
  | ReleaseSeats
  | ({ type: 'vacate' } & SeatMembers)
  /** The dynamic members that this pod's predecessor left behind. */
  | { type: 'removeDynamic'; pod: string; memberIds: string[] }
  /** For these members, by the ends of their ids, or else for unowned partitions. */
  | { type: 'rebalance'; misassigned: string[] }
  | { type: 'setGroupTimeout'; ms: number }
  | OpenGate
  | { type: 'replace'; pod: string; uid: string; evict: boolean }

export const podsLosingMembers = (actions: Action[]): string[] =>
  actions.flatMap((action) => {
    if (action.type === 'release') return action.seats.map(({ pod }) => pod)
    return action.type === 'vacate' || action.type === 'removeDynamic' ? action.pod : []
  })

export const membersOf = ({ seats }: ReleaseSeats): MemberIds[] => seats.flatMap(({ members }) => members)

/** The part of a release that took effect. `removed` has the broker's answer for each of its members. */
export function releasedPart(release: ReleaseSeats, removed: boolean[]): ReleaseSeats | undefined {
  const gone = new Set(membersOf(release).filter((_, index) => removed[index]))
  const seats = release.seats
    .map((seat) => ({ ...seat, members: seat.members.filter((member) => gone.has(member)) }))
    .filter(({ members }) => members.length > 0)
  return seats.length > 0 ? { type: 'release', seats } : undefined
}
