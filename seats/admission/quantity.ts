import type { Quantities, Requirements } from './pod-manifest.ts'

export const resourceNames = ['cpu', 'memory', 'ephemeral-storage'] as const
export type ResourceName = (typeof resourceNames)[number]

/** In millicores or bytes, so that sums are exact. */
export interface Amounts {
  request?: number
  limit?: number
}

export const mebibyte = 2 ** 20

const decimalExponents: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 }

/** A Kubernetes quantity, in units of 10^-`places`. Like Kubernetes, it rounds up. */
export function parseQuantity(quantity: string | number, places: number): number {
  const [, digits, exponent = 0, prefix = '', binary] =
    /^([+-]?[\d.]+)(?:[eE]([+-]?\d+)|(\w)(i)?)?$/.exec(`${quantity}`) ?? []
  if (binary) return Math.ceil(Number(`${digits}e${places}`) * 1024 ** ('KMGTPE'.indexOf(prefix) + 1))
  // Shifting the text avoids the rounding of a multiplication, by which 1.1 cores would be 1101m.
  return Math.ceil(Number(`${digits}e${Number(exponent) + (decimalExponents[prefix] ?? 0) + places}`))
}

export function amountOf(quantity: string | number | undefined, name: ResourceName): number | undefined {
  return quantity === undefined ? undefined : parseQuantity(quantity, name === 'cpu' ? 3 : 0)
}

export const amountsOf = (requirements: Requirements | undefined, name: ResourceName): Amounts => ({
  request: amountOf(requirements?.requests?.[name], name),
  limit: amountOf(requirements?.limits?.[name], name),
})

export function formatAmount(amount: number, name: ResourceName): string {
  if (name === 'cpu') return `${amount}m`
  return amount % mebibyte === 0 ? `${amount / mebibyte}Mi` : `${amount}`
}

export function withAmounts(requirements: Requirements, name: ResourceName, { request, limit }: Amounts): Requirements {
  const put = (quantities: Quantities | undefined, amount: number | undefined): Quantities => ({
    ...quantities,
    [name]: amount === undefined ? undefined : formatAmount(amount, name),
  })
  return { ...requirements, requests: put(requirements.requests, request), limits: put(requirements.limits, limit) }
}
