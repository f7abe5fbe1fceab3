import type { V1Lease, V1Pod } from '@kubernetes/client-node'
import { Api, ApiError, failedWith } from '../kubernetes/api.ts'
import { type KubeOptions, loadKubeconfig } from '../kubernetes/kubeconfig.ts'
import { LoginFailure } from '../kubernetes/login-plugin.ts'
import { leaseLabel, type Plural, pathOf } from '../kubernetes/paths.ts'
import { requestAnnotation } from '../seats/model/request.ts'
import { enabledLabel } from '../seats/model/workload.ts'
import type { GroupObject, LivePod, Snapshot } from './health.ts'

const deadlineMs = 30_000

/** The same failure, in words for someone at a terminal. */
function explain(error: NodeJS.ErrnoException, server: string): ApiError {
  if (error instanceof LoginFailure) return new ApiError(401, error.message)
  if (!(error instanceof ApiError)) {
    const cause = error.name === 'AbortError' ? `no answer in ${deadlineMs / 1000} s` : error.message || error.code
    return new ApiError(0, `cannot reach the API server at ${server}: ${cause}`)
  }
  const { code, statusMessage }: ApiError = error
  // A kind that the server does not know gets a plain 404 with no Status object.
  if (code === 404 && !statusMessage)
    return new ApiError(404, `${server} has no ConsumerGroups. Install Seatkeeper, or choose another --context.`)
  if (code === 401) return new ApiError(401, `${server} rejected your credentials. Log in again.`)
  return new ApiError(code, statusMessage ?? `${server} answered with HTTP status ${code}`)
}

const livePodOf = ({ metadata, status }: V1Pod): LivePod => ({
  name: metadata?.name ?? '',
  namespace: metadata?.namespace ?? '',
  uid: metadata?.uid ?? '',
  createdAt: new Date(metadata?.creationTimestamp ?? 0).getTime(),
  ready:
    !metadata?.deletionTimestamp &&
    (status?.conditions ?? []).some(({ type, status }) => type === 'Ready' && status === 'True'),
})

/** What the command line asks of the cluster that the options select. */
export function connect(options: KubeOptions) {
  const config = loadKubeconfig(options, process.env)
  const namespace = options.namespace || config.getContextObject(config.currentContext)?.namespace || 'default'
  const api = new Api({ config, deadlineMs })
  const explained = <T>(request: Promise<T>): Promise<T> =>
    request.catch((error) => Promise.reject(explain(error, api.server)))

  /** The pods only check the status, so a user who may not list them still gets an answer. */
  function podsIn(scope: string): Promise<LivePod[] | undefined> {
    return explained(api.list(pathOf('pods', scope), { labelSelector: `${enabledLabel}=true` }, livePodOf)).then(
      ({ items }) => items,
      (error) => (failedWith(error, 403) ? undefined : Promise.reject(error)),
    )
  }

  /** Of several operators, the one that was seen last. */
  function operatorSeenAt(): Promise<number | undefined> {
    const renewedAt = ({ spec }: V1Lease): number => new Date(spec?.renewTime ?? 0).getTime()
    return api.list(pathOf('leases', ''), { labelSelector: leaseLabel }, renewedAt).then(
      ({ items }) => (items.length > 0 ? Math.max(...items) : undefined),
      () => undefined,
    )
  }

  async function surroundings(scope: string): Promise<Omit<Snapshot, 'object'>> {
    const [pods, seenAt] = await Promise.all([podsIn(scope), operatorSeenAt()])
    return { pods, operatorSeenAt: seenAt, now: Date.now() }
  }

  return {
    namespace,
    context: config.currentContext,

    async get(name: string): Promise<Snapshot> {
      const path = pathOf('consumergroups', namespace, name)
      const object = await explained(api.getOrThrow<GroupObject>(path)).catch((error: ApiError) => {
        if (error.code !== 404 || !error.message.endsWith('not found')) throw error
        const fix = 'List them all with: seatkeeper status -A'
        throw new ApiError(404, `there is no ConsumerGroup "${name}" in the namespace ${namespace}. ${fix}`)
      })
      return { object, ...(await surroundings(namespace)) }
    },

    async list(everywhere: boolean): Promise<Snapshot[]> {
      const scope = everywhere ? '' : namespace
      const { items } = await explained(api.list(pathOf('consumergroups', scope), {}, (item: GroupObject) => item))
      const shared = await surroundings(scope)
      return items.map((object) => ({ object, ...shared }))
    },

    /** Undefined if there is no such object. */
    read: <T>(plural: Plural, name: string): Promise<T | undefined> =>
      explained(api.get<T>(pathOf(plural, namespace, name))),

    async submit(name: string, request: string): Promise<void> {
      const patch = { metadata: { annotations: { [requestAnnotation]: request } } }
      await explained(api.patch(pathOf('consumergroups', namespace, name), 'merge', patch))
    },

    /** Leaves a later request of somebody else's alone. */
    async withdraw(name: string, request: string): Promise<void> {
      const path = `/metadata/annotations/${requestAnnotation.replace('/', '~1')}`
      const patch = [
        { op: 'test', path, value: request },
        { op: 'remove', path },
      ]
      await explained(api.patch(pathOf('consumergroups', namespace, name), 'json', patch)).catch((error) =>
        failedWith(error, 422) ? undefined : Promise.reject(error),
      )
    },

    /** An eviction respects the disruption budget, and the UID keeps a retry from hitting the replacement. */
    async evict({ name, uid }: LivePod): Promise<void> {
      const eviction = {
        apiVersion: 'policy/v1',
        kind: 'Eviction',
        metadata: { name, namespace },
        deleteOptions: { preconditions: { uid } },
      }
      await explained(api.create(pathOf('pods', namespace, name, 'eviction'), eviction))
    },
  }
}

export type Cluster = ReturnType<typeof connect>
