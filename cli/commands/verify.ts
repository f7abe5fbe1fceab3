import { setTimeout as sleep } from 'node:timers/promises'
import { type Command, Option } from 'commander'
import type { KubeOptions } from '../../kubernetes/kubeconfig.ts'
import { some } from '../../seats/model/notice.ts'
import { connect } from '../../status/cluster.ts'
import { runTrial } from '../../verify/group/trial.ts'
import * as argument from '../arguments.ts'
import { addBrokerOptions, type BrokerOptions, settingsFrom } from '../broker-options.ts'
import { confirmation } from '../confirmation.ts'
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

async function verifyGroup(name: string, options: Options): Promise<void> {
  const confirm = confirmation(options.yes, 'verify restarts pods')
  const cluster = connect(options)
  const { result, lines } = await runTrial(
    {
      observe: () => cluster.get(name),
      evict: cluster.evict,
      confirm(pods) {
        const which = pods.length === 1 ? pods[0] : `${some(pods)}, one at a time,`
        return confirm(`Restart ${which} in the namespace ${cluster.namespace} of ${cluster.context}?`)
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
    .description(
      "Restarts pods by eviction, the group's leader among them, and passes only if no rebalance happened and their partitions came back.",
    )
    .argument('[name]', 'the ConsumerGroup')
    .addOption(new Option('--all', 'restart every pod in turn').conflicts('pod'))
    .option('--pod <name>', 'restart only this pod')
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
