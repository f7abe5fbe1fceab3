import type { ClusterSettings } from './cluster-api.ts'
import { ConnectionError } from './connection-failure.ts'
import { mskRefusal, regionOf } from './msk.ts'
import { grant } from './oauth.ts'
import { type Exchange, scram } from './scram.ts'
import { Tokens } from './token.ts'

/** One connection's SASL conversation. Rejects if the login fails. */
export type Authenticate = (exchange: Exchange) => Promise<unknown>

export interface Login {
  mechanism: string
  /** Gets what a new connection needs before it is opened. */
  prepare(host: string): Promise<Authenticate>
  /** The broker turned the last credentials down. */
  refused?(): void
}

export function loginFor(settings: ClusterSettings, timeoutMs: number): Login | undefined {
  const { sasl } = settings
  if (!sasl) return undefined
  const { mechanism } = sasl
  switch (mechanism) {
    case 'PLAIN':
      return { mechanism, prepare: async () => (exchange) => exchange(`\0${sasl.username}\0${sasl.password}`) }
    case 'SCRAM-SHA-256':
    case 'SCRAM-SHA-512': {
      const hash = mechanism === 'SCRAM-SHA-256' ? 'sha256' : 'sha512'
      return { mechanism, prepare: async () => (exchange) => scram(hash, sasl, exchange) }
    }
    case 'OAUTHBEARER': {
      const tokens = new Tokens(() => grant(sasl, settings, timeoutMs))
      const prepare = async () => bearer(await tokens.get(), sasl.extensions)
      return { mechanism, prepare, refused: () => tokens.forget() }
    }
    case 'AWS_MSK_IAM': {
      // The SDK is large, and few need it. Each refusal is an entry in CloudTrail, so it is not repeated at once.
      const sign = async () => (await import('./msk-signer.ts')).sign(sasl, regionOf(sasl, settings), timeoutMs)
      const tokens = new Tokens(sign, 15_000)
      return {
        mechanism: 'OAUTHBEARER',
        async prepare(host) {
          const refusal = mskRefusal(host, settings)
          if (refusal) throw refusal
          return bearer(await tokens.get())
        },
      }
    }
  }
}

/** RFC 7628. A token is turned down with a successful response that holds the error. */
function bearer(token: string, extensions: Record<string, string> = {}): Authenticate {
  const pairs = [['auth', `Bearer ${token}`], ...Object.entries(extensions)].map((pair) => `${pair.join('=')}\x01`)
  return async (exchange) => {
    if (await exchange(`n,,\x01${pairs.join('')}\x01`)) throw new ConnectionError('SASL_AUTHENTICATION_FAILED')
  }
}
