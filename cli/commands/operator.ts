import { setTimeout as sleep } from 'node:timers/promises'
import { type Command, InvalidArgumentError, Option } from 'commander'
import { pino } from 'pino'
import { rangesOf } from '../../kafka/destinations.ts'
import { openAllGates } from '../../operator/open-gates.ts'
import { type OperatorSettings, runOperator } from '../../operator/operator.ts'
import { parseDuration } from '../../seats/model/duration.ts'
import { clusterNamePattern } from '../../seats/model/identity.ts'
import * as argument from '../arguments.ts'

interface Options extends Omit<OperatorSettings, 'sidecar' | 'watchNamespaces' | 'destinations'> {
  allowAddress?: string[]
  mskHost?: string[]
  watchNamespace?: string[]
  logLevel: string
  sidecarImage?: string
  sidecarPullPolicy: string
  sidecarPullSecret?: string[]
  sidecarResources: object
}

/** After SIGTERM, how long to try to hand the Lease back and finish admissions. */
const exitDeadlineMs = 5000
const yearMs = parseDuration('8760h')

function parseClusterName(name: string): string {
  if (clusterNamePattern.test(name)) return name
  throw new InvalidArgumentError('Use up to 63 letters, digits, dots, underscores and hyphens.')
}

function parseRange(range: string): string {
  try {
    rangesOf([range])
    return range
  } catch {
    throw new InvalidArgumentError('Give an address range, such as 169.254.171.0/24.')
  }
}

function parseResources(text: string): object {
  try {
    return JSON.parse(text)
  } catch {
    throw new InvalidArgumentError('Give JSON, such as {"requests":{"memory":"64Mi"}}.')
  }
}

async function run({ watchNamespace = [''], logLevel, sidecarImage: image, ...options }: Options): Promise<void> {
  if (!image) throw new Error('Give --sidecar-image, the image that pods in Proxy mode run.')
  const sidecar = {
    image,
    pullPolicy: options.sidecarPullPolicy,
    pullSecrets: options.sidecarPullSecret ?? [],
    resources: options.sidecarResources,
  }
  const log = pino({
    level: logLevel,
    base: undefined,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
  })
  const stopping = new AbortController()
  const signalled = new Promise((resolve) => process.once('SIGTERM', resolve).once('SIGINT', resolve))
  const destinations = { allowed: options.allowAddress, mskHosts: options.mskHost }
  const running = runOperator(
    { ...options, watchNamespaces: watchNamespace, sidecar, destinations },
    log,
    stopping.signal,
  )
  await Promise.race([signalled, running])
  stopping.abort()
  await Promise.race([running.catch(() => {}), sleep(exitDeadlineMs)])
  log.info('Stopped')
  process.exit(0)
}

export function define(command: Command): void {
  command
    .description('Run the controller and the admission webhook. The Helm chart sets these options.')
    .option('--name <name>', 'the name of its Service and Lease', 'seatkeeper')
    .option('--namespace <name>', 'the namespace that it runs in', 'seatkeeper')
    .option('--watch-namespace <name>', 'watch only this namespace; may be repeated', argument.each(String))
    .option(
      '--cluster-name <name>',
      "the first part of instance ids (default: from kube-system's UID)",
      parseClusterName,
    )
    .addOption(new Option('--identity <name>', 'its name in the election (default: the host name)').env('POD_NAME'))
    .option('--webhook-name <name>', 'its MutatingWebhookConfiguration', 'seatkeeper')
    .option('--webhook-port <port>', 'the port for admissions', argument.port, 9443)
    .option('--http-port <port>', 'the port for /healthz, /readyz and /metrics', argument.port, 8080)
    .option('--channel-port <port>', "the port for sidecars' reports, here and on its Service", argument.port)
    .option('--pod-logs', 'open the logs of a pod that does not report, to see its app exit before its mesh proxy')
    .option(
      '--allow-address <range>',
      'a link-local or metadata range that it may connect to; may be repeated',
      argument.each(parseRange),
    )
    .option(
      '--msk-host <name>',
      'a host or .domain of your own that may be sent MSK IAM tokens; may be repeated',
      argument.each(String),
    )
    .option('--certificate-dir <dir>', 'serve tls.crt and tls.key from here, and make no certificate')
    .addOption(
      new Option('--certificate-lifetime <duration>', 'of the certificates that it makes')
        .env('SEATKEEPER_CERTIFICATE_LIFETIME')
        .argParser(argument.duration(10_000))
        .default(yearMs, '8760h'),
    )
    .option('--sidecar-image <image>', 'the image of injected sidecars')
    .addOption(
      new Option('--sidecar-pull-policy <policy>', 'their pull policy')
        .choices(['Always', 'IfNotPresent', 'Never'])
        .default('IfNotPresent'),
    )
    .option('--sidecar-pull-secret <name>', 'a pull Secret for them; may be repeated', argument.each(String))
    .option('--sidecar-resources <json>', 'their requests and limits', parseResources, {})
    .addOption(
      new Option('--log-level <level>', 'the least that is logged')
        .choices(['debug', 'info', 'warn', 'error'])
        .default('info'),
    )
    .action(run)
  command
    .command('open-gates')
    .description(
      'Open every readiness gate that is still shut, after the operator was removed. Takes --watch-namespace.',
    )
    .action(async () => {
      console.log(`Opened ${await openAllGates(command.opts<Options>().watchNamespace ?? [''])} gates.`)
    })
}
