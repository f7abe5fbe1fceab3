import type { Context } from '../model/context.ts'
import type { Parsed } from '../model/memory.ts'
import { some } from '../model/notice.ts'
import type { Condition, SeatRecord } from '../model/status.ts'
import { isHeldBack } from '../model/workload.ts'
import type { Problem } from '../model/world.ts'
import type { Finding } from './diagnoses/finding.ts'
import type { Recorded } from './seat-record.ts'

const waits: Partial<Record<SeatRecord['state'], [reason: string, verb: string]>> = {
  Held: ['Restarting', 'restart'],
  Restarting: ['Restarting', 'restart'],
  Covered: ['Restarting', 'restart'],
  Starting: ['Starting', 'join'],
  Leaving: ['ScalingDown', 'leave'],
  Unmanaged: ['Adopting', 'be replaced by the rollout'],
}

/** A staged rollout is not waited for. */
const isAwaited = ({ seat: { wantedBy, ordinal }, record }: Recorded): boolean =>
  !(wantedBy && record.state === 'Unmanaged' && isHeldBack(wantedBy, ordinal))

/** What the group is in the middle of, if anything. */
export function progressOf(seats: Recorded[], { kafka }: Context): Problem | undefined {
  const awaited = seats.filter(isAwaited)
  for (const [state, [reason, verb]] of Object.entries(waits)) {
    const pods = awaited.filter(({ record }) => record.state === state).map(({ seat }) => seat.name)
    if (pods.length > 0) return { reason, message: `Waiting for ${some(pods)} to ${verb}.` }
  }
  const rebalancing = kafka !== undefined && kafka.members.length > 0 && kafka.state !== 'Stable'
  return rebalancing ? { reason: 'Rebalancing', message: `The group is in the state ${kafka.state}.` } : undefined
}

/** Ready, Reconciling and Stalled, as kstatus reads them. Each carries the gravest thing that is wrong. */
export function conditionsOf(
  diagnoses: Finding[],
  progress: Problem | undefined,
  seated: string,
  world: Context,
): Parsed<Condition>[] {
  const { resource, now, kafka, last } = world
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
    const before = last?.conditions.find((condition) => condition.type === type)
    const lastTransitionTime = before?.status === status ? before.lastTransitionTime : now
    return { type, status, reason, message, lastTransitionTime, observedGeneration: resource.generation }
  })
}
