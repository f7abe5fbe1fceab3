import type { Connection } from '../model/connection.ts'
import { digest } from '../model/digest.ts'
import { instanceIdOf, type Place } from '../model/identity.ts'
import type { Resource, Spec } from '../model/resource.ts'
import { envCeilingMs, heartbeatIntervalFor, timeoutForNewPod } from '../model/session-timeout.ts'

export const sidecarPorts = { kafka: 19092, http: 19090 }

type Names = Record<Exclude<keyof Spec['env'], 'preset'>, string>

/** What one pod gets, for all the ConsumerGroups that name its StatefulSet. */
export interface Injection {
  instanceId: string
  /** Missing under KIP-848, where the timeout is the group's. */
  sessionTimeoutMs?: number
  digests: Record<string, string>
  gates: string[]
  variables: { containers?: string[]; values: Record<string, string> }[]
  proxy?: { groups: string[]; connection: Connection }
}

const presets: Record<Spec['env']['preset'], Names> = {
  Default: {
    instanceId: 'KAFKA_GROUP_INSTANCE_ID',
    sessionTimeout: 'KAFKA_SESSION_TIMEOUT_MS',
    heartbeatInterval: 'KAFKA_HEARTBEAT_INTERVAL_MS',
    bootstrapServers: 'KAFKA_BOOTSTRAP_SERVERS',
    securityProtocol: 'KAFKA_SECURITY_PROTOCOL',
  },
  SpringBoot: {
    instanceId: 'SPRING_KAFKA_CONSUMER_PROPERTIES_GROUP_INSTANCE_ID',
    sessionTimeout: 'SPRING_KAFKA_CONSUMER_PROPERTIES_SESSION_TIMEOUT_MS',
    heartbeatInterval: 'SPRING_KAFKA_CONSUMER_PROPERTIES_HEARTBEAT_INTERVAL_MS',
    bootstrapServers: 'SPRING_KAFKA_BOOTSTRAP_SERVERS',
    securityProtocol: 'SPRING_KAFKA_SECURITY_PROTOCOL',
  },
}

export const variableNames = ({ env: { preset, ...own } }: Pick<Spec, 'env'>): Names => ({ ...presets[preset], ...own })

/** Changes when a pod would be injected differently, apart from its timeout. */
export function injectionDigest({ groupId, mode, protocol, instanceIdTemplate, env, containers, kafka }: Spec): string {
  return digest([groupId, mode, protocol, instanceIdTemplate, env, containers, mode === 'Proxy' && kafka])
}

export interface Grant {
  instanceId: string
  sessionTimeoutMs?: number
  /** Set in Proxy mode. */
  proxy?: { sasl: boolean }
}

export function variablesFor(
  spec: Pick<Spec, 'env'>,
  { instanceId, sessionTimeoutMs, proxy }: Grant,
): Record<string, string> {
  const names = variableNames(spec)
  const values: Record<string, string> = {}
  // Spring would give this id to every listener of every group, which is what Proxy mode is there to avoid.
  if (!proxy || spec.env.preset !== 'SpringBoot') values[names.instanceId] = instanceId
  if (sessionTimeoutMs !== undefined) {
    // The sidecar raises it to the full timeout on the wire.
    values[names.sessionTimeout] = String(proxy ? Math.min(sessionTimeoutMs, envCeilingMs) : sessionTimeoutMs)
    values[names.heartbeatInterval] = String(heartbeatIntervalFor(sessionTimeoutMs))
  }
  if (proxy) {
    values[names.bootstrapServers] = `127.0.0.1:${sidecarPorts.kafka}`
    values[names.securityProtocol] = proxy.sasl ? 'SASL_PLAINTEXT' : 'PLAINTEXT'
  }
  return values
}

/** The claimants agree on mode and template. `connection` is theirs in Proxy mode. */
export function injectionFor(
  claimants: [Resource, ...Resource[]],
  place: Place,
  { cluster, connection, now }: { cluster: string; connection?: Connection; now: number },
): Injection {
  const [{ spec, namespace }] = claimants
  const instanceId = instanceIdOf({ template: spec.instanceIdTemplate, cluster, namespace }, place)
  const timeouts = claimants
    .filter((each) => each.spec.protocol === 'Classic')
    .map((each) => timeoutForNewPod(each, now))
  const sessionTimeoutMs = timeouts.length > 0 ? Math.max(...timeouts) : undefined
  const proxy = connection && { sasl: connection.sasl !== undefined }
  return {
    instanceId,
    sessionTimeoutMs,
    digests: Object.fromEntries(claimants.map((each) => [each.name, injectionDigest(each.spec)])),
    gates: claimants.filter((each) => each.spec.readinessGate.enabled && !each.spec.suspend).map(({ name }) => name),
    variables: claimants.map((each) => ({
      containers: each.spec.containers,
      // Java refuses to start under KIP-848 with a session timeout or a heartbeat interval set.
      values: variablesFor(each.spec, {
        instanceId,
        proxy,
        ...(each.spec.protocol === 'Classic' && { sessionTimeoutMs }),
      }),
    })),
    proxy: connection && { groups: claimants.map((each) => each.spec.groupId), connection },
  }
}
