import type { GroupError } from '../../coordinator/messages.ts'
import { KafkaFailure, type Outcome } from '../../kafka/cluster-api.ts'
import type { GroupClient } from '../../reconciler/ports.ts'
import { type Broker, groupId } from './broker.ts'

/** Carries a request to its server and the answer back. */
export type Transport = <T>(request: () => T) => Promise<T>

const outcomeOf = (error: GroupError): Outcome =>
  error === 'NONE' ? 'done' : error === 'FENCED_INSTANCE_ID' ? 'replaced' : 'gone'

/** A scratch member joins and is removed at once. */
function rebalance(broker: Broker): void {
  const { state, assignor: name = '' } = broker.observe()
  if (state !== 'Stable') return
  const scratch = { memberId: '', instanceId: 'scratch' }
  const terms = { protocolType: 'consumer', sessionTimeoutMs: 10_000, rebalanceTimeoutMs: 1000 }
  broker.caller = undefined
  broker.engine.join({ groupId, ...scratch, ...terms, protocols: [{ name, metadata: Buffer.alloc(0) }] }, () => {})
  broker.engine.leave(groupId, [scratch])
}

/** The operator's requests to the simulated broker. */
export function groupClientOf(broker: Broker, send: Transport): GroupClient {
  const { engine } = broker
  return {
    remove: (_, members) => send(() => engine.leave(groupId, members).map(outcomeOf)),
    heartbeat: (_, { memberId, instanceId }, generation = -1) =>
      send(() => {
        const error = engine.heartbeat({ groupId, generation, memberId, instanceId })
        if (error === 'REBALANCE_IN_PROGRESS') return 'rebalancing'
        return error === 'ILLEGAL_GENERATION' ? 'stale' : outcomeOf(error)
      }),
    vacate: (_, member) => send(() => outcomeOf(engine.consumerHeartbeat({ groupId, epoch: -2, ...member }).error)),
    rebalance: () => send(() => rebalance(broker)),
    setGroupTimeout: (_, ms) =>
      send(() => {
        const fault = engine.configure(groupId, { 'consumer.session.timeout.ms': ms })
        if (fault) throw new KafkaFailure('BrokerRefused', fault)
      }),
  }
}
