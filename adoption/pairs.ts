// Reads command lines and configuration files as names with values, whatever program they are for.
import { isRecord } from '../simulator/manifests/documents.ts'
import { Refusal } from '../simulator/manifests/fault.ts'
import { documentsIn } from '../simulator/manifests/yaml.ts'

export interface Pair {
  name: string
  value: string
  /** The sections that it is in. */
  context?: string
}

/** More than any app's configuration has. */
const mostNodes = 20_000
const longestLine = 4096
const longestText = 262_144
const deepest = 8

const contextOf = (path: string[]): string =>
  path
    .slice(-deepest)
    .map((step) => step.slice(0, 60))
    .join('.')

const unquoted = (text: string): string => text.trim().replace(/^(["'])(.*)\1$/s, '$2')

/** Finds `--name value`, `--name=value`, `-Dname=value` and `name=value`, also inside a shell script. */
export function flagsIn(args: string[]): Pair[] {
  const words = args
    .map((arg) => arg.slice(0, longestText).replace(/^[ \t]*#.*/gm, ''))
    .flatMap((arg) => arg.match(/(?:[^\s"']|"[^"]*"|'[^']*')+/g) ?? [])
    .filter((word) => word !== '\\')
  return words.flatMap((word, index) => {
    const [, name, value] = /^(?:--?[\w-]+=(?=[\w.]+=))?(-{0,2}[\w.-]+)=(.*)$/s.exec(unquoted(word)) ?? []
    if (name && value !== undefined) return { name: name.replace(/^-D/, ''), value: unquoted(value.replace(/;$/, '')) }
    const next = words[index + 1]
    return /^--?\w/.test(word) && next && !next.startsWith('-')
      ? { name: word, value: unquoted(next.replace(/;$/, '')) }
      : []
  })
}

function pairsInTree(value: unknown, path: string[]): Pair[] {
  const isScalar = (each: unknown): boolean => typeof each !== 'object'
  if (isScalar(value) || (Array.isArray(value) && value.every(isScalar)))
    return [{ name: path.at(-1) ?? '', value: String(value), context: contextOf(path.slice(0, -1)) }]
  if (Array.isArray(value)) return value.flatMap((item) => pairsInTree(item, path))
  if (!isRecord(value)) return []
  // Pipelines name a step freely, and say in a field what it is.
  const type = typeof value.type === 'string' ? [value.type] : []
  return Object.entries(value).flatMap(([key, field]) => pairsInTree(field, [...path, ...type, key]))
}

/** Outside quotes and references: a block's opening, its closing, and the space before the next `name =>`. */
const breaks = /"[^"]*"|'[^']*'|\{\{[^{}]*\}\}|(?<=\s)(\{)(?=\s)|(?<=\s)(\})|(\s)(?=\w+ ?=>)/g

/** Puts each statement on a line: lists and continued lines are joined, and blocks that share a line are split. */
function statementsIn(text: string): string[] {
  return text
    .replace(/\\\r?\n[ \t]*/g, '')
    .replace(/^[ \t]*(#|\/\/).*/gm, '')
    .replace(/(?<=[=>:] ?)\[[^[\]]*\]/g, (list) => list.replace(/\s#.*/g, '').replace(/\s+/g, ' '))
    .split(/\r\n?|\n/)
    .map((line) => line.slice(0, longestLine))
    .flatMap((line) =>
      line
        .replace(breaks, (found, opening, closing, next) => {
          if (opening) return ' {\n'
          if (closing) return '\n}\n'
          return next ? '\n' : found
        })
        .split('\n'),
    )
    .map((line) => line.trim())
}

/** Properties, INI, TOML, HOCON and the like: a name, a separator and a value, in sections or braces. */
function pairsInLines(text: string): Pair[] {
  const pairs: Pair[] = []
  let context: string[] = []
  for (const line of statementsIn(text)) {
    const [, section] = /^\[+([^\]]+)\]+$/.exec(line) ?? []
    const [, block] = /^([\w.-]+)[\s=:]*\{$/.exec(line) ?? /^<(\w+)[^>]*>$/.exec(line) ?? []
    const [, name, value] = /^(?:export )?["']?(@?[\w.-]+)["']?(?:\s*(?:=>|=|:)\s*|\s+)(.+)$/.exec(line) ?? []
    if (section) context = [section]
    else if (block) context.push(block)
    else if (/^(\}|<\/)/.test(line)) context.pop()
    else if (name && value)
      pairs.push({ name, value: unquoted(value.replace(/\s#.*|[,;]$/, '')), context: contextOf(context) })
  }
  return pairs
}

function valuesIn(text: string): unknown[] | undefined {
  try {
    return documentsIn({ file: '', text }, { nodes: mostNodes }).map(({ value }) => value)
  } catch (error) {
    if (error instanceof Refusal) return undefined
    throw error
  }
}

const hasPlainKeys = (value: unknown): boolean =>
  isRecord(value) && !Object.keys(value).some((key) => /[\s=]/.test(key))

/**
 * A ConfigMap's key need not be its file's name, so the text decides on the format. Undefined for a huge file, and
 * for YAML or JSON that does not parse, such as a template that the app fills in itself.
 */
export function pairsInFile(file: string, text: string): Pair[] | undefined {
  if (text.length > longestText) return undefined
  const values = valuesIn(text)
  if (/\.(ya?ml|json)$/i.test(file) || values?.every(hasPlainKeys))
    return values?.flatMap((value) => pairsInTree(value, []))
  return [...pairsInLines(text), ...(file.endsWith('.sh') ? flagsIn([text]) : [])]
}
