import { accessSync, constants, existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Address } from '../../protocol/address.ts'
import type { Logger } from '../log.ts'

export interface StoredPorts {
  /** The one that Kafka named last is last. */
  brokers: (Address & { localPort: number })[]
  /** Ports that a client may still take for a broker that no longer has them. */
  retired: number[]
}

export interface PortStore {
  load(): StoredPorts
  save(ports: StoredPorts): void
}

const none: StoredPorts = { brokers: [], retired: [] }

/** Keeps the ports in a file of the directory. With no directory they last as long as the process. */
export function portStore(dir: string | undefined, log: Logger): PortStore {
  if (dir === undefined) return { load: () => none, save() {} }
  try {
    mkdirSync(dir, { recursive: true })
    accessSync(dir, constants.W_OK)
  } catch (error) {
    throw new Error(
      `Cannot write to ${dir} (${(error as NodeJS.ErrnoException).code}). Give --state-dir a writable directory.`,
    )
  }
  const file = join(dir, 'broker-ports.json')
  // The app is better served by a sidecar with no memory than by none, so neither failure is fatal.
  const warn = (what: string, error: unknown): void =>
    log.problem(
      `Cannot ${what} ${file}: ${(error as Error).message}. An app that outlives the sidecar may need a restart.`,
    )
  return {
    load() {
      try {
        return existsSync(file) ? checked(JSON.parse(readFileSync(file, 'utf8'))) : none
      } catch (error) {
        warn('read', error)
        return none
      }
    },
    save(ports) {
      try {
        writeFileSync(`${file}.new`, JSON.stringify(ports))
        renameSync(`${file}.new`, file)
      } catch (error) {
        warn('write', error)
      }
    },
  }
}

const isPort = (port: number): boolean => Number.isInteger(port) && port > 0 && port < 65_536

function checked(stored: StoredPorts): StoredPorts {
  const ports = [...stored.retired, ...stored.brokers.flatMap(({ port, localPort }) => [port, localPort])]
  if (ports.every(isPort) && stored.brokers.every(({ host }) => typeof host === 'string')) return stored
  throw new Error('it is not a list of ports')
}
