import { timestamp } from '../model/duration.ts'
import { some } from '../model/notice.ts'
import type { Condition, Diagnosis, SeatRecord } from '../model/status.ts'
import type { Problem, World } from '../model/world.ts'

const waits: Partial<Record<SeatRecord['state'], [reason: string, verb: string]>> = {
  Held: ['Restarting', 'restart'],
  Restarting: ['Restarting', 'restart'],
  Starting: ['Starting', 'join'],
  Leaving: ['ScalingDown', 'leave'],
  Unmanaged: ['Adopting', 'be replaced by the rollout'],
}

/** What the group is in the middle of, if anything. `awaited` are the seats that should end up Seated or gone. */
export function progressOf(awaited: SeatRecord[], { kafka }: World): Problem | undefined {
  for (const [state, [reason, verb]] of Object.entries(waits)) {
    const pods = awaited.filter((seat) => seat.state === state).map(({ pod }) => pod)
    if (pods.length > 0) return { reason, message: `Waiting for ${some(pods)} to ${verb}.` }
  }
  const rebalancing = kafka !== undefined && kafka.members.length > 0 && kafka.state !== 'Stable'
  return rebalancing ? { reason: 'Rebalancing', message: `The group is in the state ${kafka.state}.` } : undefined
}

/** Ready, Reconciling and Stalled, as kstatus reads them. Each carries the gravest thing that is wrong. */
export function conditionsOf(
  diagnoses: Diagnosis[],
  progress: Problem | undefined,
  seated: string,
  world: World,
): Condition[] {
  const { resource, now, kafka } = world
  const fault = diagnoses.find(({ severity }) => severity !== 'Warning')
  const warnings = diagnoses.filter(({ severity }) => severity === 'Warning').map(({ reason }) => reason)
  const well = {
    reason: resource.spec.suspend ? 'Suspended' : 'Seated',
    message: `${seated} seats have a running member.${warnings.length > 0 ? ` See the warnings: ${warnings.join(', ')}.` : ''}`,
  }
  const { reason, message } = fault ?? progress ?? well
  const stalled = fault?.severity === 'Stalled'
  const ready = !fault && !progress
  const unknown = !kafka && reason === world.problem?.reason
  const statuses: Record<string, Condition['status']> = {
    Ready: ready ? 'True' : unknown ? 'Unknown' : 'False',
    Reconciling: !ready && !stalled ? 'True' : 'False',
    Stalled: stalled ? 'True' : 'False',
  }
  return Object.entries(statuses).map(([type, status]) => {
    const before = resource.status?.conditions.find((condition) => condition.type === type)
    const lastTransitionTime = before?.status === status ? before.lastTransitionTime : timestamp(now)
    return { type, status, reason, message, lastTransitionTime, observedGeneration: resource.generation }
  })
}
