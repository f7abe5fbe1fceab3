import { join } from 'node:path'
import { execa } from 'execa'
import { createAuthority, issueCertificate } from './certificates.ts'
import { JVM_FLAGS } from './jars.ts'

/** A secure cluster's listeners, beside PLAINTEXT. `MTLS` demands a client certificate. The last two are HostedLogins.java's. */
export const SECURE_LISTENERS = {
  TLS: 'SSL',
  MTLS: 'SSL',
  SASL_SSL: 'SASL_SSL',
  SASL_PLAINTEXT: 'SASL_PLAINTEXT',
  IAM: 'SASL_SSL',
  EXTENSIONS: 'SASL_PLAINTEXT',
}

/** Known to PLAIN and to both SCRAMs. `app` may do anything; the others only what ACLs allow. */
export const USERS = { app: 'app-Pa55word', operator: 'operator-Pa55word', stranger: 'stranger-Pa55word' }

/** An unsigned token for OAUTHBEARER. The broker checks its claims and takes the subject as the user. */
export function bearerToken(subject: string, lifetimeSeconds = 3600) {
  const now = Math.floor(Date.now() / 1000)
  const parts = [{ alg: 'none' }, { sub: subject, iat: now - 1, exp: now + lifetimeSeconds }]
  return `${parts.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.')}.`
}

/** Arguments that put the SCRAM users into freshly formatted storage. */
export const SCRAM_ARGUMENTS = Object.entries(USERS).flatMap(([name, password]) =>
  [256, 512].flatMap((bits) => ['--add-scram', `SCRAM-SHA-${bits}=[name=${name},password=${password}]`]),
)

/** Makes the CA, the certificates and the validators' classes in `dir`, and returns the broker settings that use them. */
export async function prepareSecurity(dir: string, hosts: string[], classpath: string) {
  await createAuthority(dir)
  const source = join(import.meta.dirname, 'HostedLogins.java')
  await execa`javac ${JVM_FLAGS.map((flag) => `-J${flag}`)} -proc:none -cp ${classpath} -d ${dir} ${source}`
  const [broker] = await Promise.all([
    issueCertificate(dir, 'broker', hosts),
    ...Object.keys(USERS).map((user) => issueCertificate(dir, user)),
  ])
  // Kafka reads PEM only from 2.7 on.
  const run = execa({ cwd: dir })
  await run`openssl pkcs12 -export -in ${broker.pemFile!} -out broker.p12 -passout pass:${STORE_PASSWORD}`
  await run`keytool -J-Xshare:auto -importcert -noprompt -file ca.crt -keystore ca.p12 -storepass ${STORE_PASSWORD}`
  return {
    ...store('keystore', join(dir, 'broker.p12')),
    ...store('truststore', join(dir, 'ca.p12')),
    'ssl.principal.mapping.rules': 'RULE:^CN=(.*)$/$1/,DEFAULT',
    'listener.name.mtls.ssl.client.auth': 'required',
    'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER',
    ...loginModules('sasl_ssl'),
    ...loginModules('sasl_plaintext'),
    ...validator('Iam'),
    ...validator('Extensions'),
    'connections.max.reauth.ms': 5000,
    'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
    // Whoever comes through PLAINTEXT or TLS is anonymous: the brokers themselves, and tests that set things up.
    'super.users': 'User:ANONYMOUS;User:app',
  }
}

const STORE_PASSWORD = 'store-password'

const store = (kind: string, file: string) => ({
  [`ssl.${kind}.type`]: 'PKCS12',
  [`ssl.${kind}.location`]: file,
  [`ssl.${kind}.password`]: STORE_PASSWORD,
})

function validator(name: string) {
  const listener = name.toLowerCase()
  const prefix = `listener.name.${listener}`
  const module = `${prefix}.oauthbearer.sasl.jaas.config`
  return {
    [module]: loginModules(listener)[module],
    [`${prefix}.sasl.enabled.mechanisms`]: 'OAUTHBEARER',
    [`${prefix}.oauthbearer.sasl.server.callback.handler.class`]: `HostedLogins$${name}`,
  }
}

function loginModules(listener: string) {
  const passwords = Object.entries(USERS).map(([name, password]) => `user_${name}="${password}"`)
  const modules = {
    plain: `plain.PlainLoginModule required ${passwords.join(' ')}`,
    'scram-sha-256': 'scram.ScramLoginModule required',
    'scram-sha-512': 'scram.ScramLoginModule required',
    oauthbearer: 'oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker"',
  }
  return Object.fromEntries(
    Object.entries(modules).map(([mechanism, module]) => [
      `listener.name.${listener}.${mechanism}.sasl.jaas.config`,
      `org.apache.kafka.common.security.${module};`,
    ]),
  )
}
