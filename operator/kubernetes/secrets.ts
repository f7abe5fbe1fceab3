import type { V1Secret } from '@kubernetes/client-node'
import { type Api, failedWith } from '../../kubernetes/api.ts'
import { pathOf } from '../../kubernetes/paths.ts'
import { type Connection, connectionOf, secretNamesOf } from '../../seats/model/connection.ts'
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
  readonly #secrets = new ReadCache<Map<string, string> | undefined>({ fallbackMs })

  constructor(api: Api) {
    this.#api = api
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
    return connectionOf(spec.kafka, secrets)
  }
}
