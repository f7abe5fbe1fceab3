import type { Source } from './sources.ts'
import { type Document, documentsIn, mostNodes, type Path } from './yaml.ts'

/** One Kubernetes object as it was written. */
export interface Manifest extends Document {
  value: Record<string, unknown>
  file: string
}

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

/** The objects in a value, which may be one, an array or a List. */
function objectsIn(value: unknown, path: Path): { value: Manifest['value']; path: Path }[] {
  if (Array.isArray(value)) return value.flatMap((item, index) => objectsIn(item, [...path, index]))
  if (!isRecord(value)) return []
  const isList = typeof value.kind === 'string' && value.kind.endsWith('List') && Array.isArray(value.items)
  return isList ? objectsIn(value.items, [...path, 'items']) : [{ value, path }]
}

export function manifestsIn(sources: Source[]): Manifest[] {
  const budget = { nodes: mostNodes }
  return sources.flatMap((source) =>
    documentsIn(source, budget).flatMap((document) =>
      objectsIn(document.value, []).map(({ value, path }) => ({
        value,
        file: source.file,
        lineOf: (field: Path) => document.lineOf([...path, ...field]),
      })),
    ),
  )
}
