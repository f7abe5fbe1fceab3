import { keyOf } from '../kubernetes/paths.ts'
import type { Action } from '../seats/model/action.ts'
import type { Resource } from '../seats/model/resource.ts'
import type { SeatRecord, Status } from '../seats/model/status.ts'
import {
  families,
  type GroupFigures,
  handovers,
  rebalances,
  released,
  restartSeconds,
  restarts,
  type Series,
} from './group-series.ts'

const chunkCharacters = 32_000

function restartsBetween(before: Status | undefined, { seats }: Status): NonNullable<SeatRecord['lastRestart']>[] {
  const known = new Map(before?.seats.map(({ pod, lastRestart }) => [pod, lastRestart?.at]))
  return seats.flatMap(({ pod, lastRestart }) => (lastRestart && lastRestart.at !== known.get(pod) ? lastRestart : []))
}

function handoversBetween(before: Status | undefined, { seats }: Status): ('spare' | 'home')[] {
  const covers = new Map(before?.seats.flatMap(({ pod, coveredBy }) => (coveredBy ? [[pod, coveredBy]] : [])))
  return seats.flatMap(({ pod, coveredBy, state }) => {
    if (coveredBy === covers.get(pod)) return []
    return coveredBy ? 'spare' : state === 'Seated' ? 'home' : []
  })
}

type Increment = [series: Series, by: number]

const releasesIn = (done: Action[]): Increment[] =>
  done.flatMap((action): Increment[] => (action.type === 'release' ? [[released, action.seats.length]] : []))

function changesBetween(before: Status | undefined, status: Status): Increment[] {
  const increments = handoversBetween(before, status).map((to): Increment => [handovers[to], 1])
  const last = status.rebalances > (before?.rebalances ?? 0) && status.recentRebalances.at(-1)
  if (last) increments.push([rebalances[last.duringRollout ? 'inRollout' : 'otherwise'][last.cause], last.count])
  for (const { outcome, durationMs } of restartsBetween(before, status)) {
    const seconds = durationMs / 1000
    increments.push([restarts[outcome], 1], [restartSeconds.count, 1], [restartSeconds.sum, seconds])
    for (const [bound, bucket] of restartSeconds.buckets) if (seconds <= bound) increments.push([bucket, 1])
  }
  return increments
}

/**
 * The series of each ConsumerGroup. A thousand groups have 60,000, and prom-client would spend more on them than all
 * reconciles take. So they are written here, at each scrape.
 */
export class GroupMetrics {
  readonly #groups = new Map<string, GroupFigures>()

  /** Counts what happened between the resource's status and the new one. */
  count({ namespace, name, status: before }: Resource, status: Status, done: Action[], lag?: number): void {
    const group = this.#groups.get(keyOf(namespace, name)) ?? this.#add(namespace, name, status)
    group.status = status
    group.lag = lag
    const increments = [...releasesIn(done), ...(status === before ? [] : changesBetween(before, status))]
    for (const [series, by] of increments) group.counts.set(series, (group.counts.get(series) ?? 0) + by)
  }

  #add(namespace: string, name: string, status: Status): GroupFigures {
    const group = { labels: `namespace="${namespace}",consumergroup="${name}"`, status, counts: new Map() }
    this.#groups.set(keyOf(namespace, name), group)
    return group
  }

  forget(key: string): void {
    this.#groups.delete(key)
  }

  /** Prometheus' text format, in small chunks. */
  *exposition(): Generator<string> {
    for (const { name, type, help, samplesOf } of families) {
      let chunk = `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n`
      for (const group of this.#groups.values()) {
        for (const [{ labels, suffix = '' }, value] of samplesOf(group))
          if (value !== undefined) chunk += `${name}${suffix}{${group.labels}${labels}} ${value}\n`
        if (chunk.length < chunkCharacters) continue
        yield chunk
        chunk = ''
      }
      yield `${chunk}\n`
    }
  }
}
