import type { V1TokenReview } from '@kubernetes/client-node'
import type { Api } from '../../kubernetes/api.ts'
import { pathOf } from '../../kubernetes/paths.ts'

/** The pod at the other end of a connection. */
export interface Caller {
  namespace: string
  name: string
  uid: string
}

export type Refusal = 'TokenRefused' | 'PodUnknown'
export type Identify = (token: string) => Promise<Caller | Refusal>
export type FindPod = (namespace: string, name: string) => { uid: string; instanceId?: string } | undefined

/**
 * The kubelet gives a sidecar a token that is bound to its pod's UID and good for this operator alone. The API server
 * says whose it is. Neither an address nor anything that the caller claims is believed.
 */
export function identifier(api: Pick<Api, 'create'>, audience: string, findPod: FindPod): Identify {
  return async (token) => {
    if (token === '') return 'TokenRefused'
    const review = { spec: { token, audiences: [audience] } }
    const { status } = await api.create<V1TokenReview>(pathOf('tokenreviews', ''), review)
    // An authenticator that knows nothing of audiences accepts any of its tokens, and names none.
    if (!status?.authenticated || !status.audiences?.includes(audience)) return 'TokenRefused'
    const { username = '', extra } = status.user ?? {}
    const namespace = /^system:serviceaccount:([^:]+):/.exec(username)?.[1]
    const name = extra?.['authentication.kubernetes.io/pod-name']?.[0]
    const uid = extra?.['authentication.kubernetes.io/pod-uid']?.[0]
    if (!namespace || !name || !uid) return 'TokenRefused'
    const pod = findPod(namespace, name)
    return pod?.uid === uid && pod.instanceId ? { namespace, name, uid } : 'PodUnknown'
  }
}
