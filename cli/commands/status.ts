import { type Command, Option } from 'commander'
import { dump } from 'js-yaml'
import type { KubeOptions } from '../../kubernetes/kubeconfig.ts'
import { connect } from '../../status/cluster.ts'
import { exitCodeFor, healthOf, type Snapshot } from '../../status/health.ts'
import { changes } from '../../status/watch.ts'
import { addKubeOptions } from '../kube-options.ts'
import { detail, overview } from '../output/status.ts'
import { paintFor, printable, printableLines } from '../output/terminal.ts'

interface Options extends KubeOptions {
  allNamespaces?: boolean
  output?: 'json' | 'yaml'
  watch?: boolean
}

function render(snapshots: Snapshot[], named: boolean, { output, allNamespaces = false }: Options): string {
  const items = snapshots.map(({ object }) => object)
  const data = named ? items[0] : { apiVersion: 'v1', kind: 'List', items }
  // In JSON and in YAML's double quotes, the escapes that make text printable read back as the original.
  if (output === 'json') return printableLines(JSON.stringify(data, null, 2))
  if (output === 'yaml') {
    return `---\n${printableLines(dump(data, { forceQuotes: true, quotingType: '"', lineWidth: -1 }).trimEnd())}`
  }
  const paint = paintFor(process.stdout)
  const lines = named ? snapshots.flatMap((each) => detail(each, paint)) : overview(snapshots, allNamespaces, paint)
  return lines.join('\n')
}

async function status(name: string | undefined, options: Options): Promise<void> {
  if (name === '') throw new Error('the name is empty. Leave it out to list all ConsumerGroups.')
  if (name && options.allNamespaces) throw new Error('a name needs one namespace. Pass -n instead of -A.')
  const cluster = connect(options)
  const observe = async () => (name ? [await cluster.get(name)] : cluster.list(options.allNamespaces ?? false))
  const show = (snapshots: Snapshot[]) => {
    if (options.watch && !options.output) console.log(`\n${new Date().toISOString()}`)
    if (snapshots.length || options.output) console.log(render(snapshots, name !== undefined, options))
    else
      console.error(
        `No ConsumerGroups in ${options.allNamespaces ? 'any' : printable(`the ${cluster.namespace}`)} namespace.`,
      )
  }
  const snapshots = await observe()
  show(snapshots)
  process.exitCode = exitCodeFor(snapshots.map(healthOf))
  if (!options.watch) return
  for await (const change of changes(snapshots, observe)) {
    if (change instanceof Error) console.error(`seatkeeper: ${printable(change.message)}; trying again`)
    else show(change)
  }
}

export function define(command: Command): void {
  addKubeOptions(command)
  command
    .description('Shows the seats, recent rebalances and diagnoses of one ConsumerGroup, or a line for each.')
    .argument('[name]', 'the ConsumerGroup')
    .option('-A, --all-namespaces', 'list every namespace')
    .addOption(new Option('-o, --output <format>', 'print the resources').choices(['json', 'yaml']))
    .option('-w, --watch', 'print again after each change')
    .addHelpText(
      'after',
      `
Exit codes:
  0  all Ready
  1  the cluster could not be asked
  2  Stalled: a person must act
  3  Reconciling or Unknown`,
    )
    .action((name, options) => {
      // A reader such as head may close the pipe early.
      process.stdout.on('error', () => process.exit())
      return status(name, options)
    })
}
