// Finds the Kafka settings that a container is given, and where each comes from.
import { kindOf, type SettingKind, wordsOf } from '../seats/model/client-settings.ts'
import { type Environment, environmentOf, type Sources, type Variable } from '../seats/model/environment.ts'
import { flagsIn, type Pair, pairsInFile } from './pairs.ts'
import { type Container, mountedIn, referencesOf, type Workload } from './workload.ts'

export interface Setting extends Variable {
  kind: SettingKind
  /** With its sections. */
  name: string
  origin: 'variable' | 'flag' | 'file'
  /** Such as "the variable KAFKA_BROKERS". */
  where: string
  /** The variable that its whole value comes from, which admission can therefore change. */
  variable?: string
}

export interface Settings {
  found: Setting[]
  /** Where more could be, such as "the ConfigMap app". */
  unread: string[]
}

/** The ways in which Kubernetes, shells, Spring, Ruby and collectors refer to a variable, some with a default. */
const reference =
  /\$\(([\w.-]+)\)|\$\{(?:env:|\?)?(\w+)(?::-?([^}]*))?\}|\$(\w+)|#\{ENV\[["'](\w+)["']\]\}|\{\{ *env "(\w+)" *\}\}/g

function resolve(text: string, environment: Environment): Pick<Setting, 'value' | 'secret' | 'variable'> {
  const lookUp = (groups: (string | undefined)[]) => {
    const [first, second, fallback, ...others] = groups
    const variable = [first, second, ...others].find(Boolean) ?? ''
    const { value = variable === 'HOSTNAME' ? '{pod}' : fallback, secret } = environment.get(variable) ?? {}
    return { variable, secret, value: secret ? undefined : value }
  }
  const bare = text.replace(/^\[?["']?|["']?\]?$/g, '')
  const [whole] = bare.matchAll(reference)
  if (whole?.[0] === bare) return lookUp(whole.slice(1))

  let known = true
  const value = text
    .replace(/\$\{(HOSTNAME|POD_NAME)##\*-\}/g, '{ordinal}')
    .replace(/\$\(hostname\)/g, '{pod}')
    .replace(reference, (_, ...groups) => {
      const part = lookUp(groups.slice(0, 6)).value
      known &&= part !== undefined
      return part ?? ''
    })
  return { value: known ? value : undefined }
}

/** Spring Boot lets a variable override any property. */
const springVariableOf = (name: string): string | undefined =>
  name.startsWith('spring.') ? name.toUpperCase().replaceAll('-', '').replaceAll('.', '_') : undefined

function settingsFrom(pairs: Pair[], origin: Setting['origin'], place: string, environment: Environment): Setting[] {
  return pairs.flatMap(({ name: own, context, value }): Setting[] => {
    const name = context ? `${context}.${own}` : own
    const kind = kindOf(name) ?? (wordsOf(name).includes('kafka') ? kindOf(own) : undefined)
    if (!kind) return []
    const resolved = resolve(value, environment)
    const variable = resolved.variable ?? (origin === 'file' ? springVariableOf(name) : undefined)
    return [{ kind, name, origin, where: place.replace('%', () => name), ...resolved, variable }]
  })
}

/** A variable may hold options for the JVM, or a whole configuration. */
function settingsInVariable(name: string, found: Variable, environment: Environment): Setting[] {
  const { value = '' } = found
  const kind = kindOf(name)
  if (kind) return [{ kind, name, origin: 'variable', where: `the variable ${name}`, variable: name, ...found }]
  const pairs = /^\s*\{|\n/.test(value) ? (pairsInFile('.yaml', value) ?? []) : flagsIn([value])
  return settingsFrom(pairs, 'flag', `% in the variable ${name}`, environment)
}

export function settingsOf(container: Container, workload: Workload, sources: Sources): Settings {
  const environment = environmentOf(container, sources)
  const { configMaps } = referencesOf(container, workload)
  const wholeSecrets = container.envFrom?.flatMap(({ secretRef }) => secretRef?.name ?? []) ?? []
  const unread = [
    ...configMaps.filter((name) => !sources.configMap(name)).map((name) => `the ConfigMap ${name}`),
    ...wholeSecrets.filter((name) => !sources.secretKeys(name)).map((name) => `the Secret ${name}`),
  ]
  const found = [
    ...settingsFrom(flagsIn([...container.command, ...container.args]), 'flag', 'the argument %', environment),
    ...[...environment].flatMap(([name, variable]) => settingsInVariable(name, variable, environment)),
  ]
  for (const { name, keys } of mountedIn(container, workload, 'configMap')) {
    const files = Object.entries(sources.configMap(name) ?? {}).filter(([key]) => keys?.includes(key) ?? true)
    for (const [file, text] of files) {
      const pairs = pairsInFile(file, text)
      if (pairs) found.push(...settingsFrom(pairs, 'file', `% in ${file} of the ConfigMap ${name}`, environment))
      else unread.push(`${file} of the ConfigMap ${name}`)
    }
  }
  return { found: found.filter(({ value }) => value !== ''), unread }
}

const otherPurposes =
  /\b(producers?|outputs?|sinks?|exporters?|target|dest|destination|dlq|registry|zookeeper|zk|rest|advertised|listeners|metrics)\b/
const consuming = /\b(consumers?|inputs?|sources?|receivers?)\b/

/** The settings of one kind that are most likely the consumer's, the one that the app would heed first. */
export function likeliest(settings: Setting[], kind: SettingKind, usable = (_: Setting) => true): Setting[] {
  const rankOf = ({ name }: Setting): number => {
    const words = wordsOf(name)
    return (
      Number(!otherPurposes.test(words)) * 4 + Number(consuming.test(words)) * 2 + Number(/kafka|bootstrap/.test(words))
    )
  }
  const candidates = settings.filter((each) => each.kind === kind && usable(each))
  // A variable that a flag or a file refers to is only that one's means.
  const own = candidates.filter(
    (each) =>
      each.origin !== 'variable' || !candidates.some((other) => other !== each && other.variable === each.variable),
  )
  const best = Math.max(...own.map(rankOf))
  const overriding = candidates.filter((each) => each.origin === 'variable' && each.variable?.startsWith('SPRING_'))
  return overriding.length > 0 ? overriding : own.filter((each) => rankOf(each) === best)
}
