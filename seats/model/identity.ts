import { memoized } from './memoized.ts'
import type { Rule } from './rule.ts'

export const defaultTemplate = '{cluster}.{namespace}.{statefulset}.{ordinal}'

/** The longest text that each placeholder can stand for. */
const widths = { '{cluster}': 63, '{namespace}': 63, '{statefulset}': 63, '{pod}': 63, '{ordinal}': 10 }
/** Kafka allows 249 characters; the rest is room for a thread suffix. */
const longestId = 240

export const templatePattern = /^([A-Za-z0-9._-]|\{(cluster|namespace|statefulset|pod|ordinal)\})+$/
export const clusterNamePattern = /^[A-Za-z0-9._-]{1,63}$/

export const templateRules: Rule<string>[] = [
  {
    cel: "self.contains('{ordinal}') != self.contains('{pod}')",
    holds: (template) => template.includes('{ordinal}') !== template.includes('{pod}'),
    message: 'must contain either {ordinal} or {pod}, so that every pod gets its own id',
  },
  {
    cel: Object.keys(widths)
      .map((name) => `self.indexOf('${name}') == self.lastIndexOf('${name}')`)
      .join(' && '),
    holds: (template) => Object.keys(widths).every((name) => template.indexOf(name) === template.lastIndexOf(name)),
    message: 'may use each placeholder only once',
  },
  {
    cel: "!self.matches('[{]statefulset[}][0-9]*[{]ordinal[}]|[{]ordinal[}][0-9]*[{]statefulset[}]')",
    holds: (template) => !/\{statefulset\}\d*\{ordinal\}|\{ordinal\}\d*\{statefulset\}/.test(template),
    message: 'needs a separator between {statefulset} and {ordinal}, or app1 pod 1 and app pod 11 would share an id',
  },
  {
    cel: `self.size()${Object.entries(widths)
      .map(([name, width]) => ` + (self.contains('${name}') ? ${width - name.length} : 0)`)
      .join('')} <= ${longestId}`,
    holds: (template) =>
      Object.entries(widths).reduce(
        (size, [name, width]) => size + (template.includes(name) ? width - name.length : 0),
        template.length,
      ) <= longestId,
    message: `could give an id longer than ${longestId} characters, counting 63 for each name: shorten it`,
  },
]

export interface Naming {
  template: string
  cluster: string
  namespace: string
}

export interface Place {
  statefulSet: string
  ordinal: number
}

export const podNameOf = ({ statefulSet, ordinal }: Place): string => `${statefulSet}-${ordinal}`

export function placeOf(podName: string): Place | undefined {
  const [, statefulSet, ordinal] = /^(.+)-(0|[1-9]\d*)$/.exec(podName) ?? []
  return statefulSet === undefined ? undefined : { statefulSet, ordinal: Number(ordinal) }
}

export const setNameOf = (podName: string): string => podName.slice(0, podName.lastIndexOf('-'))

/** The text before and after the ordinal. */
function frame({ template, cluster, namespace }: Naming, statefulSet: string): string[] {
  return template
    .replace('{pod}', '{statefulset}-{ordinal}')
    .replace('{cluster}', cluster)
    .replace('{namespace}', namespace)
    .replaceAll('{statefulset}', statefulSet)
    .split('{ordinal}')
}

export const instanceIdOf = (naming: Naming, { statefulSet, ordinal }: Place): string =>
  frame(naming, statefulSet).join(String(ordinal))

/** As `instanceIdOf`, for many places. */
export function instanceIdWriter(naming: Naming): (place: Place) => string {
  const frameOf = memoized((statefulSet: string) => frame(naming, statefulSet))
  return ({ statefulSet, ordinal }) => {
    const [before, after] = frameOf(statefulSet)
    return `${before}${ordinal}${after}`
  }
}

/** Frameworks add `-N` or `_N` per thread; karafka's swarm mode adds two. */
const threadSuffix = /[-_]\d+$/

/** The base ids that an instance id may have been made from, the most specific first. */
export function basesOf(instanceId: string): string[] {
  const once = instanceId.replace(threadSuffix, '')
  return [...new Set([instanceId, once, once.replace(threadSuffix, '')])]
}

/** Reads a base id back into the place that it names among the given StatefulSets. */
export function placeReader(naming: Naming, statefulSets: string[]): (baseId: string) => Place | undefined {
  const frames = statefulSets.map((statefulSet) => ({ statefulSet, parts: frame(naming, statefulSet) }))
  return (baseId) => {
    for (const { statefulSet, parts } of frames) {
      const [before = '', after = ''] = parts
      if (!baseId.startsWith(before) || !baseId.endsWith(after)) continue
      const ordinal = baseId.slice(before.length, baseId.length - after.length)
      if (/^(0|[1-9]\d{0,9})$/.test(ordinal)) return { statefulSet, ordinal: Number(ordinal) }
    }
    return undefined
  }
}

/** Whether no other namespace or cluster can produce these ids. */
export const isGloballyUnique = (template: string): boolean =>
  template.includes('{cluster}') && template.includes('{namespace}') && namesStatefulSet(template)

export const namesStatefulSet = (template: string): boolean =>
  template.includes('{statefulset}') || template.includes('{pod}')
