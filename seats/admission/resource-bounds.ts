import { type ContainerManifest, containersOf, type Named, type PodSpec, type Quantities } from './pod-manifest.ts'
import { type Amounts, amountOf, amountsOf, parseQuantity, type ResourceName } from './quantity.ts'

export interface LimitRange {
  metadata: Named
  spec: {
    limits: ({ type: string } & Partial<
      Record<'min' | 'max' | 'maxLimitRequestRatio' | 'default' | 'defaultRequest', Quantities>
    >)[]
  }
}

/** The tightest that the LimitRanges of one type ask. */
interface Range {
  min?: number
  max?: number
  /** In thousandths. */
  ratio?: number
}

/** What a pod already has of one resource, and what the API server would refuse. */
export interface Bounds {
  container: Range
  pod: Range
  /** What a container gets that names no amount. */
  defaults: Amounts
  podLevel: Amounts
  /** Of every container, with the defaults filled in. */
  each: Amounts[]
  /** The sum of those that would run beside the sidecar. */
  running: Amounts
  /** The most in use while the init containers run. The sidecar starts after them. */
  initPeak: Amounts
  /** The settings that these bounds come from, in words. */
  sources: string[]
}

const combine =
  (join: (...values: number[]) => number) =>
  (...values: (number | undefined)[]): number | undefined => {
    const present = values.filter((value) => value !== undefined)
    return present.length > 0 ? join(...present) : undefined
  }
const [least, most] = [combine(Math.min), combine(Math.max)]
const sum = combine((...values) => values.reduce((a, b) => a + b))
const fold = (join: typeof sum, all: Amounts[]): Amounts => ({
  request: join(...all.map(({ request }) => request)),
  limit: join(...all.map(({ limit }) => limit)),
})

type Item = LimitRange['spec']['limits'][number]

function rangeOf(items: Item[], name: ResourceName): Range {
  const ratios = items.flatMap(({ maxLimitRequestRatio }) => maxLimitRequestRatio?.[name] ?? [])
  return {
    min: most(...items.map(({ min }) => amountOf(min?.[name], name))),
    max: least(...items.map(({ max }) => amountOf(max?.[name], name))),
    ratio: least(...ratios.map((ratio) => parseQuantity(ratio, 3))),
  }
}

/** `pod` is without the sidecar. */
export function boundsOf(pod: PodSpec, limitRanges: LimitRange[], name: ResourceName): Bounds {
  const itemsOf = (type: string): Item[] =>
    limitRanges.flatMap(({ spec }) => spec.limits.filter((item) => item.type === type))
  const offered = itemsOf('Container').map((item) =>
    amountsOf({ requests: item.defaultRequest, limits: item.default }, name),
  )
  const defaults = fold((...values) => values.find((value) => value !== undefined), offered)
  // A container that an earlier webhook added gets its defaults only in the API server's second pass.
  const amountsIn = ({ resources }: ContainerManifest): Amounts => {
    const { request, limit } = amountsOf(resources, name)
    return { request: request ?? limit ?? defaults.request, limit: limit ?? defaults.limit }
  }
  let [sidecars, initPeak]: [Amounts, Amounts] = [{}, {}]
  for (const container of pod.initContainers ?? []) {
    const inUse = fold(sum, [sidecars, amountsIn(container)])
    if (container.restartPolicy === 'Always') sidecars = inUse
    initPeak = fold(most, [initPeak, inUse])
  }
  const podLevel = amountsOf(pod.resources, name)
  const limiting = limitRanges.filter(({ spec }) =>
    spec.limits.some((item) => Object.values(rangeOf([item], name)).some((bound) => bound !== undefined)),
  )
  return {
    container: rangeOf(itemsOf('Container'), name),
    pod: rangeOf(itemsOf('Pod'), name),
    defaults,
    podLevel,
    each: containersOf(pod).map(amountsIn),
    running: fold(sum, [sidecars, ...pod.containers.map(amountsIn)]),
    initPeak,
    sources: [
      ...limiting.map(({ metadata }) => `the LimitRange ${metadata.name}`),
      ...((podLevel.request ?? podLevel.limit) === undefined ? [] : ["the pod's spec.resources"]),
    ],
  }
}

/** What LimitRanges and quotas count for the pod with such a sidecar. */
export function totalOf({ podLevel, running, initPeak }: Bounds, sidecar: Amounts): Amounts {
  const { request, limit } = fold(most, [fold(sum, [running, sidecar]), initPeak])
  return { request: podLevel.request ?? request, limit: podLevel.limit ?? limit }
}

/** The API server divides in floating point, and so refuses 110 to 100 under a ratio of 1.1. */
const exceeds = (limit: number, request: number, ratio: number): boolean => (limit / request) * 1000 > ratio

function leastRequest(limit: number, ratio: number | undefined): number {
  if (ratio === undefined) return 0
  const request = Math.ceil((limit * 1000) / ratio)
  return exceeds(limit, request, ratio) ? request + 1 : request
}

function isWithin({ min, max, ratio }: Range, { request, limit }: Amounts): boolean {
  if (min !== undefined && (request === undefined || Math.min(request, limit ?? min) < min)) return false
  if (max !== undefined && (limit === undefined || Math.max(limit, request ?? 0) > max)) return false
  return ratio === undefined || (!!request && !!limit && !exceeds(limit, request, ratio))
}

export function admits(bounds: Bounds, sidecar: Amounts): boolean {
  const { container, pod, podLevel, running } = bounds
  const { request = 0, limit = 0 } = sidecar
  const fitsPodLevel =
    (running.request ?? 0) + request <= (podLevel.request ?? Infinity) && limit <= (podLevel.limit ?? Infinity)
  return fitsPodLevel && isWithin(container, sidecar) && isWithin(pod, totalOf(bounds, sidecar))
}

/** The most that the sidecar may have. */
function roomIn({ container, pod, podLevel, running }: Bounds): Required<Amounts> {
  const [containerMax, podMax] = [container.max ?? Infinity, pod.max ?? Infinity]
  const podRequest = podLevel.request ?? podMax
  const request = Math.min(containerMax, podRequest - (running.request ?? 0))
  const coveredBy = (amount: number, ratio?: number): number =>
    ratio === undefined ? Infinity : Math.floor((amount * ratio) / 1000)
  const inPod = podLevel.limit ?? Math.min(podMax, coveredBy(podRequest, pod.ratio)) - (running.limit ?? 0)
  return { request, limit: Math.min(containerMax, inPod, coveredBy(request, container.ratio)) }
}

/** The request that keeps the container's and the pod's ratio under this limit. */
function requestFor(bounds: Bounds, limit: number): number {
  const ofPod = leastRequest(totalOf(bounds, { limit }).limit ?? 0, bounds.pod.ratio)
  const lacking = ofPod > (totalOf(bounds, {}).request ?? 0) ? ofPod - (bounds.running.request ?? 0) : 0
  return Math.max(leastRequest(limit, bounds.container.ratio), lacking)
}

/** The amounts nearest to those wanted, if the bounds leave any. With `equal`, request and limit move together. */
export function nearest(bounds: Bounds, wanted: Amounts, equal: boolean): Amounts | undefined {
  const room = roomIn(bounds)
  const { min = 0 } = bounds.container
  const clamp = (amount: number | undefined, from: number, to: number): number | undefined =>
    amount === undefined ? undefined : Math.max(0, Math.min(Math.max(amount, from), to))
  const limit = clamp(wanted.limit, min, Math.min(room.limit, equal ? room.request : Infinity))
  const request = clamp(
    wanted.request,
    Math.max(min, requestFor(bounds, limit ?? 0)),
    Math.min(room.request, limit ?? Infinity),
  )
  return admits(bounds, { request, limit }) ? { request, limit } : undefined
}
