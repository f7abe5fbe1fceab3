// Finds the Kafka settings that a container is given, and where each comes from.
import { kindOf, namesCredential, type SettingKind, wordsOf } from '../seats/model/client-settings.ts'
import { environmentOf, type Sources, type Variable } from '../seats/model/environment.ts'
import { some } from '../seats/model/notice.ts'
import { flagsIn, type Pair, pairsInFile } from './pairs.ts'
import { type Resolved, resolve, type Scope } from './references.ts'
import { type Container, mountedIn, referencesOf, type Workload } from './workload.ts'

export interface Setting extends Resolved {
  kind: SettingKind
  /** With its sections. */
  name: string
  origin: 'variable' | 'flag' | 'file'
  /** Such as "the variable KAFKA_BROKERS". */
  where: string
}

export interface Settings {
  found: Setting[]
  variables: Variable[]
  /** Where more could be, such as "the ConfigMap app". */
  unread: string[]
}

/** More than any app has. */
const mostSettings = 500
const mostVariables = 5000

/** Spring Boot lets a variable override any property. */
const springVariableOf = (name: string): string | undefined =>
  name.startsWith('spring.') ? name.toUpperCase().replaceAll('-', '').replaceAll('.', '_') : undefined

const fullNameOf = ({ name, context }: Pair): string => (context ? `${context}.${name}` : name)

const kindOfPair = (pair: Pair): SettingKind | undefined =>
  kindOf(fullNameOf(pair)) ?? (/kafka/i.test(pair.context ?? '') ? kindOf(pair.name) : undefined)

function settingsFrom(pairs: Pair[], origin: Setting['origin'], place: string, outer: Scope): Setting[] {
  const assigned = new Map<string, Resolved>()
  const scope = { get: (name: string) => assigned.get(name) ?? outer.get(name) }
  return pairs.flatMap((pair): Setting[] => {
    const { name: own, context, value } = pair
    const name = fullNameOf(pair)
    const kind = kindOfPair(pair)
    const isAssignment = !context && /^[A-Z_][A-Z\d_]*$/.test(own)
    if (!kind && !isAssignment) return []
    const resolved = resolve(value, scope)
    if (isAssignment) assigned.set(own, { variable: undefined, ...resolved })
    const variable = resolved.variable ?? (origin === 'file' ? springVariableOf(name) : undefined)
    return kind ? [{ kind, name, origin, where: place.replace('%', () => name), ...resolved, variable }] : []
  })
}

/** A variable may hold options for the JVM, or a whole configuration. */
function settingsInVariable(name: string, found: Resolved, environment: Scope): Setting[] {
  const { value = '' } = found
  const kind = kindOf(name)
  if (kind) {
    // No shell reads a variable's value, so $Default, the first group of an Event Hub, is meant as it stands.
    const resolved = /^\$\w+$/.test(value) || !value ? found : resolve(value, environment)
    return [{ kind, name, origin: 'variable', where: `the variable ${name}`, ...resolved, variable: name }]
  }
  if (namesCredential(name)) return []
  const pairs = /^\s*\{|\n/.test(value) ? (pairsInFile('', value) ?? []) : flagsIn([value])
  return settingsFrom(pairs, 'flag', `% in the variable ${name.slice(0, 100)}`, environment)
}

/** A name such as USE_GROUP_INSTANCE_ID ends like a setting, and is a switch. */
const isMeant = ({ kind, value }: Setting): boolean =>
  value !== '' && (kind === 'tls' || !/^(true|false)$/i.test(value ?? ''))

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
    ...[...environment]
      .slice(0, mostVariables)
      .flatMap(([name, variable]) => settingsInVariable(name, variable, environment)),
  ]
  for (const { name, keys } of mountedIn(container, workload, 'configMap')) {
    const files = Object.entries(sources.configMap(name) ?? {}).filter(([key]) => keys?.includes(key) ?? true)
    for (const [file, text] of files) {
      const pairs = pairsInFile(file, text)
      if (pairs) found.push(...settingsFrom(pairs, 'file', `% in ${file} of the ConfigMap ${name}`, environment))
      else unread.push(`${file} of the ConfigMap ${name}`)
    }
  }
  if (!found.some(({ kind }) => kind === 'brokers'))
    unread.push(...mountedIn(container, workload, 'secret').map(({ name }) => `the files of the Secret ${name}`))
  if (environment.size > mostVariables) unread.push(`the variables after the first ${mostVariables}`)
  const meant = found.filter(isMeant)
  if (meant.length > mostSettings) unread.push(`the settings after the first ${mostSettings}`)
  return { found: meant.slice(0, mostSettings), variables: [...environment.values()], unread }
}

const otherPurposes =
  /\b(producers?|outputs?|sinks?|exporters?|target|dest|destination|dlq|registry|zookeeper|zk|rest|advertised|listeners|metrics)\b/
const consuming = /\b(consumers?|inputs?|sources?|receivers?)\b/

function rankOf({ name }: Setting): number {
  const words = wordsOf(name)
  return (
    Number(!otherPurposes.test(words)) * 4 + Number(consuming.test(words)) * 2 + Number(/kafka|bootstrap/.test(words))
  )
}

/** The settings of one kind that are most likely the consumer's, the one that the app would heed first. */
export function likeliest(settings: Setting[], kind: SettingKind, usable = (_: Setting) => true): Setting[] {
  const candidates = settings.filter((each) => each.kind === kind && usable(each))
  // A variable that a flag or a file refers to is only that one's means.
  const means = new Set(candidates.flatMap((each) => (each.origin === 'variable' ? [] : each.variable)))
  const own = candidates.filter((each) => each.origin !== 'variable' || !means.has(each.variable))
  // Spring Boot prefers a variable to its files.
  const isSpring = (each: Setting): boolean => each.variable?.startsWith('SPRING_') ?? false
  const overridden = candidates.some((each) => each.origin === 'variable' && isSpring(each))
  const heeded = overridden ? candidates.filter((each) => each.origin !== 'file') : own
  const best = heeded.reduce((most, each) => Math.max(most, rankOf(each)), 0)
  return heeded.filter((each) => rankOf(each) === best)
}

/** Says so where the choice of a setting rests on its name alone. */
export function doubtsAbout(chosen: Setting, settings: Setting[], flag: string): string[] {
  const others = settings.filter(
    ({ kind, value, variable }) =>
      kind === chosen.kind && value !== chosen.value && (!variable || variable !== chosen.variable),
  )
  const fix = `If that is wrong, pass ${flag}.`
  if (others.length > 0) return [`${chosen.where} is taken, and not ${some(others.map(({ where }) => where))}. ${fix}`]
  return otherPurposes.test(wordsOf(chosen.name))
    ? [`${chosen.where} is taken, though its name is not a consumer's. ${fix}`]
    : []
}
