import type { Workload } from './ports.ts'

/** Equality as JSON, where a field that is undefined is absent. It stops at the first difference. */
export function isSame(a: unknown, b: unknown): boolean {
  if (a === b) return true
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b) return false
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((each, at) => isSame(each, b[at]))
  const [left, right] = [a as Record<string, unknown>, b as Record<string, unknown>]
  for (const field in left) if (!isSame(left[field], right[field])) return false
  for (const field in right) if (left[field] === undefined && right[field] !== undefined) return false
  return true
}

export function haveSameObjects(a: { name: string }[], b: { name: string }[]): boolean {
  const byName = new Map<string, unknown>()
  for (const object of a) byName.set(object.name, object)
  return a.length === b.length && b.every((object) => isSame(object, byName.get(object.name)))
}

export const isSameWorkload = (a: Workload, b: Workload): boolean =>
  haveSameObjects(a.pods, b.pods) &&
  haveSameObjects(a.statefulSets, b.statefulSets) &&
  isSame([a.deployments, a.unreachableNodes, [...a.reports]], [b.deployments, b.unreachableNodes, [...b.reports]])
