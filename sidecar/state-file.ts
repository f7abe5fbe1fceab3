import { accessSync, constants, existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Logger } from './log.ts'

export interface StateFile<T> {
  load(): T
  save(state: T): void
}

export interface Format<T> {
  name: string
  empty: T
  /** Throws if the content is not what it should be. */
  checked(content: T): T
}

/** What must survive the sidecar's restart, as a file in the directory. With no directory nothing does. */
export function stateFile<T>({ name, empty, checked }: Format<T>, dir: string | undefined, log: Logger): StateFile<T> {
  if (dir === undefined) return { load: () => empty, save() {} }
  try {
    mkdirSync(dir, { recursive: true })
    accessSync(dir, constants.W_OK)
  } catch (error) {
    throw new Error(
      `Cannot write to ${dir} (${(error as NodeJS.ErrnoException).code}). Give --state-dir a writable directory.`,
    )
  }
  const file = join(dir, name)
  let saved = JSON.stringify(empty)
  // The app is better served by a sidecar with no memory than by none, so neither failure is fatal.
  const warn = (what: string, error: unknown): void =>
    log.problem(
      `Cannot ${what} ${file}: ${(error as Error).message}. An app that outlives the sidecar may need a restart.`,
    )
  return {
    load() {
      try {
        if (existsSync(file)) saved = readFileSync(file, 'utf8')
        return checked(JSON.parse(saved))
      } catch (error) {
        warn('read', error)
        return empty
      }
    },
    save(state) {
      const text = JSON.stringify(state)
      try {
        if (text === saved) return
        writeFileSync(`${file}.new`, text)
        renameSync(`${file}.new`, file)
        saved = text
      } catch (error) {
        warn('write', error)
      }
    },
  }
}
