// Works out a text that refers to variables.
import type { Variable } from '../seats/model/environment.ts'

export interface Resolved extends Variable {
  /** The variable that its whole value comes from, which admission can therefore change. */
  variable?: string
  /** The last Secret that a part of it comes from. In a JAAS line that is the password's. */
  partlySecret?: Variable['secret']
}

/** A container's variables, and those that its script assigns. */
export type Scope = Pick<Map<string, Resolved>, 'get'>

/** The ways in which Kubernetes, shells, Spring, Ruby and collectors refer to a variable, some with a default. */
const reference =
  /\$\(([\w.-]+)\)|\$\{(?:env:|\?)?([\w.]+)(?::-?((?:[^{}]|\$\{[^{}]*\})*))?\}|\$(\w+)|#\{ENV\[["'](\w+)["']\]\}|\{\{ *env "(\w+)" *\}\}/g

/** No setting is longer. */
const longestValue = 4096

function lookUp([, ofKubelet, braced, fallback, ...others]: RegExpMatchArray, scope: Scope): Resolved {
  const variable = [ofKubelet, braced, ...others].find(Boolean) ?? ''
  const found = scope.get(variable)
  if (found) return { variable, ...found }
  // The container runtime sets HOSTNAME, so the kubelet cannot expand it.
  if (variable === 'HOSTNAME' && !ofKubelet) return { variable, value: '{pod}' }
  return { ...(fallback === undefined ? {} : resolve(fallback, scope)), variable }
}

export function resolve(written: string, scope: Scope): Resolved {
  if (written.length > longestValue) return {}
  const text = written
    .replace(/\$\{(HOSTNAME|POD_NAME)##\*-\}/g, '{ordinal}')
    .replace(/\$\(hostname\)|`hostname`/g, '{pod}')
  const parts = [...text.matchAll(reference)].map((match) => ({ written: match[0], found: lookUp(match, scope) }))
  const [first] = parts
  if (first?.written === text.replace(/^\[?["']?|["']?\]?$/g, '')) return first.found

  const size = parts.reduce((sum, { found }) => sum + (found.value?.length ?? Number.POSITIVE_INFINITY), 0)
  if (size > longestValue) return { partlySecret: parts.findLast(({ found }) => found.secret)?.found.secret }
  return { value: text.replace(reference, () => parts.shift()?.found.value ?? '') }
}
