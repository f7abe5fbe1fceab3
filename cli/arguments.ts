// Options and values that several commands take.
import { type Command, InvalidArgumentError } from 'commander'
import { type Address, parseAddress } from '../protocol/address.ts'
import { durationPattern, formatDuration, parseDuration } from '../seats/model/duration.ts'
import type { TlsFiles } from '../sidecar/brokers/tls.ts'

export const wholeNumber =
  (least: number, most: number, what = 'a whole number') =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text)
    throw new InvalidArgumentError(`Give ${what} from ${least} to ${most}.`)
  }

export const port = wholeNumber(0, 65_535, 'a port')

/** Returns milliseconds. */
export const duration =
  (leastMs: number, mostMs = Number.POSITIVE_INFINITY) =>
  (text: string): number => {
    const ms = durationPattern.test(text) ? parseDuration(text) : Number.NaN
    if (ms >= leastMs && ms <= mostMs) return ms
    const limit = Number.isFinite(mostMs) ? `to ${formatDuration(mostMs)}` : 'up'
    throw new InvalidArgumentError(
      `Give a duration from ${formatDuration(leastMs)} ${limit}, with its unit, such as 45s or 1m30s.`,
    )
  }

export function address(text: string): Address {
  const parsed = parseAddress(text.trim())
  if (!parsed) throw new InvalidArgumentError('Write it as HOST:PORT, such as kafka.kafka.svc:9092.')
  return parsed
}

/** For an option that may be repeated. */
export const each =
  <T>(parse: (text: string) => T | T[]) =>
  (text: string, earlier: T[] = []): T[] =>
    earlier.concat(parse(text))

export interface TlsOptions {
  tls?: boolean
  tlsCa?: string
  tlsCert?: string
  tlsKey?: string
}

export function addTlsOptions(command: Command): void {
  command
    .option('--tls', 'use TLS to the brokers; implied by the three options below')
    .option('--tls-ca <file>', 'PEM authorities to trust in place of the public ones')
    .option('--tls-cert <file>', 'PEM client certificate')
    .option('--tls-key <file>', 'PEM key of the client certificate')
}

export function tlsFilesOf({ tls, tlsCa: ca, tlsCert: cert, tlsKey: key }: TlsOptions): TlsFiles | undefined {
  if (!cert !== !key) throw new Error('Give --tls-cert and --tls-key together.')
  return tls || ca || cert ? { ca, cert, key } : undefined
}
