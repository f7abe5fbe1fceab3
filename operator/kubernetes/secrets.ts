import type { V1Secret } from '@kubernetes/client-node'
import type { Destinations } from '../../kafka/cluster-api.ts'
import { hostsOf, mskRefusal } from '../../kafka/msk.ts'
import { type Api, failedWith } from '../../kubernetes/api.ts'
import { pathOf } from '../../kubernetes/paths.ts'
import { problemOf } from '../../reconciler/problem.ts'
import { type Connection, connectionOf, secretNamesOf, settingsOf } from '../../seats/model/connection.ts'
import type { Resource } from '../../seats/model/resource.ts'
import type { Problem } from '../../seats/model/world.ts'
import { ReadCache } from '../read-cache.ts'

/** Secrets are polled, since watching them would need the right to list them. */
const maxAgeMs = { working: 30_000, failing: 2000 }
/** Credentials outlast a restart of the API server. */
const fallbackMs = 300_000

export const decoded = ({ data = {} }: V1Secret): Map<string, string> =>
  new Map(Object.entries(data).map(([key, value]) => [key, Buffer.from(value, 'base64').toString()]))

export class Connections {
  readonly #api: Api
  readonly #destinations: Destinations
  readonly #secrets = new ReadCache<Map<string, string> | undefined>({ fallbackMs })

  constructor(api: Api, destinations: Destinations) {
    this.#api = api
    this.#destinations = destinations
  }

  /** How to reach a resource's Kafka cluster. `failing` says that the last answer did not work. */
  async of(resource: Resource, failing = false): Promise<Connection | Problem> {
    const connection = await this.#read(resource, failing ? maxAgeMs.failing : maxAgeMs.working)
    return 'reason' in connection && !failing ? this.#read(resource, maxAgeMs.failing) : connection
  }

  async #read({ namespace, spec }: Resource, maxAge: number): Promise<Connection | Problem> {
    const secrets = new Map<string, Map<string, string>>()
    for (const name of secretNamesOf(spec.kafka)) {
      const path = pathOf('secrets', namespace, name)
      try {
        const data = await this.#secrets.get(path, maxAge, () =>
          this.#api.get<V1Secret>(path).then((secret) => secret && decoded(secret)),
        )
        if (data) secrets.set(name, data)
      } catch (error) {
        if (!failedWith(error, 403)) throw error
        return {
          reason: 'SecretInvalid',
          message: `The operator may not get the Secret ${name}. Add it to the chart's rbac.secretNames.`,
        }
      }
    }
    const connection = connectionOf(spec.kafka, secrets, namespace)
    return 'reason' in connection ? connection : (this.#misdirection(connection) ?? connection)
  }

  /** Checked here as well as at each login, because a sidecar would send the app's own token there. */
  #misdirection(connection: Connection): Problem | undefined {
    if (connection.sasl?.mechanism !== 'AWS_MSK_IAM') return undefined
    const settings = { ...settingsOf(connection), destinations: this.#destinations }
    const [refusal] = hostsOf(connection.bootstrapServers).flatMap((host) => mskRefusal(host, settings) ?? [])
    return refusal && problemOf(refusal)
  }
}
