/** One instance id of a pod, as its sidecar sees it. */
export interface SlotReport {
  groupId: string
  instanceId: string
  /** Empty while a first join is unanswered. */
  memberId: string
  /**
   * Connected: the consumer's connection to its coordinator is open.
   * Disconnected: it closed with no leave. A broker's restart does that too, so it proves nothing alone.
   * Left: the consumer said that it leaves, the sidecar held that back, and none has joined in the slot since.
   * Fenced: the broker said that another member has the id.
   */
  state: 'Connected' | 'Disconnected' | 'Left' | 'Fenced'
  /** One that its classic member has had, which is where the search for the present one starts. */
  generation?: number
}

export const roles = ['Home', 'Spare', 'None'] as const

/** Which seat a pod's consumers are to use. */
export interface Command {
  groupId: string
  epoch: number
  /** A Home takes its own seat when it hears nothing. None: the group has no spares. */
  role: (typeof roles)[number]
  /** A base instance id, or null to park. */
  seat: string | null
  /** While the last holder is letting go: the instance ids that it has let go of. */
  free?: string[]
}

export interface ParkedConsumer {
  /** A digest of its sorted topics. A pattern that only the broker resolves has none. */
  topics?: string
  /** Empty under KIP-848. */
  assignors: string[]
  /** It would take a seat at once. */
  armed: boolean
}

/** What a sidecar has made of its last command. Its seat differs if it was fenced, or heard nothing and took its own. */
export interface StandbyReport extends Omit<Command, 'free'> {
  /** The seat's consumers have all closed or died. */
  exited: boolean
  parked: ParkedConsumer[]
}

/** What a sidecar knows of its pod. After its restart, slots that it has not seen again are missing. */
export interface Report {
  terminating: boolean
  slots: SlotReport[]
  /** For each group that has spares. */
  standby?: StandbyReport[]
}

export const isInUse = ({ state }: SlotReport): boolean => state === 'Connected' || state === 'Disconnected'

export const standbyIn = (report: Report | undefined, groupId: string): StandbyReport | undefined =>
  report?.standby?.find((each) => each.groupId === groupId)

/** The slots of one seat. A sidecar numbers all but the first. */
export const slotsIn = (report: Report | undefined, groupId: string, seat: string): SlotReport[] =>
  report?.slots.filter(
    (slot) =>
      slot.groupId === groupId && slot.instanceId.startsWith(seat) && isSlotNumber(slot.instanceId.slice(seat.length)),
  ) ?? []

const isSlotNumber = (suffix: string): boolean => suffix === '' || /^-[1-9]\d*$/.test(suffix)
