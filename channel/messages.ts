/**
 * What a sidecar and the operator say to each other. The sidecar says `hello`, and nothing more until it is welcome.
 * Every later message is a whole state, sent again on each connection, so none needs an answer or a number.
 *
 * Sidecars outlive the operator that injected them. So each side passes over types and fields that it does not know.
 */

const slotStates = ['Connected', 'Disconnected', 'Left', 'Fenced'] as const

export interface SlotReport {
  groupId: string
  instanceId: string
  /** Empty while a first join is unanswered. */
  memberId: string
  state: (typeof slotStates)[number]
}

export interface Report {
  terminating: boolean
  slots: SlotReport[]
}

export type ToOperator = { type: 'hello'; token: string } | { type: 'report'; report: Report }

export type ToSidecar =
  | { type: 'welcome' }
  | { type: 'refusal'; reason: string }
  /** The PEM certificates that vouch for the operator from now on. */
  | { type: 'trust'; authorities: string }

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
const oneOf = <T>(value: unknown, known: readonly T[]): T => checked(value, known.includes(value as T))

function readSlot(json: unknown): SlotReport {
  const { groupId, instanceId, memberId, state } = fields(json)
  return {
    groupId: text(groupId),
    instanceId: text(instanceId),
    memberId: text(memberId),
    state: oneOf(state, slotStates),
  }
}

function readReport(json: unknown): Report {
  const { terminating, slots } = fields(json)
  return { terminating: flag(terminating), slots: list(slots).map(readSlot) }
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
    default:
      return undefined
  }
}
