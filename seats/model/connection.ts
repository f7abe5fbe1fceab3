import { addressPattern, mechanisms, type Spec } from './resource.ts'
import type { Problem } from './world.ts'

/** The Secrets that a spec names, decoded. One that does not exist is left out. */
export type Secrets = ReadonlyMap<string, ReadonlyMap<string, string>>

/** PEM text, and where a pod can mount it from. */
export interface Pem {
  secret: string
  key: string
  text: string
}

/** The brokers' CAs. `text` holds them all. */
export interface Authority extends Pem {
  /** For a Secret that may hold several: their keys now, and whether it also holds anything private. */
  directory?: { keys: string[]; holdsMore: boolean }
}

export interface Connection {
  bootstrapServers: string[]
  tls?: { ca?: Authority; cert?: Pem; key?: Pem }
  sasl?:
    | { mechanism: 'PLAIN' | 'SCRAM-SHA-256' | 'SCRAM-SHA-512'; username: string; password: string }
    | ({ mechanism: 'OAUTHBEARER'; tokenEndpoint: string; clientId: string; clientSecret: string } & Pick<
        Sasl,
        'scope' | 'extensions'
      >)
    | { mechanism: 'AWS_MSK_IAM'; region?: string; role: { arn: string; externalId: string } }
}

/** As a Kafka client takes it. */
export const settingsOf = ({ tls, ...rest }: Connection) => ({
  ...rest,
  tls: tls && { ca: tls.ca?.text, cert: tls.cert?.text, key: tls.key?.text },
})

type Kafka = Spec['kafka']
type Sasl = NonNullable<Kafka['sasl']>
/** The first of these keys that the Secret has. */
type Lookup = (...keys: string[]) => Pem | undefined

/** Where a Secret may have each setting. */
export const secretKeys = {
  brokers: ['bootstrap.servers', 'bootstrapServers', 'bootstrap-servers'],
  securityProtocol: ['security.protocol', 'securityProtocol'],
  certificate: ['ssl.keystore.crt', 'user.crt', 'tls.crt'],
  mechanism: ['sasl.mechanism', 'saslMechanism'],
  username: ['username', 'user', 'clientId'],
  password: ['password', 'clientSecret'],
}

/** Its message names Secrets and keys, never a value. */
class Invalid extends Error {}

export const secretNamesOf = ({ secretName, tls }: Kafka): string[] => [
  ...new Set([secretName, tls?.caSecretName].filter((name) => name !== undefined)),
]

function lookupIn(secrets: Secrets, secret = ''): Lookup {
  return (...keys) => {
    // `kubectl create secret --from-file` keeps the file's last line break, and editors add a byte order mark.
    const found = keys.map((key) => ({
      secret,
      key,
      text:
        secrets
          .get(secret)
          ?.get(key)
          ?.replace(/^\uFEFF|[\r\n]+$/g, '') ?? '',
    }))
    return found.find(({ text }) => text !== '')
  }
}

function serversOf(kafka: Kafka, own: Lookup): string[] {
  const listed = own(...secretKeys.brokers)?.text.split(',')
  const servers = kafka.bootstrapServers ?? listed?.map((server) => server.trim().replace(/^\w+:\/\//, ''))
  if (servers?.every((server) => addressPattern.test(server))) return servers
  throw new Invalid(
    `The Secret ${kafka.secretName} has no bootstrap.servers of the form HOST:PORT,HOST:PORT. Add it, or set spec.kafka.bootstrapServers.`,
  )
}

const isPem = ({ text }: Pem): boolean => text.includes('-----BEGIN ')

/** While Strimzi replaces its CA's key, brokers still present the old CA, which it has moved to ca-<date>.crt. */
function authorityIn(secrets: Secrets, secret: string): Authority {
  const all = [...(secrets.get(secret)?.keys() ?? [])].sort()
  const candidates = all.filter((key) => key.endsWith('.crt') && !secretKeys.certificate.includes(key))
  const found = candidates.flatMap((key) => lookupIn(secrets, secret)(key) ?? [])
  const pems = found.filter(isPem)
  const first = pems[0] ?? found[0]
  if (!first) throw new Invalid(`The Secret ${secret} has no ca.crt. Put the brokers' CA there as PEM.`)
  // Strimzi also keeps the same certificates as a PKCS 12 store.
  const holdsMore = all.some((key) => ![...candidates, 'ca.p12', 'ca.password'].includes(key))
  return { ...first, text: pems.map(({ text }) => text).join('\n'), directory: { keys: candidates, holdsMore } }
}

function tlsOf(kafka: Kafka, secrets: Secrets): Connection['tls'] {
  const own = lookupIn(secrets, kafka.secretName)
  const cert = own(...secretKeys.certificate)
  const key = own('ssl.keystore.key', 'user.key', 'tls.key')
  // The ca.crt beside a client certificate signed that certificate, not the brokers'.
  const ca = kafka.tls?.caSecretName ? authorityIn(secrets, kafka.tls.caSecretName) : own('ssl.truststore.crt')
  if (!cert !== !key)
    throw new Invalid(
      `The Secret ${kafka.secretName} has only half of a client certificate. It needs tls.crt and tls.key, or user.crt and user.key.`,
    )
  const notPem = [ca, cert, key].find((pem) => pem && !isPem(pem))
  if (notPem) throw new Invalid(`${notPem.key} in the Secret ${notPem.secret} is not PEM. Convert it with openssl.`)
  const wanted =
    kafka.tls || kafka.sasl?.roleArn || ca || cert || own(...secretKeys.securityProtocol)?.text.endsWith('SSL')
  return wanted ? { ca, cert, key } : undefined
}

function saslOf({ sasl, secretName }: Kafka, own: Lookup, namespace: string): Connection['sasl'] {
  // No author chooses the external id, so none can have another namespace's.
  if (sasl?.roleArn)
    return {
      mechanism: 'AWS_MSK_IAM',
      region: sasl.region,
      role: { arn: sasl.roleArn, externalId: `seatkeeper/${namespace}` },
    }
  const named = sasl?.mechanism ?? own(...secretKeys.mechanism)?.text
  const password = own(...secretKeys.password)?.text
  if (named === undefined && password === undefined) return undefined
  const mechanism = mechanisms.find((known) => known === named)
  if (!mechanism)
    throw new Invalid(
      `The Secret ${secretName} names no supported SASL mechanism. Set spec.kafka.sasl.mechanism to one of ${mechanisms.join(', ')}.`,
    )
  if (mechanism === 'AWS_MSK_IAM') throw new Invalid('AWS_MSK_IAM needs spec.kafka.sasl with its roleArn.')
  if (password === undefined) throw new Invalid(`The Secret ${secretName} has no password or clientSecret. Add one.`)
  // A KafkaUser Secret names its user only in the JAAS line.
  const username =
    sasl?.username ??
    own(...secretKeys.username)?.text ??
    own('sasl.jaas.config')?.text.match(/\busername="([^"]+)"/)?.[1]
  if (username === undefined)
    throw new Invalid(`The Secret ${secretName} has no username or clientId. Add one, or set spec.kafka.sasl.username.`)
  if (mechanism !== 'OAUTHBEARER') return { mechanism, username, password }
  if (!sasl?.tokenEndpoint) throw new Invalid('OAUTHBEARER needs spec.kafka.sasl with its tokenEndpoint.')
  const { tokenEndpoint, scope, extensions } = sasl
  return { mechanism, tokenEndpoint, clientId: username, clientSecret: password, scope, extensions }
}

/** Joins the spec and its Secrets into one connection. What the spec says wins. */
export function connectionOf(kafka: Kafka, secrets: Secrets, namespace: string): Connection | Problem {
  const missing = secretNamesOf(kafka).find((name) => !secrets.has(name))
  if (missing)
    return { reason: 'SecretMissing', message: `The Secret ${missing} does not exist. Create it in this namespace.` }
  const own = lookupIn(secrets, kafka.secretName)
  try {
    const tls = tlsOf(kafka, secrets)
    return { bootstrapServers: serversOf(kafka, own), tls, sasl: saslOf(kafka, own, namespace) }
  } catch (error) {
    if (error instanceof Invalid) return { reason: 'SecretInvalid', message: error.message }
    throw error
  }
}
