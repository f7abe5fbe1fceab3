import { type Action, membersOf, releasedPart } from '../seats/model/action.ts'
import { groupId } from './group/broker.ts'
import type { Stage } from './stage.ts'

/** A scratch member joins and is removed at once. */
function rebalance({ broker }: Stage): void {
  const { state, assignor: name = '' } = broker.observe()
  if (state !== 'Stable') return
  const scratch = { memberId: '', instanceId: 'scratch' }
  const terms = { protocolType: 'consumer', sessionTimeoutMs: 10_000, rebalanceTimeoutMs: 1000 }
  broker.caller = undefined
  broker.engine.join({ groupId, ...scratch, ...terms, protocols: [{ name, metadata: Buffer.alloc(0) }] }, () => {})
  broker.engine.leave(groupId, [scratch])
}

/** Carries out one of the planner's actions on the stage, and returns as much of it as took effect. */
export function perform(action: Action, stage: Stage): Action | undefined {
  const { engine } = stage.broker
  switch (action.type) {
    case 'release': {
      const removed = engine.leave(groupId, membersOf(action)).map((error) => error === 'NONE')
      return releasedPart(action, removed)
    }
    case 'hold':
      for (const member of action.members) engine.heartbeat({ groupId, generation: action.generation, ...member })
      return action
    case 'vacate': {
      const answers = action.members.map((member) => engine.consumerHeartbeat({ groupId, epoch: -2, ...member }))
      return answers.some(({ error }) => error === 'NONE') ? action : undefined
    }
    case 'setGroupTimeout':
      return engine.configure(groupId, { 'consumer.session.timeout.ms': action.ms }) ? undefined : action
    case 'rebalance':
      rebalance(stage)
      return action
    default: {
      const kubelet = stage.kubelets.find(({ pod }) => pod.uid === action.uid)
      if (action.type === 'openGate') kubelet?.openGates()
      else kubelet?.delete()
      return kubelet && action
    }
  }
}
