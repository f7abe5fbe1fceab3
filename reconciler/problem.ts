import { KafkaFailure } from '../kafka/cluster-api.ts'
import type { Problem } from '../seats/model/world.ts'

/** What status says about a failure of Kafka. Any other error is thrown on. */
export function problemOf(error: unknown): Problem {
  if (error instanceof KafkaFailure) return { reason: error.reason, message: error.message }
  throw error
}
