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

export interface Connection {
  bootstrapServers: string[]
  tls?: { ca?: Pem; cert?: Pem; key?: Pem }
  sasl?:
    | { mechanism: 'PLAIN' | 'SCRAM-SHA-256' | 'SCRAM-SHA-512'; username: string; password: string }
    | { mechanism: 'OAUTHBEARER'; tokenEndpoint: string; clientId: string; clientSecret: string; scope?: string }
}

type Kafka = Spec['kafka']
/** The first of these keys that the Secret has. */
type Lookup = (...keys: string[]) => Pem | undefined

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
  const listed = own('bootstrap.servers', 'bootstrapServers', 'bootstrap-servers')?.text.split(',')
  const servers = kafka.bootstrapServers ?? listed?.map((server) => server.trim().replace(/^\w+:\/\//, ''))
  if (servers?.every((server) => addressPattern.test(server))) return servers
  throw new Invalid(
    `The Secret ${kafka.secretName} has no bootstrap.servers of the form HOST:PORT,HOST:PORT. Add it, or set spec.kafka.bootstrapServers.`,
  )
}

function tlsOf(kafka: Kafka, own: Lookup, authority: Lookup): Connection['tls'] {
  const cert = own('ssl.keystore.crt', 'user.crt', 'tls.crt')
  const key = own('ssl.keystore.key', 'user.key', 'tls.key')
  // The ca.crt beside a client certificate signed that certificate, not the brokers'.
  const ca = kafka.tls?.caSecretName ? authority('ca.crt') : own('ssl.truststore.crt')
  if (kafka.tls?.caSecretName && !ca)
    throw new Invalid(`The Secret ${kafka.tls.caSecretName} has no ca.crt. Put the brokers' CA there as PEM.`)
  if (!cert !== !key)
    throw new Invalid(
      `The Secret ${kafka.secretName} has only half of a client certificate. It needs tls.crt and tls.key, or user.crt and user.key.`,
    )
  const notPem = [ca, cert, key].find((pem) => pem && !pem.text.includes('-----BEGIN '))
  if (notPem) throw new Invalid(`${notPem.key} in the Secret ${notPem.secret} is not PEM. Convert it with openssl.`)
  const wanted = kafka.tls || ca || cert || own('security.protocol', 'securityProtocol')?.text.endsWith('SSL')
  return wanted ? { ca, cert, key } : undefined
}

function saslOf({ sasl, secretName }: Kafka, own: Lookup): Connection['sasl'] {
  const named = sasl?.mechanism ?? own('sasl.mechanism', 'saslMechanism')?.text
  const password = own('password', 'clientSecret')?.text
  if (named === undefined && password === undefined) return undefined
  const mechanism = mechanisms.find((known) => known === named)
  if (!mechanism)
    throw new Invalid(
      `The Secret ${secretName} names no supported SASL mechanism. Set spec.kafka.sasl.mechanism to one of ${mechanisms.join(', ')}.`,
    )
  if (password === undefined) throw new Invalid(`The Secret ${secretName} has no password or clientSecret. Add one.`)
  // A KafkaUser Secret names its user only in the JAAS line.
  const username =
    sasl?.username ??
    own('username', 'user', 'clientId')?.text ??
    own('sasl.jaas.config')?.text.match(/\busername="([^"]+)"/)?.[1]
  if (username === undefined)
    throw new Invalid(`The Secret ${secretName} has no username or clientId. Add one, or set spec.kafka.sasl.username.`)
  if (mechanism !== 'OAUTHBEARER') return { mechanism, username, password }
  if (!sasl?.tokenEndpoint) throw new Invalid('OAUTHBEARER needs spec.kafka.sasl with its tokenEndpoint.')
  return { mechanism, tokenEndpoint: sasl.tokenEndpoint, clientId: username, clientSecret: password, scope: sasl.scope }
}

/** Joins the spec and its Secrets into one connection. What the spec says wins. */
export function connectionOf(kafka: Kafka, secrets: Secrets): Connection | Problem {
  const missing = secretNamesOf(kafka).find((name) => !secrets.has(name))
  if (missing)
    return { reason: 'SecretMissing', message: `The Secret ${missing} does not exist. Create it in this namespace.` }
  const own = lookupIn(secrets, kafka.secretName)
  try {
    const tls = tlsOf(kafka, own, lookupIn(secrets, kafka.tls?.caSecretName))
    return { bootstrapServers: serversOf(kafka, own), tls, sasl: saslOf(kafka, own) }
  } catch (error) {
    if (error instanceof Invalid) return { reason: 'SecretInvalid', message: error.message }
    throw error
  }
}
