/**
 * What a sidecar and the operator say to each other. The sidecar says `hello`, and nothing more until it is welcome.
 * Every later message is a whole state, sent again on each connection, so none needs an answer or a number.
 *
 * Sidecars outlive the operator that injected them. So each side passes over types and fields that it does not know.
 */

import { hash } from 'node:crypto'

const slotStates = ['Connected', 'Disconnected', 'Left', 'Fenced'] as const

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
  state: (typeof slotStates)[number]
  /** Of a classic member, when this report was made. A change causes no report. */
  generation?: number
  /** Its classic member was the group's leader at its last join. */
  leads?: boolean
}

export const roles = ['Home', 'Spare', 'None'] as const

/** Which seat a pod's consumers of one group are to use. */
export interface Command {
  groupId: string
  /** Rises with each new command to this pod. */
  epoch: number
  /** A Home takes its own seat when it hears nothing. None: the group has no spares. */
  role: (typeof roles)[number]
  /** A base instance id, or null to park. */
  seat: string | null
  /** While the last holder is letting go: the instance ids that it has let go of. */
  free?: string[]
}

export const topicsDigest = (topics: string[]): string =>
  hash('sha256', JSON.stringify([...new Set(topics)].sort())).slice(0, 8)

export interface ParkedConsumer {
  /** The digest of its topics. A pattern that only the broker resolves has none. */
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
  /** The first few groups that the app has joined and the sidecar does not manage. */
  otherGroups?: string[]
}

export type ToOperator = { type: 'hello'; token: string } | { type: 'report'; report: Report }

export type ToSidecar =
  | { type: 'welcome' }
  | { type: 'refusal'; reason: string }
  /** The PEM certificates that vouch for the operator from now on. */
  | { type: 'trust'; authorities: string }
  | { type: 'command'; command: Command }

/** Gives undefined for a type that is not meant for this side, and throws if the message is malformed. */
export type Read<Message> = (json: unknown) => Message | undefined

// By hand, because a schema library would be loaded in every pod.
function checked<T>(value: unknown, valid: boolean): T {
  if (!valid) throw new Error('A message is malformed')
  return value as T
}
const fields = (value: unknown): Record<string, unknown> => checked(value, typeof value === 'object' && value !== null)
const list = (value: unknown): unknown[] => checked(value, Array.isArray(value))
const text = (value: unknown): string => checked(value, typeof value === 'string')
const flag = (value: unknown): boolean => checked(value, typeof value === 'boolean')
const count = (value: unknown): number => checked(value, Number.isSafeInteger(value) && (value as number) >= 0)
const oneOf = <T>(value: unknown, known: readonly T[]): T => checked(value, known.includes(value as T))

function readSlot(json: unknown): SlotReport {
  const { groupId, instanceId, memberId, state, generation, leads } = fields(json)
  return {
    groupId: text(groupId),
    instanceId: text(instanceId),
    memberId: text(memberId),
    state: oneOf(state, slotStates),
    ...(generation !== undefined && { generation: count(generation) }),
    ...(leads !== undefined && { leads: flag(leads) }),
  }
}

export function readCommand(json: unknown): Command {
  const { groupId, epoch, role, seat, free } = fields(json)
  return {
    groupId: text(groupId),
    epoch: count(epoch),
    role: oneOf(role, roles),
    seat: seat === null ? null : text(seat),
    ...(free !== undefined && { free: list(free).map(text) }),
  }
}

function readParked(json: unknown): ParkedConsumer {
  const { topics, assignors, armed } = fields(json)
  return {
    topics: topics === undefined ? undefined : text(topics),
    assignors: list(assignors).map(text),
    armed: flag(armed),
  }
}

function readStandby(json: unknown): StandbyReport {
  const { exited, parked } = fields(json)
  return { ...readCommand(json), exited: flag(exited), parked: list(parked).map(readParked) }
}

function readReport(json: unknown): Report {
  const { terminating, slots, standby, otherGroups } = fields(json)
  return {
    terminating: flag(terminating),
    slots: list(slots).map(readSlot),
    ...(standby !== undefined && { standby: list(standby).map(readStandby) }),
    ...(otherGroups !== undefined && { otherGroups: list(otherGroups).map(text) }),
  }
}

export const readToOperator: Read<ToOperator> = (json) => {
  const message = fields(json)
  switch (text(message.type)) {
    case 'hello':
      return { type: 'hello', token: text(message.token) }
    case 'report':
      return { type: 'report', report: readReport(message.report) }
    default:
      return undefined
  }
}

export const readToSidecar: Read<ToSidecar> = (json) => {
  const message = fields(json)
  switch (text(message.type)) {
    case 'welcome':
      return { type: 'welcome' }
    case 'refusal':
      return { type: 'refusal', reason: text(message.reason) }
    case 'trust':
      return { type: 'trust', authorities: text(message.authorities) }
    case 'command':
      return { type: 'command', command: readCommand(message.command) }
    default:
      return undefined
  }
}
