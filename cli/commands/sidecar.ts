import { setTimeout as sleep } from 'node:timers/promises'
import { type Command, InvalidArgumentError, Option } from 'commander'
import type { Address } from '../../protocol/address.ts'
import type { OperatorOptions } from '../../sidecar/operator/reporter.ts'
import { startSidecar } from '../../sidecar/sidecar.ts'
import * as argument from '../arguments.ts'

/** Kubernetes' default grace period. In a pod the signal comes only after the app has exited. */
const drainDeadlineMs = 30_000

interface Options extends argument.TlsOptions {
  upstream: Address[]
  listen: number
  httpPort?: number
  group: string[]
  homeIn?: string[]
  spareIn?: string[]
  instanceId: string
  sessionTimeoutMs?: number
  leaveGraceMs: number
  stateDir?: string
  avoidPort?: number[]
  operator?: Address
  operatorToken?: string
  operatorCa?: string
}

export function define(command: Command): void {
  command
    .description('Run the proxy that makes any Kafka client a static member. Point the client at 127.0.0.1:<listen>.')
    .requiredOption('--upstream <host:port>', 'a bootstrap broker; may be repeated', argument.each(parseBrokers))
    .requiredOption('--group <id>', 'a group whose members become static; may be repeated', argument.each(parseGroup))
    .requiredOption('--instance-id <id>', "the first consumer's id; others get -1, -2 and so on", parseInstanceId)
    .option('--listen <port>', 'loopback port for the app; 0 takes any free one', argument.port, 19092)
    .option(
      '--http-port <port>',
      'serve /healthz and /metrics on all addresses, and /terminating on loopback',
      argument.port,
    )
    .option('--session-timeout-ms <ms>', 'raise shorter session timeouts to this', parseMs)
    .option('--leave-grace-ms <ms>', 'how long a leave is held back', parseMs, 5000)
    .option('--state-dir <dir>', "where each broker's port is kept, so that the app survives this process's restart")
    .option(
      '--avoid-port <port>',
      "a port of the app's, which no broker gets; may be repeated",
      argument.each(argument.port),
    )
    .option('--operator <host:port>', "report to the operator's channel", argument.address)
    .option('--operator-token <file>', "the pod's token for the operator")
    .option(
      '--home-in <group>',
      'ask the operator before joining, since a spare may have the seat',
      argument.each(parseGroup),
    )
    .option('--spare-in <group>', 'park until the operator names a seat', argument.each(parseGroup))
    .addOption(new Option('--operator-ca <pem>', 'the certificates that vouch for it').env('SEATKEEPER_OPERATOR_CA'))
    .action(run)
  argument.addTlsOptions(command)
}

async function run(options: Options): Promise<void> {
  const settings = {
    ...options,
    groups: options.group,
    roles: Object.fromEntries([
      ...(options.homeIn ?? []).map((group) => [group, 'Home'] as const),
      ...(options.spareIn ?? []).map((group) => [group, 'Spare'] as const),
    ]),
    avoidPorts: options.avoidPort,
    tls: argument.tlsFilesOf(options),
    operator: operatorOf(options),
  }
  // Set up first, so that a signal during the start is not fatal.
  const signalled = new Promise((resolve) => process.once('SIGTERM', resolve).once('SIGINT', resolve))
  const sidecar = await startSidecar(settings, process.stdout).catch((error) => {
    if (error.code !== 'EADDRINUSE') throw error
    throw new Error(`Port ${error.port} is in use. Choose another with --listen or --http-port.`)
  })
  await signalled
  await Promise.race([sidecar.drain(), sleep(drainDeadlineMs)])
  process.exit(0)
}

function operatorOf({ operator, operatorToken, operatorCa }: Options): OperatorOptions | undefined {
  if (!operator) return undefined
  if (!operatorToken || !operatorCa) throw new Error('Give --operator-token and --operator-ca with --operator.')
  return { address: operator, tokenFile: operatorToken, authorities: operatorCa }
}

const parseMs = argument.wholeNumber(0, 2 ** 31 - 1, 'a number of milliseconds')
const parseBrokers = (text: string): Address[] => text.split(',').map(argument.address)

function parseGroup(id: string): string {
  if (id === '') throw new InvalidArgumentError('A group id cannot be empty.')
  return id
}

/** Kafka allows 249 characters, and a slot adds up to five. */
function parseInstanceId(id: string): string {
  if (/^[\w.-]{1,244}$/.test(id) && id !== '.' && id !== '..') return id
  throw new InvalidArgumentError('Use up to 244 letters, digits, dots, underscores and hyphens.')
}
