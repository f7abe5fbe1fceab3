import { createHash } from 'node:crypto'
import { existsSync } from 'node:fs'
import { rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { CACHE } from './places.ts'
import { onPath, run, say } from './shell.ts'

/** This machine can have no lab. The message says what is missing. */
export class Unsupported extends Error {}

const prefixOf = (packages: string[]) =>
  join(CACHE, `tools-${createHash('sha256').update(packages.join()).digest('hex').slice(0, 12)}`)

export const isFromConda = (packages: string[]) => existsSync(join(prefixOf(packages), 'complete'))

/** Installs conda-forge packages once, and returns their prefix. */
export async function fromConda(packages: string[]) {
  const prefix = prefixOf(packages)
  if (isFromConda(packages)) return prefix
  if (!(await onPath('micromamba'))) {
    throw new Unsupported(`The lab installs ${packages.join(', ')} with micromamba, which is not on the PATH.`)
  }
  say(`installing ${packages.join(', ')}`)
  await rm(prefix, { recursive: true, force: true })
  await run`micromamba create --yes --prefix ${prefix} --channel conda-forge ${packages}`
  await writeFile(join(prefix, 'complete'), '')
  return prefix
}

/** Takes a program or a file for each package, and returns the packages of those that are missing. */
export async function absent(packages: Record<string, string>) {
  const missing: string[] = []
  for (const [name, proof] of Object.entries(packages)) if (!(await onPath(proof))) missing.push(name)
  return missing
}

export const mayUseApt = async () => process.getuid?.() === 0 && (await onPath('apt-get'))

export async function fromApt(packages: Record<string, string>) {
  const missing = await absent(packages)
  if (missing.length === 0) return
  if (!(await mayUseApt())) throw new Unsupported(`Install these packages: ${missing.join(', ')}.`)
  say(`installing ${missing.join(', ')}`)
  const apt = run({ env: { DEBIAN_FRONTEND: 'noninteractive' } })
  await apt`apt-get update -qq`
  await apt`apt-get -o DPkg::Lock::Timeout=600 install -qq --no-install-recommends ${missing}`
}
