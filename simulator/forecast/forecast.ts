import { type Warning, warning, warningsFor, whyItRebalances } from './advice.ts'
import { podsOf, type Question, type ScenarioName, type Setup, scenarioNames } from './question.ts'
import { sampleOf } from './sample.ts'
import { type Played, play } from './scenario.ts'

export interface Figures {
  rebalances: number
  partitionsMoved: number
  unconsumedPartitionSeconds: number
  longestGapSeconds: number
  /** By partition. */
  unconsumedSeconds: number[]
  timeline: string[]
}

export interface Comparison extends Record<Setup, Figures> {
  /** Pods before and after. */
  pods: [number, number]
  /** The time that one mark of a timeline stands for. */
  sliceMs: number
}

export interface Forecast {
  /** What the pods have now, and what Seatkeeper picks once it has measured the rollout. */
  sessionTimeoutMs: { current: number; picked: number }
  /** Scaling is left out where it would change nothing. */
  scenarios: { rollout: Comparison } & Partial<Record<ScenarioName, Comparison>>
  /** Why the rollout rebalances with Seatkeeper, if it does. */
  failure?: string
  warnings: Warning[]
}

const mostSlices = 24
const inSeconds = (ms: number): number => Math.round(ms / 100) / 10

const playAll = async (question: Question, scenario: ScenarioName): Promise<Record<Setup, Played>> => ({
  dynamic: await play(question, 'dynamic', scenario),
  static: await play(question, 'static', scenario),
  seatkeeper: await play(question, 'seatkeeper', scenario),
})

/** Puts the three timelines on one time axis. `scale` applies to the totals alone. */
function compare(played: Record<Setup, Played>, pods: Comparison['pods'], scale = 1): Comparison {
  const timelines = Object.values(played).map(({ timeline }) => timeline)
  const lengthMs = Math.max(1, ...timelines.map((timeline) => timeline.lengthMs))
  const bucketMs = Math.max(...timelines.map((timeline) => timeline.bucketMs))
  const sliceMs = Math.ceil(lengthMs / mostSlices / bucketMs) * bucketMs
  const figuresOf = ({ rebalances, timeline }: Played): Figures => ({
    rebalances: Math.round(rebalances * scale),
    partitionsMoved: Math.round(timeline.moves * scale),
    unconsumedPartitionSeconds: inSeconds(scale * timeline.unconsumedMs.reduce((sum, ms) => sum + ms, 0)),
    longestGapSeconds: inSeconds(timeline.longestGapMs),
    unconsumedSeconds: timeline.unconsumedMs.map(inSeconds),
    timeline: timeline.unconsumedMs.map((_, partition) =>
      timeline.draw(partition, sliceMs, Math.ceil(lengthMs / sliceMs)),
    ),
  })
  const { dynamic, static: byHand, seatkeeper } = played
  return { pods, sliceMs, dynamic: figuresOf(dynamic), static: figuresOf(byHand), seatkeeper: figuresOf(seatkeeper) }
}

/** Plays every scenario for every set-up. The same question always gets the same answer. */
export async function forecast(question: Question): Promise<Forecast> {
  const pods = podsOf(question)
  const others = pods - question.sets[0].replicas
  const podsAfter = {
    'scale-down': others + question.scaleDownTo,
    'scale-up': others + question.scaleUpTo,
    crash: pods,
  }
  const { question: sample, played, restarts } = sampleOf(question)
  const rollout = await playAll(sample, 'rollout')
  const scenarios: Forecast['scenarios'] = { rollout: compare(rollout, [pods, pods], restarts / played || 1) }
  for (const name of scenarioNames)
    if (name === 'crash' || (name !== 'rollout' && podsAfter[name] !== pods))
      scenarios[name] = compare(await playAll(question, name), [pods, podsAfter[name]])
  const { before, after, unseated, rebalances } = rollout.seatkeeper
  const sessionTimeoutMs = { current: before?.effectiveSessionTimeoutMs ?? 0, picked: after?.sessionTimeoutMs ?? 0 }
  return {
    sessionTimeoutMs,
    scenarios,
    failure: rebalances > 0 ? whyItRebalances(question, unseated, sessionTimeoutMs.current) : undefined,
    warnings: [
      ...warning(
        played < restarts,
        'RolloutSampled',
        `The first ${played} of the rollout's ${restarts} restarts were played. Its totals are scaled up from those, and its timeline shows only those.`,
      ),
      ...warningsFor(question, scenarios, after?.diagnoses ?? []),
    ],
  }
}
