// Apps name Kafka's settings in many ways. These are told by their words, in a variable, a flag or a file's key.
import { environmentOf, type Sources, type Variables } from './environment.ts'
import { addressPattern } from './resource.ts'
import { appOf } from './workload.ts'

/** The first that matches a name's words is its kind. */
const patterns = {
  instanceId: /(group|consumer|kafka\b.*) ?instance( ?id)?$|static member(ship)? id$/,
  sessionTimeout: /session ?timeout( ?(ms|millis))?$/,
  heartbeatInterval: /heartbeat ?interval( ?(ms|millis))?$/,
  groupProtocol: /group ?protocol$/,
  securityProtocol: /security ?protocol$/,
  mechanism: /(sasl|kafka\b).*mechanisms?$/,
  password: /(sasl|kafka\b|scram|jaas).*(?<!(store|key) ?)(password|secret|jaas config)$|^sasl jaas config$/,
  username: /(sasl|kafka\b|scram).*user( ?name)?$/,
  tls: /kafka\b.*\b(tls|ssl)( enabled?)?$|kafka\b.*\b(use|enable) (tls|ssl)$/,
  assignor: /assign(ment ?strategy|ors?)$|(re)?balance ?strategy$/,
  port: /(kafka|brokers?)\b.*\bport$(?<!host port)/,
  connectStorage: /(config|status) storage topic$/,
  applicationId: /application ?id$/,
  group: /(consumer ?group( ?(id|name))?|group ?id|(kafka|consumer)\b.*\bgroup( name)?|^group)$/,
  brokers:
    /(boo?ts?trap( ?(servers?|brokers?|hosts?|url|address(es)?))?|brokers?( ?(list|urls?|uris?|hosts?|address(es)?|endpoints?))?|kafka(\b.*\b(servers?|hosts?|host ?port|addr|address(es)?|urls?|uris?|endpoints?|seeds|peers))?)$/,
}

export type SettingKind = keyof typeof patterns

/** Longer names are nobody's setting, and would be slow to match. */
const longestName = 200

export const wordsOf = (name: string): string =>
  (
    name
      .replace(/([a-z])([A-Z])/g, '$1 $2')
      .toLowerCase()
      .match(/[a-z][a-z0-9]*/g) ?? []
  ).join(' ')

export const namesCredential = (name: string): boolean =>
  /\b(pass(word|wd|phrase)?|pwd|secret|token|jaas|credentials?|api ?key)\b/.test(wordsOf(name))

/** A name such as KAFKA_PASSWORD_FOR_BROKER ends like another setting, whose value would be shown. */
export function kindOf(name: string): SettingKind | undefined {
  const words = name.length > longestName ? '' : wordsOf(name)
  const kind = (Object.keys(patterns) as SettingKind[]).find((each) => patterns[each].test(words))
  return kind && (kind === 'password' || kind === 'username' || !namesCredential(words)) ? kind : undefined
}

/** Reads a list as clients take it: with commas or spaces, in brackets, or with Kafka's listener names. */
export function addressesIn(value: string): string[] | undefined {
  const items = value.replace(/^\s*\[(?![\da-f]*:)|\]\s*$|["']/gi, '').split(/[\s,;]+/)
  const addresses = items
    .filter(Boolean)
    .map((item) => item.replace(/^((SASL_)?(PLAINTEXT|SSL)|kafka(\+ssl)?|tcp):\/\//i, ''))
  return addresses.length > 0 && addresses.every((each) => addressPattern.test(each)) ? addresses : undefined
}

export const isLoopback = (address: string): boolean => /^(localhost|127\.[\d.]+|\[::1\]):/.test(address)

/** The variables of a StatefulSet's app that are Kafka's settings, and whose values are known. */
export interface Template {
  statefulSet: string
  settings: { variable: string; kind: SettingKind | undefined; value: string }[]
}

/** A variable in `also` is kept whatever its name. */
export function templateOf(
  { name, variables }: { name: string; variables: Variables[] },
  { containers, also }: { containers?: string[]; also: string },
  sources: Sources,
): Template {
  const settings = appOf(variables, containers).flatMap((container) =>
    [...environmentOf(container, sources)].flatMap(([variable, { value }]) => {
      const kind = kindOf(variable)
      const wanted = variable === also || (kind !== undefined && kind !== 'password')
      return wanted && value ? { variable, kind, value } : []
    }),
  )
  return { statefulSet: name, settings }
}
