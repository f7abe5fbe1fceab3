import 'reflect-metadata'
import { createPrivateKey, KeyObject, randomUUID, webcrypto, X509Certificate } from 'node:crypto'
import { createSecureContext } from 'node:tls'
import { SubjectAlternativeNameExtension, X509CertificateGenerator } from '@peculiar/x509'

export interface KeyPair {
  cert: string
  key: string
  /** The certificates that vouch for this one and its successor. */
  authorities?: string
}

const algorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' }
const clockSkewMs = 3_600_000

export const expiryOf = ({ cert }: KeyPair): number => Date.parse(new X509Certificate(cert).validTo)

/** TLS itself accepts a key of another type than the certificate's, and then fails every handshake. */
export function isUsable({ cert, key }: KeyPair): boolean {
  try {
    createSecureContext({ cert, key })
    return new X509Certificate(cert).checkPrivateKey(createPrivateKey(key))
  } catch {
    return false
  }
}

/** A certificate that is its own authority. It can sign nothing else. */
export async function issue(host: string, now: number, lifetimeMs: number): Promise<KeyPair> {
  const keys = await webcrypto.subtle.generateKey(algorithm, true, ['sign', 'verify'])
  const certificate = await X509CertificateGenerator.createSelfSigned({
    // OpenSSL tries only the first trusted certificate of a name.
    name: `CN=seatkeeper-${randomUUID()}`,
    notBefore: new Date(now - clockSkewMs),
    notAfter: new Date(now + lifetimeMs),
    signingAlgorithm: algorithm,
    keys,
    extensions: [new SubjectAlternativeNameExtension([{ type: 'dns', value: host }])],
  })
  const key = KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' }).toString()
  return { cert: `${certificate.toString('pem')}\n`, key }
}

/**
 * A successor is issued at half of the lifetime and served from three quarters. So the API server trusts it long
 * before any replica serves it, and trusts the old one long after, with no word between the replicas.
 */
export function schedule(
  pairs: KeyPair[],
  now: number,
  lifetimeMs: number,
): { valid: KeyPair[]; due: boolean; serving?: KeyPair } {
  const lasting = (share: number): KeyPair[] => pairs.filter((pair) => expiryOf(pair) - now > lifetimeMs * share)
  return { valid: lasting(0), due: lasting(1 / 2).length === 0, serving: lasting(1 / 4)[0] }
}
