import type { PodSpec, Requirements } from './pod-manifest.ts'
import {
  type Amounts,
  amountsOf,
  formatAmount,
  mebibyte,
  type ResourceName,
  resourceNames,
  withAmounts,
} from './quantity.ts'
import { admits, type Bounds, boundsOf, type LimitRange, nearest } from './resource-bounds.ts'

export interface Wishes {
  /** The chart's `sidecar.resources`. */
  chart: Requirements
  /** The ConsumerGroup's. */
  own?: Requirements
  /** On the webhook's second call, what the sidecar has by now. */
  current?: Requirements
}

/** For an amount that the pod needs and nobody gave. Under a limit below `floor` the sidecar would harm the app. */
const usual: Record<ResourceName, Required<Amounts> & { floor: number }> = {
  cpu: { request: 20, limit: 250, floor: 50 },
  memory: { request: 64 * mebibyte, limit: 256 * mebibyte, floor: 128 * mebibyte },
  'ephemeral-storage': { request: mebibyte, limit: 64 * mebibyte, floor: mebibyte },
}

/** With pod-level resources the containers share them, and have no say in the QoS class. */
type Sizing = 'Guaranteed' | 'Burstable' | 'BestEffort' | 'PodLevel'

function sizingOf(pod: PodSpec, limitRanges: LimitRange[]): Sizing {
  if (Object.keys({ ...pod.resources?.requests, ...pod.resources?.limits }).length > 0) return 'PodLevel'
  const all = (['cpu', 'memory'] as const).flatMap((name) => boundsOf(pod, limitRanges, name).each)
  if (all.every(({ request, limit }) => !request && !limit)) return 'BestEffort'
  return all.every(({ request, limit }) => limit && request === limit) ? 'Guaranteed' : 'Burstable'
}

/** A quota or a policy may be why every container has an amount, so then the sidecar needs one too. */
function isNeeded(kind: keyof Amounts, { container, defaults, each }: Bounds, sizing: Sizing): boolean {
  const demanded = defaults[kind] ?? container.ratio ?? container[kind === 'limit' ? 'max' : 'min']
  return demanded !== undefined || (sizing !== 'PodLevel' && each.every((amounts) => amounts[kind] !== undefined))
}

function fallbackOf(
  name: ResourceName,
  { container, pod, defaults, running }: Bounds,
  sizing: Sizing,
): Required<Amounts> {
  const { request, limit, floor } = usual[name]
  if (sizing === 'BestEffort') return { request: 0, limit: 0 }
  // Here a larger limit would also be reserved on the node.
  if (sizing === 'Guaranteed' || (container.ratio ?? pod.ratio) !== undefined) return { request, limit }
  // A busy app needs a busy sidecar, which can use one core.
  const inProportion = name === 'cpu' ? Math.min(Math.floor((running.limit ?? 0) / 4), 1000) : 0
  return {
    // A LimitRange's default request is often its maximum, and would use up a pod-level request.
    request: sizing === 'PodLevel' ? request : (defaults.request ?? request),
    limit: Math.max(defaults.limit ?? Math.max(limit, inProportion), floor),
  }
}

function wantedOf(name: ResourceName, bounds: Bounds, sizing: Sizing, wishes: Wishes): Amounts {
  const own = amountsOf(wishes.own, name)
  const chart = sizing === 'BestEffort' || sizing === 'PodLevel' ? {} : amountsOf(wishes.chart, name)
  const fallback = fallbackOf(name, bounds, sizing)
  if (sizing === 'Guaranteed') {
    const limit = own.limit ?? own.request ?? chart.limit ?? Math.max(chart.request ?? 0, fallback.limit)
    return { request: own.request ?? limit, limit }
  }
  const offered = chart.limit ?? (isNeeded('limit', bounds, sizing) ? fallback.limit : undefined)
  const needsRequest = (own.limit ?? offered) !== undefined || isNeeded('request', bounds, sizing)
  const request = own.request ?? chart.request ?? (needsRequest ? fallback.request : undefined)
  return { request, limit: own.limit ?? (offered === undefined ? undefined : Math.max(offered, request ?? 0)) }
}

function amountsFor(name: ResourceName, bounds: Bounds, sizing: Sizing, wishes: Wishes): Amounts | string {
  const own = amountsOf(wishes.own, name)
  if ((own.request ?? 0) > (own.limit ?? Infinity))
    return `spec.sidecar.resources requests more ${name} than its limit. Correct it.`
  const wanted = wantedOf(name, bounds, sizing, wishes)
  const amounts = nearest(bounds, wanted, sizing === 'Guaranteed')
  const floor = Math.min(usual[name].floor, wanted.limit ?? Infinity)
  if (amounts && (amounts.limit ?? Infinity) >= floor) return amounts
  const need = formatAmount(Math.max(floor, bounds.container.min ?? 0), name)
  return `The sidecar needs ${need} of ${name}, which does not fit ${bounds.sources.join(' and ')}. Make room there, or set spec.mode to Env.`
}

/** Requests and limits that keep the pod admissible and in its QoS class, or else why there are none. */
export function resourcesFor(pod: PodSpec, limitRanges: LimitRange[], wishes: Wishes): Requirements | string {
  const ofPod = sizingOf(pod, limitRanges)
  const asks = Object.keys({ ...wishes.own?.requests, ...wishes.own?.limits }).some(
    (name) => name !== 'ephemeral-storage',
  )
  const sizing = ofPod === 'BestEffort' && asks ? 'Burstable' : ofPod
  let resources = wishes.current ?? wishes.chart
  for (const name of resourceNames) {
    const bounds = boundsOf(pod, limitRanges, name)
    if (wishes.current && admits(bounds, amountsOf(wishes.current, name))) continue
    // Storage has no part in the QoS class, nor in pod-level resources.
    const amounts = amountsFor(name, bounds, name === 'ephemeral-storage' ? 'Burstable' : sizing, wishes)
    if (typeof amounts === 'string') return amounts
    resources = withAmounts(resources, name, amounts)
  }
  return resources
}
