import type { Spec } from '../model/resource.ts'
import { envCeilingMs, heartbeatIntervalFor } from '../model/session-timeout.ts'

type Names = Record<Exclude<keyof Spec['env'], 'preset'>, string>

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

/**
 * The keys that Spring Boot prefers to the preset's, in the spelling that it looks up first. The admin client always
 * takes the general address. The producer's own keys stay: they may name another cluster, which must get its records.
 */
const springOverrides = {
  bootstrapServers: ['', 'CONSUMER_', 'STREAMS_'].flatMap((client) => [
    `SPRING_KAFKA_${client}BOOTSTRAPSERVERS`,
    `SPRING_KAFKA_${client}PROPERTIES_BOOTSTRAP_SERVERS`,
  ]),
  securityProtocol: [
    'SPRING_KAFKA_PROPERTIES_SECURITY_PROTOCOL',
    ...['CONSUMER_', 'STREAMS_', 'ADMIN_'].flatMap((client) => [
      `SPRING_KAFKA_${client}SECURITY_PROTOCOL`,
      `SPRING_KAFKA_${client}PROPERTIES_SECURITY_PROTOCOL`,
    ]),
  ],
}

export const variableNames = ({ env: { preset, ...own } }: Pick<Spec, 'env'>): Names => ({ ...presets[preset], ...own })

export interface Grant {
  instanceId: string
  sessionTimeoutMs?: number
  /** Set in Proxy mode. */
  proxy?: { port: number; sasl: boolean }
}

function proxyVariables({ env }: Pick<Spec, 'env'>, { port, sasl }: NonNullable<Grant['proxy']>): [string, string][] {
  const values = { bootstrapServers: `127.0.0.1:${port}`, securityProtocol: sasl ? 'SASL_PLAINTEXT' : 'PLAINTEXT' }
  return (['bootstrapServers', 'securityProtocol'] as const).flatMap((setting) => {
    const overrides = env.preset === 'SpringBoot' && env[setting] === undefined ? springOverrides[setting] : []
    return [variableNames({ env })[setting], ...overrides].map((name): [string, string] => [name, values[setting]])
  })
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
  return { ...values, ...(proxy && Object.fromEntries(proxyVariables(spec, proxy))) }
}
