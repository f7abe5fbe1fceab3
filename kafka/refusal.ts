import { ErrorCode, errorName } from '../protocol/error-codes.ts'
import { KafkaFailure } from './cluster-api.ts'

/** A failure that may pass by itself, so the call tries again until its deadline. */
export class RetriableFailure extends KafkaFailure {}

/** What a request was for, in words that complete "Kafka refused to …" and "Allow …". */
export interface Purpose {
  action: string
  acl: string
}

export interface Answer {
  errorCode: number
  errorMessage?: string | null
}

const RETRIABLE = new Set<number>([
  ErrorCode.COORDINATOR_LOAD_IN_PROGRESS,
  ErrorCode.COORDINATOR_NOT_AVAILABLE,
  ErrorCode.NOT_COORDINATOR,
  ErrorCode.NOT_CONTROLLER,
  ErrorCode.REQUEST_TIMED_OUT,
  ErrorCode.NETWORK_EXCEPTION,
])

export function onGroup(action: string, groupId: string, operation: string): Purpose {
  return { action: `${action} group ${groupId}`, acl: `${operation} on group ${groupId}` }
}

/** Throws unless the broker answered, and with no error. */
export function accepted<T extends Answer>(answer: T | undefined, purpose: Purpose): T {
  if (answer?.errorCode === ErrorCode.NONE) return answer
  throw refusal(answer ?? { errorCode: ErrorCode.UNKNOWN_SERVER_ERROR, errorMessage: 'an empty answer' }, purpose)
}

export function denied({ action, acl }: Purpose): KafkaFailure {
  return new KafkaFailure('AclMissing', `Kafka refused to ${action}. Allow Seatkeeper's Kafka user ${acl}.`)
}

export function refusal({ errorCode, errorMessage }: Answer, { action, acl }: Purpose): KafkaFailure {
  switch (errorCode) {
    case ErrorCode.GROUP_AUTHORIZATION_FAILED:
    case ErrorCode.CLUSTER_AUTHORIZATION_FAILED:
      return denied({ action, acl })
    case ErrorCode.TOPIC_AUTHORIZATION_FAILED:
      return denied({ action, acl: 'Describe on every topic that the group consumes' })
    case ErrorCode.UNSUPPORTED_VERSION:
      return new KafkaFailure('BrokerUnsupported', `This broker cannot ${action}. Upgrade it, or enable the feature.`)
  }
  const cause = errorName(errorCode) + (errorMessage ? ` (${errorMessage.slice(0, 300)})` : '')
  return RETRIABLE.has(errorCode)
    ? new RetriableFailure('BrokerUnreachable', `Kafka is not ready to ${action}: ${cause}. Check the brokers' health.`)
    : new KafkaFailure('BrokerRefused', `Kafka refused to ${action}: ${cause}.`)
}

/** For `catch`: turns failures of these kinds into undefined. */
export function ignoring(...reasons: KafkaFailure['reason'][]): (error: unknown) => undefined {
  return (error) => {
    if (!(error instanceof KafkaFailure && reasons.includes(error.reason))) throw error
    return undefined
  }
}
