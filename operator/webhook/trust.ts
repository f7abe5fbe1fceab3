import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { V1MutatingWebhookConfiguration, V1Secret } from '@kubernetes/client-node'
import type { Api } from '../../kubernetes/api.ts'
import { pathOf } from '../../kubernetes/paths.ts'
import { decoded } from '../kubernetes/secrets.ts'
import { issue, isUsable, type KeyPair, schedule } from './certificates.ts'

export interface Trust {
  /** The operator's Service. */
  name: string
  namespace: string
  webhookName: string
  certificateLifetime: number
}

export const serviceHostOf = ({ name, namespace }: Trust): string => `${name}.${namespace}.svc`

/** For a certificate that something else renews and announces, such as cert-manager. */
export async function readKeyPair(directory: string): Promise<KeyPair> {
  return {
    cert: await readFile(join(directory, 'tls.crt'), 'utf8'),
    key: await readFile(join(directory, 'tls.key'), 'utf8'),
    authorities: await readFile(join(directory, 'ca.crt'), 'utf8').catch(() => undefined),
  }
}

/** A damaged pair is left out, so that another is issued. */
function pairsIn(secret: V1Secret | undefined): KeyPair[] {
  const data = decoded(secret ?? {})
  return [0, 1].flatMap((index) => {
    const [cert, key] = [data.get(`${index}.crt`), data.get(`${index}.key`)]
    return cert && key && isUsable({ cert, key }) ? { cert, key } : []
  })
}

const base64 = (text: string): string => Buffer.from(text).toString('base64')

async function store(api: Api, { namespace }: Trust, metadata: V1Secret['metadata'], pairs: KeyPair[]): Promise<void> {
  const entries = pairs.flatMap(({ cert, key }, index) => [
    [`${index}.crt`, base64(cert)],
    [`${index}.key`, base64(key)],
  ])
  const secret = { metadata, data: Object.fromEntries(entries) }
  if (metadata?.resourceVersion) await api.replace(pathOf('secrets', namespace, metadata.name ?? ''), secret)
  else await api.create(pathOf('secrets', namespace), secret)
}

/**
 * Keeps the shared Secret renewed and the API server trusting it, and returns the pair to serve. Every replica runs
 * this. Both writes name the version that they read, so a replica that is behind fails and tries again.
 */
export async function keepTrust(api: Api, trust: Trust): Promise<KeyPair> {
  const { name, namespace, webhookName, certificateLifetime } = trust
  const webhookPath = pathOf('mutatingwebhookconfigurations', '', webhookName)
  const configuration = await api.get<V1MutatingWebhookConfiguration>(webhookPath)
  if (!configuration)
    throw new Error(`The MutatingWebhookConfiguration ${webhookName} does not exist. Apply the whole chart.`)
  const { uid = '', resourceVersion } = configuration.metadata ?? {}
  const secret = await api.get<V1Secret>(pathOf('secrets', namespace, `${name}-webhook`))

  const now = Date.now()
  const { valid, due, serving } = schedule(pairsIn(secret), now, certificateLifetime)
  const successor = due ? [await issue(serviceHostOf(trust), now, certificateLifetime)] : []
  const pairs = [...valid, ...successor].slice(-2)
  // The owner takes the key with it on uninstall.
  const ownerReferences = [
    { apiVersion: 'admissionregistration.k8s.io/v1', kind: 'MutatingWebhookConfiguration', name: webhookName, uid },
  ]
  if (due) await store(api, trust, { name: `${name}-webhook`, ...secret?.metadata, ownerReferences }, pairs)

  const authorities = pairs.map(({ cert }) => cert).join('')
  const caBundle = base64(authorities)
  const behind = (configuration.webhooks ?? []).filter(({ clientConfig }) => clientConfig.caBundle !== caBundle)
  const webhooks = behind.map((webhook) => ({ name: webhook.name, clientConfig: { caBundle } }))
  if (webhooks.length > 0) await api.patch(webhookPath, 'strategic', { metadata: { resourceVersion }, webhooks })
  return { ...(serving ?? (successor[0] as KeyPair)), authorities }
}
