import { setTimeout as sleep } from 'node:timers/promises'
import type { Cluster } from '../../kafka/cluster-api.ts'
import { Deviation, type ScratchGroup, ScratchMember } from './scratch-member.ts'

const pollMs = 100
/** How much later than its timeout a busy broker may expire a member. */
const latenessMs = 5000

export interface Trial extends ScratchGroup {
  cluster: Cluster
  /** For the member that is to expire. */
  shortTimeoutMs: number
  longTimeoutMs: number
}

export interface CheckResult {
  check: (typeof checks)[number]
  result: 'passed' | 'failed' | 'unsupported' | 'not run'
  detail: string
}

export const checks = ['restart', 'duplicate', 'hold', 'removal', 'expiry', 'timeout'] as const
export const instanceIds = { witness: 'witness', subject: 'subject' }

function demand(condition: boolean, otherwise: string): void {
  if (!condition) throw new Deviation(otherwise)
}

const passed = (check: CheckResult['check'], detail: string): CheckResult => ({ check, result: 'passed', detail })
const seconds = (ms: number): string => `${(ms / 1000).toFixed(1)} s`

/** The witness goes on as a consumer would, heartbeating and rejoining when told to, until the work is done. */
async function attended(witness: ScratchMember, work: Promise<void>): Promise<void> {
  const done = work.then(() => true)
  while (!(await Promise.race([done, sleep(pollMs, false)]))) {
    if ((await witness.heartbeat()) === 'REBALANCE_IN_PROGRESS') await witness.enter()
  }
}

/** Each check builds on the one before, so the first Deviation ends them. */
export async function* runChecks(trial: Trial): AsyncGenerator<CheckResult> {
  const witness = new ScratchMember(trial, instanceIds.witness, trial.longTimeoutMs)
  const first = new ScratchMember(trial, instanceIds.subject, trial.longTimeoutMs)
  await witness.enter()
  await attended(witness, first.enter())

  const second = first.successor()
  await attended(witness, second.enter())
  demand(second.generation === first.generation, 'The restart of a static member rebalanced the group.')
  demand(second.assignment.equals(first.assignment), 'A restarted member got another assignment.')
  yield passed('restart', 'No rebalance, and the same assignment.')

  const heard = await first.heartbeat()
  demand(heard === 'FENCED_INSTANCE_ID', `A replaced process heard ${heard}, not FENCED_INSTANCE_ID.`)
  yield passed('duplicate', 'The older of two processes with one instance id was fenced.')

  yield await hold(trial, second)
  yield await removal(trial, witness, first, second)
  yield await expiry(trial, witness)
  yield await newTimeout(trial, witness)
}

async function hold({ cluster, groupId }: Trial, member: ScratchMember): Promise<CheckResult> {
  const found = await cluster.generation(groupId, member, 0)
  if (found === member.generation && (await cluster.heartbeat(groupId, member, found)) === 'done') {
    return passed('hold', 'The generation was found from outside, and a heartbeat for a member was accepted.')
  }
  if (found === 'unsupported' && (await cluster.heartbeat(groupId, member, undefined)) === 'done') {
    return passed('hold', 'Heartbeats found the generation, and one was accepted. Rebalance counts are a lower bound.')
  }
  const detail = 'The operator cannot hold seats here. Only the session timeout protects a restart.'
  return { check: 'hold', result: 'unsupported', detail }
}

async function removal(
  trial: Trial,
  witness: ScratchMember,
  former: ScratchMember,
  holder: ScratchMember,
): Promise<CheckResult> {
  const remove = async (member: ScratchMember) =>
    (await trial.cluster.remove(trial.groupId, [member], 'seatkeeper verify'))[0]
  await remove(former)
  demand((await holder.heartbeat()) === 'NONE', "Removing a former process's member id disturbed its successor.")
  demand((await remove(holder)) === 'done', 'The broker did not remove a static member.')
  demand((await witness.heartbeat()) === 'REBALANCE_IN_PROGRESS', 'A removal did not start a rebalance at once.')
  await witness.enter()
  return passed('removal', "A stale member id removed nobody; the holder's started a rebalance at once.")
}

/**
 * How long a member lasts after one heartbeat, unless it outlives the short timeout. The session starts between `sent`
 * and `answered`. Each bound is judged so that a slow network cannot fail it.
 */
async function lifetimeOf(silent: ScratchMember, witness: ScratchMember, trial: Trial): Promise<number | undefined> {
  const sent = performance.now()
  demand((await silent.heartbeat()) === 'NONE', "A new member's first heartbeat was refused.")
  const answered = performance.now()
  for (let asked = answered; (await witness.heartbeat()) === 'NONE'; asked = performance.now()) {
    if (asked - answered >= trial.shortTimeoutMs + latenessMs) return undefined
    await sleep(pollMs)
  }
  return performance.now() - sent
}

async function expiry(trial: Trial, witness: ScratchMember): Promise<CheckResult> {
  const { shortTimeoutMs: timeout } = trial
  const silent = new ScratchMember(trial, instanceIds.subject, timeout)
  await attended(witness, silent.enter())
  const took = await lifetimeOf(silent, witness, trial)
  if (took === undefined) throw new Deviation(`A silent member outlived its timeout of ${seconds(timeout)}.`)
  const detail = `A silent member expired after ${seconds(took)}, with a timeout of ${seconds(timeout)}.`
  demand(took > timeout - pollMs, detail)
  demand((await silent.heartbeat()) === 'UNKNOWN_MEMBER_ID', 'The group rebalanced but kept its silent member.')
  return passed('expiry', detail)
}

async function newTimeout(trial: Trial, witness: ScratchMember): Promise<CheckResult> {
  const [first, second] = [trial.longTimeoutMs, trial.shortTimeoutMs].map(
    (ms) => new ScratchMember(trial, instanceIds.subject, ms),
  ) as [ScratchMember, ScratchMember]
  await witness.enter()
  await attended(witness, first.enter())
  await attended(witness, second.enter())
  if ((await lifetimeOf(second, witness, trial)) !== undefined)
    return passed('timeout', "A restarted member's new timeout took effect.")
  const detail = 'A restarted member keeps its first timeout, so sizing has no effect. Kafka 3.3.2 fixes that.'
  return { check: 'timeout', result: 'unsupported', detail }
}
