import {
  ApiException,
  CoreV1Api,
  CustomObjectsApi,
  createConfiguration,
  ServerConfiguration,
  type V1Pod,
} from '@kubernetes/client-node'
import { printable } from '../cli/output/terminal.ts'
import { type KubeOptions, loadKubeconfig } from '../kubernetes/kubeconfig.ts'
import { api } from '../seats/model/resource.ts'
import { enabledLabel } from '../seats/model/workload.ts'
import type { GroupObject, Pod, Snapshot } from './health.ts'

const requestTimeoutMs = 30_000

export class KubernetesError extends Error {
  /** The HTTP status, if the API server answered. */
  readonly code: number | undefined

  constructor(message: string, code?: number) {
    super(printable(message))
    this.code = code
  }

  /** Asking again may help. */
  get passing(): boolean {
    return this.code === undefined || this.code === 429 || this.code >= 500
  }
}

function serverMessage(body: unknown): string | undefined {
  try {
    return JSON.parse(String(body)).message
  } catch {
    return undefined
  }
}

function explain(error: unknown, server: string): KubernetesError {
  if (!(error instanceof ApiException)) {
    const { name, message } = error as Error
    const cause = name === 'AbortError' ? `no answer in ${requestTimeoutMs / 1000} s` : message.split('reason: ').at(-1)
    return new KubernetesError(`cannot reach the API server at ${server}: ${cause}`)
  }
  const message = serverMessage(error.body)
  // A kind that the server does not know gets a plain 404 with no Status object.
  if (error.code === 404 && !message)
    return new KubernetesError(`${server} has no ConsumerGroups. Install Seatkeeper, or choose another --context.`, 404)
  if (error.code === 401) return new KubernetesError(`${server} rejected your credentials. Log in again.`, 401)
  return new KubernetesError(message ?? `${server} answered with HTTP status ${error.code}`, error.code)
}

const podOf = ({ metadata, status }: V1Pod): Pod => ({
  name: metadata?.name ?? '',
  namespace: metadata?.namespace ?? '',
  uid: metadata?.uid ?? '',
  createdAt: metadata?.creationTimestamp?.getTime() ?? 0,
  ready:
    !metadata?.deletionTimestamp &&
    (status?.conditions ?? []).some(({ type, status }) => type === 'Ready' && status === 'True'),
})

/** What `status` and `verify` ask of the cluster that the options select. */
export function connect(options: KubeOptions) {
  const config = loadKubeconfig(options, process.env)
  const server = config.getCurrentCluster()?.server ?? ''
  const namespace = options.namespace || config.getContextObject(config.currentContext)?.namespace || 'default'
  const configuration = createConfiguration({
    baseServer: new ServerConfiguration(server, {}),
    authMethods: { default: config },
    promiseMiddleware: [
      {
        pre: async (request) => {
          request.setSignal(AbortSignal.timeout(requestTimeoutMs))
          return request
        },
        post: async (response) => response,
      },
    ],
  })
  const core = new CoreV1Api(configuration)
  const custom = new CustomObjectsApi(configuration)
  const ask = <T>(request: Promise<T>): Promise<T> => request.catch((error) => Promise.reject(explain(error, server)))

  /** The pods only check the status, so a user who may not list them still gets an answer. */
  async function pods(everywhere: boolean): Promise<Pod[] | undefined> {
    const labelSelector = `${enabledLabel}=true`
    const request = everywhere
      ? core.listPodForAllNamespaces({ labelSelector })
      : core.listNamespacedPod({ namespace, labelSelector })
    return ask(request).then(
      ({ items }) => items.map(podOf),
      (error: KubernetesError) => (error.code === 403 ? undefined : Promise.reject(error)),
    )
  }

  return {
    namespace,
    context: config.currentContext,

    async get(name: string): Promise<Snapshot> {
      const object: GroupObject = await ask(custom.getNamespacedCustomObject({ ...api, namespace, name })).catch(
        (error: KubernetesError) => {
          if (!error.message.endsWith('not found')) throw error
          const mend = 'List them all with: seatkeeper status -A'
          throw new KubernetesError(`there is no ConsumerGroup "${name}" in the namespace ${namespace}. ${mend}`, 404)
        },
      )
      return { object, pods: await pods(false), now: Date.now() }
    },

    async list(everywhere: boolean): Promise<Snapshot[]> {
      const { items }: { items: GroupObject[] } = await ask(
        everywhere ? custom.listClusterCustomObject(api) : custom.listNamespacedCustomObject({ ...api, namespace }),
      )
      const all = await pods(everywhere)
      return items.map((object) => ({ object, pods: all, now: Date.now() }))
    },

    /** An eviction respects the disruption budget, and the UID keeps a retry from hitting the replacement. */
    async evict({ name, uid }: Pod): Promise<void> {
      const body = { metadata: { name, namespace }, deleteOptions: { preconditions: { uid } } }
      await ask(core.createNamespacedPodEviction({ name, namespace, body }))
    },
  }
}
