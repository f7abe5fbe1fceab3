import { z } from 'zod'
import { isRecord, type Manifest } from './documents.ts'
import type { Fault } from './fault.ts'
import type { Path } from './yaml.ts'

const mostFaults = 50
const kinds: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a map of fields',
  record: 'a map of fields',
}

export function metadataOf({ value }: Manifest): { name: string; namespace?: string } {
  const { name, namespace } = isRecord(value.metadata) ? value.metadata : {}
  return {
    name: typeof name === 'string' ? name : '',
    namespace: (typeof namespace === 'string' && namespace) || undefined,
  }
}

export function faultAt(manifest: Manifest, path: Path, message: string): Fault {
  const { kind } = manifest.value
  return {
    file: manifest.file,
    line: manifest.lineOf(path),
    object: [typeof kind === 'string' && kind, metadataOf(manifest).name].filter(Boolean).join('/'),
    field: z.core.toDotPath(path),
    message,
  }
}

function wrongType(expected: string, input: unknown, path: Path = []): string {
  const wanted = kinds[expected] ?? expected
  if (input === undefined) return `is missing: add it, as ${wanted}`
  if (typeof input === 'object') return `must be ${wanted}, not ${Array.isArray(input) ? kinds.array : kinds.object}`
  // A pod's variables and arguments may hold a password.
  if (path.includes('template')) return `must be ${wanted}${expected === 'string' ? ': put it in quotes' : ''}`
  const shown = JSON.stringify(input).slice(0, 60)
  if (expected === 'string')
    return `must be text, and YAML reads this as ${shown}: put it in quotes${typeof input === 'number' ? ', or give a duration its unit' : ''}`
  if (expected === 'array') return `must be a list: write [${shown}]`
  const isQuoted = /^"(-?[\d.]+|true|false)"$/.test(shown) && ['number', 'int', 'boolean'].includes(expected)
  return `must be ${wanted}, not ${shown}${isQuoted ? ': remove the quotes' : ''}`
}

function wording(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'invalid_type') return wrongType(issue.expected, issue.input, issue.path)
  if (issue.code === 'invalid_value') return `must be ${issue.values.join(' or ')}`
  if (issue.code === 'unrecognized_keys' && issue.inst instanceof z.ZodObject)
    return `is not a field here: remove it, or use one of ${Object.keys(issue.inst.shape).join(', ')}`
  if (issue.code !== 'too_small' && issue.code !== 'too_big') return undefined
  const bound = issue.code === 'too_small' ? `at least ${issue.minimum}` : `at most ${issue.maximum}`
  return issue.origin === 'array'
    ? `must list ${bound}`
    : `must be ${bound}${issue.origin === 'string' ? ' characters long' : ''}`
}

/** The API server drops a field that is null, as a chart leaves it when its value is unset. */
function withoutNulls(value: unknown, depth = 0): unknown {
  // Nothing deeper is read.
  if (depth > 12) return value
  if (Array.isArray(value)) return value.map((item) => withoutNulls(item, depth + 1))
  if (!isRecord(value)) return value
  const fields = Object.entries(value).filter(([, field]) => field !== null)
  return Object.fromEntries(fields.map(([key, field]) => [key, withoutNulls(field, depth + 1)]))
}

/** Returns the object with its defaults, or adds to the faults. */
export function validate<T>(schema: z.ZodType<T>, manifest: Manifest, faults: Fault[]): T | undefined {
  const { data, error } = schema.safeParse(withoutNulls(manifest.value), { error: wording })
  for (const issue of error?.issues ?? []) {
    const paths = issue.code === 'unrecognized_keys' ? issue.keys.map((key) => [...issue.path, key]) : [issue.path]
    for (const path of paths.slice(0, Math.max(0, mostFaults - faults.length)))
      faults.push(faultAt(manifest, path, issue.message))
  }
  return data
}
