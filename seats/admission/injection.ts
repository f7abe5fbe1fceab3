import type { Connection } from '../model/connection.ts'
import { digest } from '../model/digest.ts'
import { instanceIdOf, type Place } from '../model/identity.ts'
import type { Resource, Spec } from '../model/resource.ts'
import { timeoutForNewPod } from '../model/session-timeout.ts'
import { isSpareOrdinal, type StatefulSet } from '../model/workload.ts'

/** What one pod gets, for all the ConsumerGroups that name its StatefulSet. */
export interface Injection {
  instanceId: string
  /** Missing under KIP-848, where the timeout is the group's. */
  sessionTimeoutMs?: number
  digests: Record<string, string>
  gates: string[]
  /** By group id, for the groups whose spares work: what the pod is until the operator has spoken. */
  roles: Record<string, 'Home' | 'Spare'>
  /** For each ConsumerGroup, the containers that get variables and the names of those. */
  apps: Pick<Spec, 'containers' | 'env' | 'protocol'>[]
  proxy?: { groups: string[]; connection: Connection; sidecar: Spec['sidecar'] }
}

/** Changes when a pod would be injected differently, apart from its timeout. */
export function injectionDigest(spec: Spec): string {
  const { groupId, mode, protocol, instanceIdTemplate, env, containers, kafka, sidecar } = spec
  const proxy = mode === 'Proxy'
  // Running pods carry their digest, so a field that is not set must leave it as it is.
  const optional = proxy && sidecar ? [sidecar] : []
  return digest([groupId, mode, protocol, instanceIdTemplate, env, containers, proxy && kafka, ...optional])
}

/** A pod has one sidecar. The oldest claimant that says how it should be decides. */
export const sidecarSpecOf = (claimants: Resource[]): Spec['sidecar'] =>
  claimants.find(({ spec }) => spec.sidecar)?.spec.sidecar

/** A pod that will hear nothing from the operator, or cannot be parked, should not wait for it. */
const usesSpares = ({ spec, status }: Resource): boolean =>
  spec.spares > 0 &&
  !status?.diagnoses?.some(({ reason }) => ['SparesUnreachable', 'SparesUnsupported'].includes(reason))

interface Circumstances {
  cluster: string
  connection?: Connection
  set?: Pick<StatefulSet, 'start' | 'replicas'>
  now: number
}

/** The claimants agree on mode and template. `connection` is theirs in Proxy mode. */
export function injectionFor(
  claimants: [Resource, ...Resource[]],
  place: Place,
  { cluster, connection, set, now }: Circumstances,
): Injection {
  const [{ spec, namespace }] = claimants
  const timeouts = claimants
    .filter((each) => each.spec.protocol === 'Classic')
    .map((each) => timeoutForNewPod(each, now))
  return {
    instanceId: instanceIdOf({ template: spec.instanceIdTemplate, cluster, namespace }, place),
    sessionTimeoutMs: timeouts.length > 0 ? Math.max(...timeouts) : undefined,
    digests: Object.fromEntries(claimants.map((each) => [each.name, injectionDigest(each.spec)])),
    gates: claimants.filter((each) => each.spec.readinessGate.enabled && !each.spec.suspend).map(({ name }) => name),
    roles: Object.fromEntries(
      claimants
        .filter(usesSpares)
        .map(({ spec }) => [spec.groupId, set && isSpareOrdinal(set, place.ordinal, spec.spares) ? 'Spare' : 'Home']),
    ),
    apps: claimants.map((each) => each.spec),
    proxy: connection && {
      groups: claimants.map((each) => each.spec.groupId),
      connection,
      sidecar: sidecarSpecOf(claimants),
    },
  }
}
