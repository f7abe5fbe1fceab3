import { mkdtemp, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { ClusterSettings } from '../../kafka/cluster-api.ts'
import type { ChannelSettings } from '../../seats/admission/channel.ts'
import { injectionFor } from '../../seats/admission/injection.ts'
import { patchFor } from '../../seats/admission/pod-patch.ts'
import { variableNames } from '../../seats/admission/variables.ts'
import { defaultTemplate, instanceIdOf, type Place, podNameOf } from '../../seats/model/identity.ts'
import { type Resource, specSchema } from '../../seats/model/resource.ts'
import { sizeTimeout } from '../../seats/model/session-timeout.ts'
import type { StatefulSet } from '../../seats/model/workload.ts'
import { freePort } from '../lab/kafka/index.ts'
import { type App, groupsOf, variablesOf } from './app.ts'
import type { PodSpec } from './pod.ts'

export const NAMING = { template: defaultTemplate, cluster: 'lab', namespace: 'matrix' }
const SIDECAR = { image: 'unused', pullPolicy: 'Never', pullSecrets: [], resources: {} }

export const instanceIdAt = (place: Place) => instanceIdOf(NAMING, place)

/** One ConsumerGroup per declared group, with its timeout sized as the operator would. */
export function resourcesOf(app: App, name: string, bootstrapServers: string[]) {
  const mode = app.mode === 'Off' ? 'Env' : app.mode
  const { protocol, preset, spares, restartsMs: samplesMs = [] } = app
  const { sessionTimeout = { initial: '5m' } } = app
  const common = {
    statefulSets: [name],
    kafka: { bootstrapServers },
    mode,
    protocol,
    spares,
    env: { preset },
    sessionTimeout,
  }
  return groupsOf(app, name)
    .filter((group) => group.declared)
    .map(({ id }) => {
      const spec = specSchema.parse({ groupId: id, ...common })
      const resource = { name: id, namespace: NAMING.namespace, uid: id, generation: 1, createdAt: 0, spec }
      const sized = sizeTimeout(
        spec,
        undefined,
        { samplesMs, joinedWithMs: [], crashingWithMs: [] },
        undefined,
        Date.now(),
      )
      return { ...resource, status: { ...sized, observedGeneration: 1 } }
    })
}

/** The session timeout that the app's first ConsumerGroup asks of the broker. */
export const sessionTimeoutOf = (app: App) => resourcesOf(app, 'any', ['any:9092'])[0]!.status.sessionTimeoutMs

/** What admission knows when an operator runs. */
export interface Operated {
  resources: Resource[]
  set: StatefulSet
  channel: ChannelSettings
  token: string
}

/** An app's pod as the product's own admission patch leaves it. Only ports and paths differ, as pods here share a host. */
export async function admit(
  app: App,
  place: Place,
  kafka: ClusterSettings,
  volumes: string,
  operator?: Operated,
): Promise<PodSpec> {
  const name = podNameOf(place)
  const resources: any =
    structuredClone(operator?.resources) ?? resourcesOf(app, place.statefulSet, kafka.bootstrapServers)
  const [port, httpPort] = [await freePort(), await freePort()]
  resources[0].spec.sidecar = { ports: { kafka: port, http: httpPort } }
  const names = variableNames(resources[0].spec)
  const template = {
    ...variablesOf(app, place.statefulSet),
    POD_NAME: name,
    STATE_DIR: join(volumes, name),
    [names.bootstrapServers]: kafka.bootstrapServers.join(),
    [names.securityProtocol]: kafka.sasl ? 'SASL_SSL' : 'PLAINTEXT',
  }
  const tls = kafka.tls && { ca: { secret: 'kafka', key: 'ca.crt' } }
  const connection: any = app.mode === 'Proxy' ? { ...kafka, tls } : undefined
  const injection = injectionFor(resources, place, {
    cluster: NAMING.cluster,
    connection,
    set: operator?.set,
    now: Date.now(),
  })
  const container = { name: 'app', env: Object.entries(template).map(([name, value]) => ({ name, value })) }
  const { patch } = patchFor({ metadata: {}, spec: { containers: [container] } }, injection, {
    ...SIDECAR,
    channel: operator?.channel,
  })
  const patched = (path: string): any[] => patch.find((step) => step.path === path)!.value as any[]

  const env = Object.fromEntries(patched('/spec/containers/0/env').map(({ name, value }) => [name, value]))
  if (app.mode !== 'Env' && !app.staticSettings)
    for (const unread of [names.instanceId, names.sessionTimeout, names.heartbeatInterval]) delete env[unread]
  const command = [...(await app.program()), ...(app.args ?? ['consume'])]
  if (!connection) return { name, command, env }

  const caFile = join(volumes, `${name}.crt`)
  if (kafka.tls) await writeFile(caFile, kafka.tls.ca!)
  const local: Record<string, unknown> = { '--tls-ca': caFile, '--state-dir': await mkdtemp(join(volumes, 'shm-')) }
  if (operator) {
    local['--operator-token'] = join(volumes, operator.token)
    await writeFile(join(volumes, operator.token), operator.token)
  }
  const args = patched('/spec/initContainers')[0].args.map((arg: string) => {
    const [flag = ''] = arg.split('=')
    return flag in local ? `${flag}=${local[flag]}` : arg
  })
  return {
    name,
    command,
    env,
    sidecar: { args, httpPort, env: operator && { SEATKEEPER_OPERATOR_CA: operator.channel.authorities } },
  }
}
