import { failedWith, isRetriable } from '../../kubernetes/api.ts'
import { formatDuration } from '../../seats/model/duration.ts'
import type { Status } from '../../seats/model/status.ts'
import { type LivePod, podNamed, type Snapshot } from '../../status/health.ts'
import {
  type Assessment,
  afterRestart,
  atRest,
  conclude,
  podsToRestart,
  untriedLeader,
  type Verdict,
} from './verdict.ts'

/** The cluster, the clock and the user. */
export interface TrialPorts {
  observe(): Promise<Snapshot>
  evict(pod: LivePod): Promise<void>
  confirm(pods: string[]): Promise<void>
  progress(line: string): void
  now(): number
  sleep(ms: number): Promise<void>
}

export interface Choice {
  all?: boolean
  pod?: string
  /** For each wait. */
  timeoutMs: number
}

const pollIntervalMs = 1000
/** A rebalance that a join sets off shows in status a moment after the join does. */
const settleMs = 5000

/** Ends the trial before its last restart. */
class Halt extends Error {
  readonly verdict: Verdict

  constructor(result: Verdict['result'], ...lines: string[]) {
    super(result)
    this.verdict = { result, lines }
  }
}

function asWaiting(error: unknown): Assessment {
  if (!isRetriable(error)) throw error
  return { kind: 'waiting', on: error.message, otherwise: 'Inconclusive' }
}

/** Repeats the attempt until it has been done for `steadyMs` on end. */
async function until(
  ports: TrialPorts,
  timeoutMs: number,
  attempt: () => Promise<Assessment>,
  steadyMs = 0,
): Promise<Status> {
  const started = ports.now()
  let lastWaited = started
  let told = ''
  for (; ; await ports.sleep(pollIntervalMs)) {
    const assessment = await attempt().catch(asWaiting)
    if (assessment.kind === 'failed') throw new Halt('Failed', ...assessment.lines)
    if (assessment.kind === 'done' && ports.now() - lastWaited >= steadyMs) return assessment.status
    if (assessment.kind === 'done') continue
    lastWaited = ports.now()
    if (lastWaited - started >= timeoutMs)
      throw new Halt(assessment.otherwise, `Gave up after ${formatDuration(timeoutMs)}: ${assessment.on}`)
    if (assessment.on !== told) ports.progress(`  waiting: ${assessment.on}`)
    told = assessment.on
  }
}

function returnOf(name: string, { seats }: Status): string {
  const { lastRestart, partitions, spare } = seats.find(({ pod }) => pod === name) ?? {}
  if (spare) return `${name} is back, and stands by as a spare`
  const gap = lastRestart ? ` after ${formatDuration(lastRestart.durationMs)}` : ''
  return `${name} is back${gap} with ${partitions || 'no partitions, as before'}`
}

/** Restarts pods one at a time, and none after the first sign of trouble. */
export async function runTrial(ports: TrialPorts, choice: Choice): Promise<Verdict> {
  let latest = await ports.observe()
  if (!latest.pods) throw new Error('verify needs permission to list and evict pods in this namespace.')
  const { uid } = latest.object.metadata
  let restarted = 0

  async function observe(): Promise<Snapshot> {
    latest = await ports.observe()
    if (latest.object.metadata.uid !== uid) throw new Halt('Inconclusive', 'The ConsumerGroup was replaced meanwhile.')
    return latest
  }

  const rest = () => until(ports, choice.timeoutMs, async () => atRest(await observe()))

  async function restart(name: string, before: Status): Promise<Status> {
    const old = podNamed(latest, name)
    if (!old) throw new Halt('Inconclusive', `${name} went away before its turn.`)
    await until(ports, choice.timeoutMs, async () => {
      await ports.evict(old).catch((error) => {
        // The pod is already gone or replaced, as when the answer to an earlier try was lost.
        if (!failedWith(error, 404, 409)) throw error
      })
      return { kind: 'done', status: before }
    })
    restarted++
    return until(ports, choice.timeoutMs, async () => afterRestart(before, old, await observe()), settleMs)
  }

  try {
    const pods = podsToRestart(await rest(), choice)
    await ports.confirm(pods)
    // The question may have stood for a while.
    let status = await rest()
    const seen = [status]
    for (const name of pods) {
      ports.progress(`Restarting ${name} (${restarted + 1} of ${pods.length})`)
      status = await restart(name, status)
      seen.push(status)
      ports.progress(`  ${returnOf(name, status)}`)
    }
    const { result, lines } = conclude(seen)
    return { result, lines: [...lines, ...untriedLeader(status, pods)] }
  } catch (error) {
    if (!(error instanceof Halt)) throw error
    const { result, lines } = error.verdict
    return { result, lines: [...lines, restarted ? 'No further pod was restarted.' : 'No pod was restarted.'] }
  }
}
