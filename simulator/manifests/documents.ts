import {
  CST,
  type Document,
  isMap,
  isNode,
  isScalar,
  Lexer,
  LineCounter,
  parseAllDocuments,
  type Tags,
  visit,
} from 'yaml'
import { type Fault, Refusal } from './fault.ts'
import type { Source } from './sources.ts'

export type Path = PropertyKey[]

/** One Kubernetes object as it was written. */
export interface Manifest {
  value: Record<string, unknown>
  file: string
  /** The line of a field, or of the nearest thing around it that is there. */
  lineOf(path: Path): number | undefined
}

const mostAliases = 1000
/** Keys, values and punctuation. Each takes the parser up to 900 bytes, whatever its length. */
const mostTokens = 400_000
/** Joining files leaves each one's byte order mark at the start of a line. */
const strayMarks = /^\ufeff/gm

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

/** Kubernetes reads YAML 1.1, in which `yes` is true, but it leaves dates and times of day as text. */
const withoutTimes = (tags: Tags): Tags =>
  tags.filter((tag) => typeof tag === 'string' || !(tag.tag.endsWith(':timestamp') || tag.format === 'TIME'))

/** jq, among others, writes JSON objects one after the other. The marker takes no line of its own. */
const separated = (text: string): string => (/^\s*\{/.test(text) ? text.replace(/(?<=\}\s{0,9}\n)\{/g, '--- {') : text)

function syntaxFault(document: Document, { text }: Source): { offset: number; message: string } | undefined {
  const [error] = document.errors
  if (error) {
    const template = text.includes('{{') ? ' If this is a template, pipe in the output of helm template.' : ''
    const cause = error.code === 'RESOURCE_EXHAUSTION' ? 'it is nested too deeply' : error.message
    return { offset: error.pos[0], message: `this is not valid YAML or JSON: ${cause}.${template}` }
  }
  // As in kubectl a repeated key is allowed, since charts often repeat a label. This one would hide a whole object.
  const keys = isMap(document.contents) ? document.contents.items.map(({ key }) => key) : []
  const [, second] = keys.filter((key) => isScalar(key) && key.value === 'kind')
  if (!isNode(second)) return undefined
  return {
    offset: second.range?.[0] ?? 0,
    message: 'one document has two kinds. Put a line with --- between the objects.',
  }
}

function expand(document: Document, at: Omit<Fault, 'message'>): unknown {
  try {
    let aliases = 0
    visit(document, {
      Alias() {
        if (++aliases > mostAliases) throw new Error(`It has more than ${mostAliases} aliases`)
      },
    })
    return document.toJS({ maxAliasCount: mostAliases })
  } catch (error) {
    const cause = error instanceof Error ? error.message : error
    throw new Refusal({
      ...at,
      message: `this document cannot be expanded. ${cause}. Write it out with fewer aliases.`,
    })
  }
}

/** The objects in a value, which may be one, an array or a List. Lists nest only so deep, unless they contain themselves. */
function objectsIn(value: unknown, path: Path): { value: Manifest['value']; path: Path }[] {
  if (path.length > 8) return []
  if (Array.isArray(value)) return value.flatMap((item, index) => objectsIn(item, [...path, index]))
  if (!isRecord(value)) return []
  const isList = typeof value.kind === 'string' && value.kind.endsWith('List') && Array.isArray(value.items)
  return isList ? objectsIn(value.items, [...path, 'items']) : [{ value, path }]
}

/** Refuses input that would take too much memory to parse, and takes none to find out. */
export function checkComplexity(sources: Source[]): void {
  let room = mostTokens
  for (const { file, text } of sources) {
    for (const token of new Lexer().lex(text)) {
      if (token === CST.SCALAR) continue
      room -= token.trim() === '' ? 0.1 : 1
      if (room >= 0) continue
      const message = `the input has more than ${mostTokens} keys, values and punctuation marks. Pass only the consumer's manifests.`
      throw new Refusal({ file, message })
    }
  }
}

export function manifestsIn(source: Source): Manifest[] {
  const { file } = source
  const lineCounter = new LineCounter()
  const documents = parseAllDocuments(separated(source.text.replace(strayMarks, '').replace(/\r\n?/g, '\n')), {
    version: '1.1',
    customTags: withoutTimes,
    uniqueKeys: false,
    prettyErrors: false,
    logLevel: 'error',
    lineCounter,
  })
  return documents.flatMap((document) => {
    const fault = syntaxFault(document, source)
    if (fault) throw new Refusal({ file, line: lineCounter.linePos(fault.offset).line, message: fault.message })
    const lineOf = (path: Path): number | undefined => {
      const parent = document.getIn(path.slice(0, -1), true)
      const pair = isMap(parent)
        ? parent.items.findLast(({ key }) => isScalar(key) && key.value === path.at(-1))
        : undefined
      const node = pair?.key ?? document.getIn(path, true)
      if (isNode(node) && node.range) return lineCounter.linePos(node.range[0]).line
      return path.length > 0 ? lineOf(path.slice(0, -1)) : undefined
    }
    return objectsIn(expand(document, { file, line: lineOf([]) }), []).map(({ value, path }) => ({
      value,
      file,
      lineOf: (field: Path) => lineOf([...path, ...field]),
    }))
  })
}
