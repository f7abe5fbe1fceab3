import type { ClusterSettings } from './cluster-api.ts'
import { ConnectionError } from './connection-failure.ts'
import { type Exchange, scram } from './scram.ts'
import { Tokens } from './token.ts'

/** One connection's SASL conversation. Rejects if the login fails. */
export type Authenticate = (exchange: Exchange) => Promise<unknown>

export interface Login {
  mechanism: string
  /** Gets what a new connection needs before it is opened. */
  prepare(): Promise<Authenticate>
  /** The broker turned the last credentials down. */
  refused?(): void
}

export function loginFor({ sasl, tls }: ClusterSettings, timeoutMs: number): Login | undefined {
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
      const tokens = new Tokens(sasl, tls?.ca, timeoutMs)
      return { mechanism, prepare: async () => bearer(await tokens.get()), refused: () => tokens.forget() }
    }
  }
}

/** RFC 7628. A token is turned down with a successful response that holds the error. */
function bearer(token: string): Authenticate {
  return async (exchange) => {
    if (await exchange(`n,,\x01auth=Bearer ${token}\x01\x01`)) throw new ConnectionError('SASL_AUTHENTICATION_FAILED')
  }
}
