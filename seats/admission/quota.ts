import {
  type Expression,
  type Named,
  type PodSpec,
  type Quantities,
  type Requirements,
  selects,
} from './pod-manifest.ts'
import { amountOf, amountsOf, formatAmount, resourceNames } from './quantity.ts'
import { boundsOf, type LimitRange, totalOf } from './resource-bounds.ts'

export interface Quota {
  metadata: Named
  spec: { scopes?: string[]; scopeSelector?: { matchExpressions?: (Expression & { scopeName: string })[] } }
  status?: { hard?: Quantities; used?: Quantities }
}

/** A StatefulSet's pod has no deadline, so it is never Terminating. In doubt a scope counts. */
function covers({ spec }: Quota, pod: PodSpec): boolean {
  const plain = (spec.scopes ?? []).map((scopeName) => ({ scopeName, operator: 'Exists' }))
  return [...plain, ...(spec.scopeSelector?.matchExpressions ?? [])].every((scope) =>
    scope.scopeName === 'PriorityClass' ? selects(scope, pod.priorityClassName) : scope.scopeName !== 'Terminating',
  )
}

const counted = resourceNames.flatMap((name) => [
  { name, key: name, kind: 'request' as const },
  { name, key: `requests.${name}`, kind: 'request' as const },
  { name, key: `limits.${name}`, kind: 'limit' as const },
])

/** Why a quota that counts this pod today would refuse it with such a sidecar, if one would. */
export function quotaObstacle(
  pod: PodSpec,
  sidecar: Requirements,
  limitRanges: LimitRange[],
  quotas: Quota[],
): string | undefined {
  for (const { metadata, status } of quotas.filter((quota) => covers(quota, pod)))
    for (const { name, key, kind } of counted) {
      const now = totalOf(boundsOf(pod, [], name), {})[kind] ?? 0
      const added = (totalOf(boundsOf(pod, limitRanges, name), amountsOf(sidecar, name))[kind] ?? 0) - now
      const free = (amountOf(status?.hard?.[key], name) ?? Infinity) - (amountOf(status?.used?.[key], name) ?? 0)
      if (added > free)
        return `The ResourceQuota ${metadata.name} would refuse a replacement, which takes ${formatAmount(added, name)} more of ${key}. Raise the quota, or lower spec.sidecar.resources.`
    }
  return undefined
}
