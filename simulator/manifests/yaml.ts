// js-yaml is as lenient as kubectl's parser, which takes quoted text and brackets that go on in any column.
import { FAILSAFE_SCHEMA, loadAll, type State, Type, YAMLException } from 'js-yaml'
import { Refusal } from './fault.ts'
import type { Source } from './sources.ts'

export type Path = PropertyKey[]

export interface Document {
  value: unknown
  /** The line of a field, or of the nearest thing around it that is there. */
  lineOf(path: Path): number | undefined
}

/** How many more keys and values may be read. An alias counts as all that it stands for. */
export interface Budget {
  nodes: number
}

export const mostNodes = 400_000
/** An alias of a long text counts as several values. */
const charactersPerNode = 64

/** What looks like a number and is none, such as 1e999, stays text. */
const scalar = (name: string, pattern: RegExp, convert: (text: string) => unknown): Type =>
  new Type(`tag:yaml.org,2002:${name}`, {
    kind: 'scalar',
    resolve: (text) => pattern.test(text ?? ''),
    construct: (text) => {
      const value = convert(text)
      return typeof value === 'number' && !Number.isFinite(value) ? text : value
    },
  })

const binary = new Type('tag:yaml.org,2002:binary', {
  kind: 'scalar',
  construct: (text) => Buffer.from(text ?? '', 'base64').toString(),
})

const integerOf = (text: string): number =>
  (text.startsWith('-') ? -1 : 1) * Number(text.replace(/[-+_]/g, '').replace(/^0(?=[0-7]+$)/, '0o'))

/** Kubernetes reads YAML 1.1, in which `yes` is true. It leaves dates and times of day as text, and ignores unknown tags. */
const schema = FAILSAFE_SCHEMA.extend({
  implicit: [
    scalar('null', /^(~|null|Null|NULL|)$/, () => null),
    scalar('bool', /^([yYnN]|[Yy]es|YES|[Nn]o|NO|[Oo]n|ON|[Oo]ff|OFF|[Tt]rue|TRUE|[Ff]alse|FALSE)$/, (text) =>
      /^(y|on|t)/i.test(text),
    ),
    scalar('int', /^[-+]?(\d[\d_]*|0x[\da-f_]+|0o[0-7_]+|0b[01_]+)$/i, integerOf),
    scalar('float', /^[-+]?(\.\d+|\d[\d_]*(\.\d*)?)([eE][-+]?\d+)?$/, (text) => Number(text.replaceAll('_', ''))),
    scalar('merge', /^<<$/, String),
  ],
  explicit: [
    binary,
    ...(['scalar', 'sequence', 'mapping'] as const).map((kind) => new Type('', { kind, multi: true })),
  ],
})

interface Node {
  line: number
  value?: unknown
  isKey?: boolean
  /** With aliases written out. */
  size: number
  children: Node[]
}

/** In kubectl a merge replaces the keys that stand before it, though the YAML standard keeps them. */
function mergeInOrder(map: object, { children }: Node): void {
  const at = children.findLastIndex(({ isKey, value }) => isKey && value === '<<')
  if (at <= 0 || Array.isArray(map) || Object.hasOwn(map, '<<')) return
  const later = new Set(children.slice(at).flatMap(({ isKey, value }) => (isKey ? String(value) : [])))
  for (const merged of [children[at + 1]?.value ?? []].flat().reverse())
    for (const [key, value] of Object.entries(merged)) if (!later.has(key)) Reflect.set(map, key, value)
}

/** Follows the parser, to count what it reads and to note where each map's keys and each list's items are. */
class LineIndex {
  readonly #source: Source
  readonly #budget: Budget
  readonly #open: Node[] = []
  readonly #closed = new WeakMap<object, Node>()

  constructor(source: Source, budget: Budget) {
    this.#source = source
    this.#budget = budget
  }

  readonly listen = (event: 'open' | 'close', state: State): void => {
    if (event === 'open') this.#open.push({ line: state.line + 1, size: 1, children: [] })
    else this.#close(this.#open.pop() as Node, state)
  }

  #close(node: Node, { result, kind, input, position, line }: State): void {
    const isCollection = typeof result === 'object' && result !== null
    const earlier = isCollection ? this.#closed.get(result) : undefined
    const isAlias = kind === null && result !== null && node.children.length === 0
    if (typeof result === 'string') node.size += Math.floor(result.length / charactersPerNode)
    if (isAlias && isCollection) node.size = earlier?.size ?? Number.POSITIVE_INFINITY
    this.#spend(isAlias ? node.size : 1, isAlias, line + 1)
    node.value = result
    node.isKey = !isCollection && /^ *:/.test(input.slice(position, position + 20))
    if (node.isKey) node.line = line + 1
    if (isCollection && !earlier) this.#note(result, node)
    const parent = this.#open.at(-1)
    parent?.children.push(node)
    if (parent) parent.size += node.size
  }

  #spend(nodes: number, isAlias: boolean, line: number): void {
    this.#budget.nodes -= nodes
    if (this.#budget.nodes >= 0) return
    const cause = isAlias ? 'its aliases cannot be expanded within' : 'the input has more than'
    this.#refuse(line, `${cause} ${mostNodes} keys and values. Pass only the consumer's manifests.`)
  }

  /** As in kubectl a repeated key is allowed, since charts often repeat a label. This one would hide a whole object. */
  #note(collection: object, node: Node): void {
    this.#closed.set(collection, node)
    mergeInOrder(collection, node)
    const [, second] =
      this.#open.length > 0 ? [] : node.children.filter(({ isKey, value }) => isKey && value === 'kind')
    if (second) this.#refuse(second.line, 'one document has two kinds. Put a line with --- between the objects.')
  }

  #refuse(line: number, message: string): never {
    throw new Refusal({ file: this.#source.file, line, message })
  }

  lineOf(value: unknown, [step, ...rest]: Path): number | undefined {
    const node = typeof value === 'object' && value !== null ? this.#closed.get(value) : undefined
    if (!node) return undefined
    const keys = node.children.filter(({ isKey }) => isKey)
    if (step === undefined) return keys[0]?.line
    const child = Array.isArray(value) ? node.children[Number(step)] : keys.findLast((key) => key.value === step)
    if (!child) return undefined
    return (rest.length > 0 && this.lineOf(Reflect.get(value as object, step), rest)) || child.line
  }
}

/** Joining files leaves each one's byte order mark at the start of a line. */
const strayMarks = /^\ufeff/gm

/** jq, among others, writes JSON objects one after the other. Where it can, the marker takes no line of its own. */
function separated(text: string): string {
  if (!/^\s*\{\s*"/.test(text)) return text
  let isQuoted = false
  return text.replace(/\\.|"|\}(\s*\n| *)\{/g, (found, gap?: string) => {
    if (found === '"') isQuoted = !isQuoted
    return gap === undefined || isQuoted ? found : `}${gap.includes('\n') ? gap : '\n'}--- {`
  })
}

/** Likely causes of a text that does not parse. */
const hints: [sign: RegExp, hint: string][] = [
  [/^```/m, 'Remove the lines with ``` that were copied with it.'],
  [/:\u00a0|^ *\u00a0/m, 'It has no-break spaces, as text from a web page does. Replace them with plain spaces.'],
  [/\{\{/, 'If this is a template, pipe in the output of helm template.'],
]

export function documentsIn(source: Source, budget: Budget): Document[] {
  const lines = new LineIndex(source, budget)
  try {
    const text = separated(source.text.replace(strayMarks, ''))
    const options = { schema, json: true, listener: lines.listen, maxTotalMergeKeys: mostNodes }
    return loadAll(text, null, options).map((value) => ({
      value,
      lineOf: (path) => lines.lineOf(value, path) ?? lines.lineOf(value, []),
    }))
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error
    // Its own message quotes the lines around the fault, and its reason an alias or a tag. Each may be a password.
    const cause = error.reason.includes('maxDepth')
      ? 'it is nested too deeply'
      : error.reason.replace(/(:| ["!]).*/s, '')
    const hint = hints.find(([sign]) => sign.test(source.text))?.[1] ?? ''
    const message = `this is not valid YAML or JSON: ${cause}. ${hint}`.trimEnd()
    throw new Refusal({ file: source.file, line: error.mark.line + 1, message })
  }
}
