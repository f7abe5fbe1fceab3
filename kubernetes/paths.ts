import { apiVersion } from '../seats/model/resource.ts'

const groups = {
  consumergroups: `/apis/${apiVersion}`,
  deployments: '/apis/apps/v1',
  statefulsets: '/apis/apps/v1',
  leases: '/apis/coordination.k8s.io/v1',
  mutatingwebhookconfigurations: '/apis/admissionregistration.k8s.io/v1',
  tokenreviews: '/apis/authentication.k8s.io/v1',
  configmaps: '/api/v1',
  events: '/api/v1',
  limitranges: '/api/v1',
  namespaces: '/api/v1',
  nodes: '/api/v1',
  pods: '/api/v1',
  resourcequotas: '/api/v1',
  secrets: '/api/v1',
}

export type Plural = keyof typeof groups

/** An empty namespace means the whole cluster. */
export function pathOf(plural: Plural, namespace: string, ...names: string[]): string {
  const parts = [...(namespace ? ['namespaces', namespace] : []), plural, ...names]
  return [groups[plural], ...parts.map(encodeURIComponent)].join('/')
}

/** By this the command line finds the operator's Lease, in whichever namespace. */
export const leaseLabel = 'seatkeeper.dev/operator'

export const keyOf = (namespace: string, name: string): string => `${namespace}/${name}`
