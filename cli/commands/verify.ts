import { createInterface } from 'node:readline/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import { type Command, Option } from 'commander'
import type { KubeOptions } from '../../kubernetes/kubeconfig.ts'
import { connect } from '../../status/cluster.ts'
import { runTrial } from '../../verify/group/trial.ts'
import * as argument from '../arguments.ts'
import { addBrokerOptions, type BrokerOptions, settingsFrom } from '../broker-options.ts'
import { addKubeOptions } from '../kube-options.ts'
import { paintFor, printable, table } from '../output/terminal.ts'

interface Options extends KubeOptions, BrokerOptions {
  all?: boolean
  pod?: string
  yes?: boolean
  timeout: number
}

const results = {
  Passed: { style: 'green', exitCode: 0 },
  Failed: { style: 'red', exitCode: 2 },
  Inconclusive: { style: 'yellow', exitCode: 3 },
} as const

async function askToProceed(question: string): Promise<void> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr })
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')))
  const answer = await Promise.race([closed, terminal.question(`${printable(question)} [y/N] `).catch(() => '')])
  terminal.close()
  if (!/^y(es)?$/i.test(answer.trim())) throw new Error('cancelled. No pod was restarted.')
}

async function verifyGroup(name: string, options: Options): Promise<void> {
  if (!options.yes && !process.stdin.isTTY)
    throw new Error('verify restarts pods, and there is no terminal to ask on. Pass --yes to go ahead.')
  const cluster = connect(options)
  const { result, lines } = await runTrial(
    {
      observe: () => cluster.get(name),
      evict: cluster.evict,
      async confirm(pods) {
        const which = pods.length === 1 ? pods[0] : `all ${pods.length} pods, one at a time,`
        if (!options.yes)
          await askToProceed(`Restart ${which} in the namespace ${cluster.namespace} of ${cluster.context}?`)
      },
      progress: (line) => console.error(printable(line)),
      now: Date.now,
      sleep,
    },
    { ...options, timeoutMs: options.timeout },
  )
  const { style, exitCode } = results[result]
  console.log([paintFor(process.stdout)(style, result), ...lines.map((line) => `  ${printable(line)}`)].join('\n'))
  process.exitCode = exitCode
}

async function verifyServers(servers: string, options: Options): Promise<void> {
  const settings = settingsFrom(servers, options)
  const { verifyBroker } = await import('../../verify/broker/verify-broker.ts')
  const outcomes = await verifyBroker({
    settings,
    groupPrefix: options.groupPrefix,
    sessionTimeoutMs: options.sessionTimeout,
    progress: (line) => console.error(printable(line)),
  })
  const paint = paintFor(process.stdout)
  const verdict = outcomes.some(({ result }) => result === 'failed') ? 'Failed' : 'Passed'
  const rows = outcomes.map(({ check, result, detail }) => [`  ${check}`, result, detail])
  console.log([paint(results[verdict].style, verdict), ...table(rows, paint)].join('\n'))
  process.exitCode = results[verdict].exitCode
}

export function define(command: Command): void {
  addKubeOptions(command)
  command
    .description('Restarts a pod by eviction, and passes only if no rebalance happened and its partitions came back.')
    .argument('[name]', 'the ConsumerGroup')
    .addOption(new Option('--all', 'restart every pod in turn').conflicts('pod'))
    .option('--pod <name>', 'the pod to restart (default: the last that has partitions)')
    .option('-y, --yes', 'do not ask first')
    .addOption(
      new Option('--timeout <duration>', 'the longest wait for each step')
        .argParser(argument.duration(0))
        .default(600_000, '10m'),
    )
    .addHelpText(
      'after',
      `
Exit codes:
  0  passed
  1  could not run, or cancelled
  2  failed
  3  inconclusive: the output says what was proved`,
    )
    .action((name: string | undefined, options: Options) => {
      if (name && options.broker) throw new Error('give a ConsumerGroup or --broker, not both.')
      if (options.broker) return verifyServers(options.broker, options)
      if (!name) throw new Error('name a ConsumerGroup. List them with: seatkeeper status')
      return verifyGroup(name, options)
    })
  addBrokerOptions(command)
}
