import { once } from 'node:events'
import { createServer } from 'node:https'
import type { AddressInfo } from 'node:net'
import { json } from 'node:stream/consumers'
import type { TestContext } from 'vitest'
import { issue } from '../../../operator/webhook/certificates.ts'
import { kube, ref } from './kube.ts'

/** Changes a pod's spec in place. To refuse the pod it throws. */
export type Hook = (spec: any, annotations: Record<string, string>) => void

/**
 * Other admission in one namespace, until the test ends. `before` runs ahead of Seatkeeper in both of the API server's
 * passes, as its own plugins do. `after` runs once, behind Seatkeeper's first call. `validate` sees the result.
 */
export async function addWebhooks(
  { onTestFinished }: Pick<TestContext, 'onTestFinished'>,
  namespace: string,
  hooks: Record<'before' | 'after' | 'validate', Hook>,
) {
  // A Service without a selector, since the certificate is for a name.
  const service = { namespace, name: 'platform' }
  const pair = await issue(`platform.${namespace}.svc`, Date.now(), 3_600_000)
  const server = createServer(pair, async (incoming, outgoing) => {
    const { request, ...review }: any = await json(incoming)
    const stage = new URL(incoming.url!, 'https://any').pathname.slice(1)
    const { spec, metadata } = request.object
    const response: any = { uid: request.uid, allowed: true }
    try {
      hooks[stage](spec, metadata.annotations ?? {})
      const patch = btoa(JSON.stringify([{ op: 'replace', path: '/spec', value: spec }]))
      if (stage !== 'validate') Object.assign(response, { patchType: 'JSONPatch', patch })
    } catch (error) {
      Object.assign(response, { allowed: false, status: { message: String(error) } })
    }
    outgoing.setHeader('content-type', 'application/json').end(JSON.stringify({ ...review, response }))
  })
  await once(server.listen(0, process.env.LAB_ADDRESS), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  const { address, port } = server.address() as AddressInfo
  await kube.create({ ...ref('Service', namespace, 'platform'), spec: { ports: [{ port: 443 }] } })
  const slice = ref('EndpointSlice', namespace, 'platform')
  Object.assign(slice.metadata, { labels: { 'kubernetes.io/service-name': 'platform' } })
  await kube.create({
    ...slice,
    addressType: 'IPv4',
    ports: [{ name: '', port }],
    endpoints: [{ addresses: [address] }],
  })

  // Configurations are called in the order of their names.
  const stages = [
    ['before', 'Mutating', `a-${namespace}`, { reinvocationPolicy: 'IfNeeded' }],
    ['after', 'Mutating', `z-${namespace}`, {}],
    ['validate', 'Validating', namespace, {}],
  ] as const
  for (const [stage, type, name, more] of stages) {
    const webhook = {
      name: `${stage}.platform.example`,
      clientConfig: { service: { ...service, path: `/${stage}` }, caBundle: btoa(pair.cert) },
      namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
      rules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['pods'], operations: ['CREATE'] }],
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
      timeoutSeconds: 30,
      ...more,
    }
    const configuration = await kube.create({
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: `${type}WebhookConfiguration`,
      metadata: { name },
      webhooks: [webhook],
    })
    onTestFinished(() => kube.delete(configuration))
  }
}
