// How the operator is to reach the app's brokers. No value of a Secret, and no password, is ever read here.
import { addressesIn, isLoopback } from '../seats/model/client-settings.ts'
import { secretKeys } from '../seats/model/connection.ts'
import type { Sources, Variable } from '../seats/model/environment.ts'
import { some } from '../seats/model/notice.ts'
import type { Advice, Choices } from './advice.ts'
import { doubtsAbout, likeliest, type Setting } from './settings.ts'
import type { Mounted } from './workload.ts'

export interface App {
  settings: Setting[]
  /** Undefined if neither the manifest nor an option says. */
  namespace?: string
  secrets: Mounted[]
  variables: Variable[]
  sources: Sources
}

export interface Brokers {
  addresses?: string[]
  setting?: Setting
  /** The app would not take HOST:PORT in this setting's place. */
  hasOtherForm: boolean
}

export interface Access {
  secretName?: string
  tls?: { caSecretName?: string }
  sasl?: { mechanism: string; username?: string }
}

export const passwordMechanisms = ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512']
const defaultPort = '9092'
const hostsPattern = /^[\w.-]+(,[\w.-]+)*$/

function addressesOf({ value = '' }: Setting, { settings, namespace = '{namespace}' }: App): string[] | undefined {
  const text = value.replaceAll('{namespace}', namespace)
  if (!hostsPattern.test(text) || /^\d+$/.test(text)) return addressesIn(text)
  const port = likeliest(settings, 'port')[0]?.value ?? defaultPort
  return addressesIn(text.replaceAll(/,|$/g, `:${port},`))
}

/** A Service's short name, or its pod's, means nothing in the operator's namespace. */
function qualified(addresses: string[], { namespace }: App, advice: Advice): string[] {
  const short = /^([a-z][^.:]*|[^.:]+-\d+\.[^.:]+)(?=:)/i
  const relative = addresses.filter((address) => short.test(address))
  if (relative.length === 0) return addresses
  if (namespace) advice.doubts.push(`${some(relative)} is taken to be a Service in the namespace ${namespace}.`)
  else advice.questions.push(`${some(relative)} means a Service in the app's namespace. Name that with -n.`)
  return addresses.map((address) => address.replace(short, `$1.${namespace}.svc`))
}

export function brokersOf(app: App, choices: Choices, advice: Advice): Brokers {
  const usable = (each: Setting): boolean => each.value === undefined || addressesOf(each, app) !== undefined
  const candidates = likeliest(app.settings, 'brokers', usable)
  const setting = candidates.find(({ value }) => value) ?? candidates[0] ?? likeliest(app.settings, 'brokers')[0]
  const hasOtherForm =
    setting?.value !== undefined && !/^[^\s"[/]+:\d+$/.test(setting.value) && setting.origin === 'variable'
  const brokers = { setting, hasOtherForm }
  if (choices.brokers) return { ...brokers, addresses: qualified(choices.brokers, app, advice) }

  const ask = (why: string): Brokers => {
    advice.questions.push(`${why} Give the brokers with --brokers HOST:PORT.`)
    return brokers
  }
  if (!setting) return ask('No variable, argument or mounted file names the brokers.')
  if (!usable(setting)) return ask(`${setting.where} is not a list of HOST:PORT.`)
  if (setting.secret) {
    if (!secretKeys.brokers.includes(setting.secret.key))
      return ask(`${setting.where} comes from a Secret, which is not read.`)
    advice.found.push(['Brokers', `in the Secret ${setting.secret.name}`, setting.where])
    return brokers
  }
  const lists = new Set(candidates.flatMap((each) => addressesOf(each, app)?.join() ?? []))
  const addresses = addressesOf(setting, app)
  if (lists.size > 1) return ask(`Different brokers are named by ${some(candidates.map(({ where }) => where))}.`)
  if (!addresses) return ask(`The value of ${setting.where} is not known here.`)
  if (addresses.some(isLoopback)) return ask(`${setting.where} is a loopback address, which the operator cannot reach.`)
  if (hostsPattern.test(setting.value ?? ''))
    advice.doubts.push(`${setting.where} has no port, so ${addresses[0]} is assumed.`)
  advice.doubts.push(...doubtsAbout(setting, app.settings.filter(usable), '--brokers'))
  advice.found.push(['Brokers', some(addresses), setting.where])
  return { ...brokers, addresses: qualified(addresses, app, advice) }
}

function keysOf(secret: string, { sources, variables, secrets }: App): string[] {
  const used = variables.flatMap((each) => (each.secret?.name === secret ? each.secret.key : []))
  return sources.secretKeys(secret) ?? [...used, ...(secrets.find(({ name }) => name === secret)?.keys ?? [])]
}

function tlsOf(app: App, bound: string | undefined, advice: Advice): { tls: Access['tls']; certificate?: string } {
  const mounted = (test: (name: string, keys: string[]) => boolean): string | undefined =>
    app.secrets.find(({ name }) => test(name, keysOf(name, app)))?.name
  const hasCertificate = (keys: string[]): boolean => keys.some((key) => secretKeys.certificate.includes(key))
  const caSecretName = mounted(
    (name, keys) => /\bca\b/.test(name) || (keys.includes('ca.crt') && !hasCertificate(keys)),
  )
  const fallback = bound ? `the CA in ssl.truststore.crt of the Secret ${bound}, or else a public one` : 'a public CA'
  advice.doubts.push(
    caSecretName
      ? `The Secret ${caSecretName} is taken to hold the brokers' CA, as PEM in ca.crt.`
      : `The brokers' certificates are taken to come from ${fallback}. If not, set spec.kafka.tls.caSecretName.`,
  )
  return { tls: { caSecretName }, certificate: mounted((_, keys) => hasCertificate(keys)) }
}

function saslOf(secretName: string, app: App, choices: Choices, advice: Advice): Access['sasl'] {
  const keys = keysOf(secretName, app)
  const has = (wanted: string[]): boolean => wanted.some((key) => keys.includes(key))
  const username = likeliest(app.settings, 'username')[0]?.value
  const lacking = [
    !has(secretKeys.password) && 'password',
    !username && !has([...secretKeys.username, 'sasl.jaas.config']) && 'username',
  ]
  if (lacking.some(Boolean))
    advice.steps.push(
      `See that the Secret ${secretName} has the key ${lacking.filter(Boolean).join(' and the key ')}. The operator logs in with it.`,
    )

  const mechanism = choices.saslMechanism ?? likeliest(app.settings, 'mechanism')[0]?.value?.toUpperCase()
  if (mechanism && passwordMechanisms.includes(mechanism)) return { mechanism, username }
  if (!has(secretKeys.mechanism))
    advice.questions.push('The SASL mechanism is not known. Give it with --sasl-mechanism.')
  return undefined
}

function loginOf(bound: string | undefined, app: App, choices: Choices, advice: Advice): Access {
  const [mechanism] = likeliest(app.settings, 'mechanism')
  const [password] = likeliest(app.settings, 'password')
  if (/OAUTH|IAM|GSSAPI/i.test(mechanism?.value ?? '') && !choices.saslMechanism) {
    advice.steps.push(
      `Add spec.kafka.sasl for the login in ${mechanism?.where}: see docs/security.md. Kerberos is not supported.`,
    )
    return {}
  }
  const secret = password?.secret ?? password?.partlySecret
  const secretName = choices.secret ?? secret?.name ?? bound
  if (!secretName) {
    advice.questions.push(
      'The app logs in with SASL, and its password comes from no Secret. Name one with the keys username and password, with --secret.',
    )
    return {}
  }
  if (!choices.secret && password && secret) advice.found.push(['Secret', secretName, password.where])
  return { secretName, sasl: saslOf(secretName, app, choices, advice) }
}

/** The operator reads the protocol itself from the Secret that has the brokers. */
function doubtTls(switches: (Setting | undefined)[], bound: string | undefined, advice: Advice): boolean {
  const hidden = switches.find((each) => each && each.value === undefined && !(bound && each.secret?.name === bound))
  if (hidden)
    advice.doubts.push(`The value of ${hidden.where} is not known here. If it turns TLS on, set spec.kafka.tls.`)
  return hidden !== undefined
}

export function accessOf(app: App, { setting: brokers }: Brokers, choices: Choices, advice: Advice): Access {
  const first = (kind: Setting['kind']): Setting | undefined => likeliest(app.settings, kind)[0]
  const protocol = (
    first('securityProtocol')?.value ?? /^\w*(PLAINTEXT|SSL)(?=:)/i.exec(brokers?.value ?? '')?.[0]
  )?.toUpperCase()
  const usesTls = protocol?.endsWith('SSL') || /^(true|yes|on|1)$/i.test(first('tls')?.value ?? '')
  const bound = choices.brokers ? undefined : brokers?.secret?.name
  const { tls, certificate } = usesTls ? tlsOf(app, bound, advice) : { tls: undefined }
  const isInDoubt = !usesTls && doubtTls([first('securityProtocol'), first('tls')], bound, advice)
  const logsIn = choices.saslMechanism ?? protocol?.startsWith('SASL') ?? first('mechanism') ?? first('password')
  if (!logsIn) {
    if (certificate) advice.doubts.push(`The Secret ${certificate} is taken to hold the app's client certificate.`)
    return { secretName: choices.secret ?? bound ?? certificate, tls }
  }
  if (!protocol && !tls && !bound && !isInDoubt)
    advice.doubts.push('The app logs in, but nothing says that it uses TLS. If it does, set spec.kafka.tls.')
  return { ...loginOf(bound, app, choices, advice), tls }
}
