import { once } from 'node:events'
import http, { type IncomingMessage } from 'node:http'
import https from 'node:https'
import { rootCertificates } from 'node:tls'
import { type ClusterSettings, KafkaFailure } from './cluster-api.ts'
import { isCertificateError } from './connection-failure.ts'
import { RetriableFailure } from './refusal.ts'

type Client = Extract<ClusterSettings['sasl'], { mechanism: 'OAUTHBEARER' }>

const MAX_ANSWER_BYTES = 256 * 1024
const DEFAULT_LIFETIME_SECONDS = 60

/** Access tokens by OAuth's client credentials grant, each reused for most of its life. */
export class Tokens {
  readonly #client: Client
  readonly #ca: string[] | undefined
  readonly #timeoutMs: number
  #token: Promise<string> | undefined
  #renewAt = 0

  constructor(client: Client, privateCa: string | undefined, timeoutMs: number) {
    this.#client = client
    this.#ca = privateCa ? [...rootCertificates, privateCa] : undefined
    this.#timeoutMs = timeoutMs
  }

  get(): Promise<string> {
    if (this.#token && performance.now() < this.#renewAt) return this.#token
    this.#renewAt = Infinity
    this.#token = this.#obtain().catch((error) => {
      this.forget()
      throw error
    })
    return this.#token
  }

  forget(): void {
    this.#token = undefined
  }

  async #obtain(): Promise<string> {
    const url = URL.canParse(this.#client.tokenEndpoint) ? new URL(this.#client.tokenEndpoint) : undefined
    if (!url || !/^https?:$/.test(url.protocol)) {
      throw new KafkaFailure('AuthenticationFailed', 'The OAuth token endpoint is not a URL. Give an https:// one.')
    }
    // Whoever names the endpoint may read these messages, so they quote neither its answer nor the rest of its URL.
    const endpoint = `The OAuth token endpoint at ${url.origin}`
    const { status, text } = await this.#post(url).catch((error: NodeJS.ErrnoException) => {
      if (isCertificateError(error.code)) {
        const message = `${endpoint} has a certificate that is not trusted (${error.code}). Add its CA to the CA Secret.`
        throw new KafkaFailure('CertificateUntrusted', message)
      }
      throw new RetriableFailure(
        'AuthenticationFailed',
        `${endpoint} gave no usable answer (${error.code}). Check its URL.`,
      )
    })
    const { access_token: token, expires_in: seconds } = parseObject(text)
    if (status !== 200 || typeof token !== 'string') {
      const fix = 'Check the URL, the client id, the client secret and the scope.'
      throw new KafkaFailure('AuthenticationFailed', `${endpoint} answered HTTP ${status} and no token. ${fix}`)
    }
    this.#renewAt = performance.now() + 0.8 * 1000 * (Number(seconds) || DEFAULT_LIFETIME_SECONDS)
    return token
  }

  // fetch() takes no private CA.
  async #post(url: URL): Promise<{ status: number | undefined; text: string }> {
    const { clientId, clientSecret, scope } = this.#client
    const request = (url.protocol === 'https:' ? https : http).request(url, {
      method: 'POST',
      auth: [clientId, clientSecret].map(encodeURIComponent).join(':'),
      headers: { 'content-type': 'application/x-www-form-urlencoded', accept: 'application/json' },
      ca: this.#ca,
      agent: false,
      signal: AbortSignal.timeout(this.#timeoutMs),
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
}

function parseObject(text: string): Record<string, unknown> {
  try {
    return JSON.parse(text) ?? {}
  } catch {
    return {}
  }
}
