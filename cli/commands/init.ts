import { type Command, InvalidArgumentError, Option } from 'commander'
import { dump } from 'js-yaml'
import type { Choices } from '../../adoption/advice.ts'
import { passwordMechanisms } from '../../adoption/connection.ts'
import { propose, type Subject } from '../../adoption/proposal.ts'
import { liveSubject, subjectsIn, type Target } from '../../adoption/subjects.ts'
import type { KubeOptions } from '../../kubernetes/kubeconfig.ts'
import { addressesIn } from '../../seats/model/client-settings.ts'
import { nameOfInput, readSources } from '../../simulator/manifests/sources.ts'
import { addKubeOptions } from '../kube-options.ts'
import { render } from '../output/advice.ts'
import { paintFor } from '../output/terminal.ts'

interface Options extends KubeOptions, Choices {
  filename?: string[]
}

function parseTarget(text: string): Target {
  const [, kind = 'statefulset', name] = /^(?:([\w.]+)\/)?([^/]+)$/.exec(text) ?? []
  if (name && /^(sts|statefulsets?(\.apps)?)$/i.test(kind)) return { kind: 'StatefulSet', name }
  if (name && /^(deploy|deployments?(\.apps)?)$/i.test(kind)) return { kind: 'Deployment', name }
  throw new InvalidArgumentError('Write it as statefulset/NAME. For a file, use -f.')
}

function parseBrokers(text: string): string[] {
  const addresses = addressesIn(text)
  if (!addresses) throw new InvalidArgumentError('Write them as HOST:PORT, with commas between.')
  return addresses
}

async function subjectsFor(target: Target | undefined, options: Options): Promise<Subject[]> {
  const { filename, namespace } = options
  if (filename) return subjectsIn(await readSources(filename), nameOfInput(filename), target, namespace)
  if (!target) throw new Error('name a StatefulSet, as in statefulset/payments, or pass manifests with -f.')
  const { connect } = await import('../../status/cluster.ts')
  return [await liveSubject(connect(options), target)]
}

async function run(target: Target | undefined, options: Options): Promise<void> {
  const { resource, advice } = propose(await subjectsFor(target, options), options)
  if (resource) process.stdout.write(dump(resource, { lineWidth: -1, quotingType: '"' }))
  console.error(`${resource ? '\n' : ''}${render(advice, paintFor(process.stderr))}`)
  process.exitCode = resource ? 0 : 2
}

export function define(command: Command): void {
  addKubeOptions(command)
  command
    .description(
      'Prints a ConsumerGroup for a consumer, and on standard error what it found, assumed and needs. It changes nothing.',
    )
    .argument('[statefulset/name]', 'in the cluster, or with -f among the manifests', parseTarget)
    .option('-f, --filename <paths...>', 'files or folders of manifests, or - for standard input')
    .optionsGroup('For what it does not find:')
    .option('--container <name>', 'the container that runs the consumer')
    .option('--group <id>', 'the consumer group')
    .option('--brokers <host:port,...>', 'the bootstrap servers', parseBrokers)
    .option('--brokers-variable <name>', 'the variable that the app takes them from')
    .option('--secret <name>', 'the Secret that the operator logs in with')
    .addOption(new Option('--sasl-mechanism <name>', 'how it logs in').choices(passwordMechanisms))
    .addOption(new Option('--mode <mode>', 'Env sets variables, and Proxy adds a sidecar').choices(['Env', 'Proxy']))
    .option('--instance-id-template <text>', 'the form of hand-set ids, such as {pod}')
    .addHelpText(
      'after',
      `
Exit codes:
  0  a ConsumerGroup was printed
  1  the input is invalid, or the cluster could not be asked
  2  something must be given by flag: the output says what`,
    )
    .action(run)
}
