import { formatDuration } from '../../seats/model/duration.ts'
import type { Status } from '../../seats/model/status.ts'
import { KubernetesError } from '../../status/cluster.ts'
import { type Pod, podNamed, type Snapshot } from '../../status/health.ts'
import { afterRestart, atRest, conclude, type Finding, podsToRestart, type Verdict } from './verdict.ts'

/** The cluster, the clock and the user. */
export interface Surroundings {
  look(): Promise<Snapshot>
  evict(pod: Pod): Promise<void>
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

const lookIntervalMs = 1000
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

function asWaiting(error: unknown): Finding {
  if (!(error instanceof KubernetesError && error.passing)) throw error
  return { kind: 'waiting', on: error.message, otherwise: 'Inconclusive' }
}

/** Repeats the attempt until it has been done for `steadyMs` on end. */
async function until(
  world: Surroundings,
  timeoutMs: number,
  attempt: () => Promise<Finding>,
  steadyMs = 0,
): Promise<Status> {
  const started = world.now()
  let lastWaited = started
  let told = ''
  for (; ; await world.sleep(lookIntervalMs)) {
    const finding = await attempt().catch(asWaiting)
    if (finding.kind === 'failed') throw new Halt('Failed', ...finding.lines)
    if (finding.kind === 'done' && world.now() - lastWaited >= steadyMs) return finding.status
    if (finding.kind === 'done') continue
    lastWaited = world.now()
    if (lastWaited - started >= timeoutMs)
      throw new Halt(finding.otherwise, `Gave up after ${formatDuration(timeoutMs)}: ${finding.on}`)
    if (finding.on !== told) world.progress(`  waiting: ${finding.on}`)
    told = finding.on
  }
}

/** Restarts pods one at a time, and none after the first sign of trouble. */
export async function runTrial(world: Surroundings, choice: Choice): Promise<Verdict> {
  let latest = await world.look()
  if (!latest.pods) throw new Error('verify needs permission to list and evict pods in this namespace.')
  const { uid } = latest.object.metadata
  let restarted = 0

  async function look(): Promise<Snapshot> {
    latest = await world.look()
    if (latest.object.metadata.uid !== uid) throw new Halt('Inconclusive', 'The ConsumerGroup was replaced meanwhile.')
    return latest
  }

  const rest = () => until(world, choice.timeoutMs, async () => atRest(await look()))

  async function restart(name: string, before: Status): Promise<Status> {
    const old = podNamed(latest, name)
    if (!old) throw new Halt('Inconclusive', `${name} went away before its turn.`)
    await until(world, choice.timeoutMs, async () => {
      await world.evict(old).catch((error: KubernetesError) => {
        // The pod is already gone or replaced, as when the answer to an earlier try was lost.
        if (error.code !== 404 && error.code !== 409) throw error
      })
      return { kind: 'done', status: before }
    })
    restarted++
    return until(world, choice.timeoutMs, async () => afterRestart(before, old, await look()), settleMs)
  }

  try {
    const pods = podsToRestart(await rest(), choice)
    await world.confirm(pods)
    // The question may have stood for a while.
    let status = await rest()
    const seen = [status]
    for (const name of pods) {
      world.progress(`Restarting ${name} (${restarted + 1} of ${pods.length})`)
      status = await restart(name, status)
      seen.push(status)
      const { lastRestart, partitions } = status.seats.find(({ pod }) => pod === name) ?? {}
      const gap = lastRestart ? ` after ${formatDuration(lastRestart.durationMs)}` : ''
      world.progress(`  ${name} is back${gap} with ${partitions || 'no partitions, as before'}`)
    }
    return conclude(seen)
  } catch (error) {
    if (!(error instanceof Halt)) throw error
    const { result, lines } = error.verdict
    return { result, lines: [...lines, restarted ? 'No further pod was restarted.' : 'No pod was restarted.'] }
  }
}
