import type { Address } from '../../protocol/address.ts'
import type { Logger } from '../log.ts'
import { type StateFile, stateFile } from '../state-file.ts'

export interface StoredPorts {
  /** The one that Kafka named last is last. */
  brokers: (Address & { localPort: number })[]
  /** Ports that a client may still take for a broker that no longer has them. */
  retired: number[]
}

export type PortStore = StateFile<StoredPorts>

export const portStore = (dir: string | undefined, log: Logger): PortStore =>
  stateFile({ name: 'broker-ports.json', empty: { brokers: [], retired: [] }, checked }, dir, log)

const isPort = (port: number): boolean => Number.isInteger(port) && port > 0 && port < 65_536

function checked(stored: StoredPorts): StoredPorts {
  const ports = [...stored.retired, ...stored.brokers.flatMap(({ port, localPort }) => [port, localPort])]
  if (ports.every(isPort) && stored.brokers.every(({ host }) => typeof host === 'string')) return stored
  throw new Error('it is not a list of ports')
}
