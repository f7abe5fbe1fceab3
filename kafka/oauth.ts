import { once } from 'node:events'
import http, { type IncomingMessage } from 'node:http'
import https from 'node:https'
import { rootCertificates } from 'node:tls'
import { type ClusterSettings, KafkaFailure, type Sasl } from './cluster-api.ts'
import { isCertificateError } from './connection-failure.ts'
import { guardedLookup } from './destinations.ts'
import { RetriableFailure } from './refusal.ts'
import type { Token } from './token.ts'

type Client = Extract<Sasl, { mechanism: 'OAUTHBEARER' }>
type Route = Pick<ClusterSettings, 'tls' | 'destinations'>

const MAX_ANSWER_BYTES = 256 * 1024
const DEFAULT_LIFETIME_SECONDS = 60

/** An access token by OAuth's client credentials grant. */
export async function grant(client: Client, route: Route, timeoutMs: number): Promise<Token> {
  const url = URL.canParse(client.tokenEndpoint) ? new URL(client.tokenEndpoint) : undefined
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new KafkaFailure('AuthenticationFailed', 'The OAuth token endpoint is not a URL. Give an https:// one.')
  }
  // Whoever names the endpoint may read these messages, so they quote neither its answer nor the rest of its URL.
  const endpoint = `The OAuth token endpoint at ${url.origin}`
  const { status, text } = await post(url, client, route, timeoutMs).catch((error: NodeJS.ErrnoException) => {
    const { code } = error
    if (error instanceof KafkaFailure) throw error
    if (isCertificateError(code)) {
      const message = `${endpoint} has a certificate that is not trusted (${code}). Add its CA to the CA Secret.`
      throw new KafkaFailure('CertificateUntrusted', message)
    }
    throw new RetriableFailure('AuthenticationFailed', `${endpoint} gave no usable answer (${code}). Check its URL.`)
  })
  const { access_token: value, expires_in: seconds } = parseObject(text)
  if (status !== 200 || typeof value !== 'string') {
    const fix = 'Check the URL, the client id, the client secret and the scope.'
    throw new KafkaFailure('AuthenticationFailed', `${endpoint} answered HTTP ${status} and no token. ${fix}`)
  }
  return { value, lifetimeMs: 1000 * (Number(seconds) || DEFAULT_LIFETIME_SECONDS) }
}

// fetch() takes no private CA.
async function post(
  url: URL,
  { clientId, clientSecret, scope }: Client,
  { tls, destinations }: Route,
  timeoutMs: number,
) {
  const request = (url.protocol === 'https:' ? https : http).request(url, {
    method: 'POST',
    auth: [clientId, clientSecret].map(encodeURIComponent).join(':'),
    headers: { 'content-type': 'application/x-www-form-urlencoded', accept: 'application/json' },
    ca: tls?.ca ? [...rootCertificates, tls.ca] : undefined,
    agent: false,
    lookup: guardedLookup(url.hostname.replace(/^\[|\]$/g, ''), destinations),
    signal: AbortSignal.timeout(timeoutMs),
  })
  request.on('error', () => {})
  request.end(new URLSearchParams({ grant_type: 'client_credentials', ...(scope && { scope }) }).toString())
  const [response] = (await once(request, 'response')) as [IncomingMessage]
  let text = ''
  for await (const chunk of response.setEncoding('utf8')) {
    text += chunk
    if (text.length > MAX_ANSWER_BYTES) break
  }
  return { status: response.statusCode, text }
}

function parseObject(text: string): Record<string, unknown> {
  try {
    return JSON.parse(text) ?? {}
  } catch {
    return {}
  }
}
