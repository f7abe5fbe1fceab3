// Each restart of a rollout involves every pod, so the work grows with the square of the pods. But one restart is like
// the next, so a large rollout is played in part and its totals are scaled up.
import type { SetShape } from '../kubernetes/stateful-set.ts'
import type { Question } from './question.ts'

/** Up to this many restarts, all are played. */
const mostRestarts = 200
const sampledRestarts = 100
/** Pods that restart together are one step, and a sample has at least this many. */
const fewestSteps = 10

export interface Sample {
  question: Question
  played: number
  restarts: number
}

const restartsIn = ({ replicas, partition }: SetShape): number => Math.max(0, replicas - partition)
export const restartsOf = ({ sets }: Pick<Question, 'sets'>): number =>
  sets.reduce((sum, set) => sum + restartsIn(set), 0)

/** The group keeps its size. Only its highest ordinals are restarted, as in a staged rollout. */
export function sampleOf(question: Question): Sample {
  const restarts = restartsOf(question)
  const widest = Math.max(...question.sets.map(({ maxUnavailable }) => maxUnavailable))
  const share = restarts <= mostRestarts ? 1 : Math.min(1, Math.max(sampledRestarts, fewestSteps * widest) / restarts)
  const staged = (set: SetShape): SetShape => ({
    ...set,
    partition: set.replicas - Math.round(restartsIn(set) * share),
  })
  const [first, ...rest] = question.sets
  const sampled: Question = share < 1 ? { ...question, sets: [staged(first), ...rest.map(staged)] } : question
  return { question: sampled, played: restartsOf(sampled), restarts }
}
