// What the commands that put a request to the operator have in common.
import { type Command, Option } from 'commander'
import type { KubeOptions } from '../kubernetes/kubeconfig.ts'
import type { Status } from '../seats/model/status.ts'
import { connect } from '../status/cluster.ts'
import { healthOf } from '../status/health.ts'
import { ask, type UnsentRequest } from '../status/requests.ts'
import * as argument from './arguments.ts'
import { confirmation } from './confirmation.ts'
import { addKubeOptions } from './kube-options.ts'
import { printable } from './output/terminal.ts'

export interface OnCallOptions extends KubeOptions {
  yes?: boolean
  timeout: number
}

export function addOnCallOptions(command: Command): void {
  addKubeOptions(command)
  command
    .option('-y, --yes', 'do not ask first')
    .addOption(
      new Option('--timeout <duration>', 'the longest wait for the operator')
        .argParser(argument.duration(1000))
        .default(30_000, '30s'),
    )
    .addHelpText(
      'after',
      `
Exit codes:
  0  done
  1  could not ask, cancelled, or no answer
  2  the operator refused: the output says why`,
    )
}

export async function request(
  name: string,
  options: OnCallOptions,
  effect: string,
  prepare: (status: Status) => { question: string; order: UnsentRequest },
): Promise<void> {
  const confirm = confirmation(options.yes, effect)
  const cluster = connect(options)
  const { status, message } = healthOf(await cluster.get(name))
  if (!status) throw new Error(message)
  const { question, order } = prepare(status)
  await confirm(`${cluster.namespace}/${name} in ${cluster.context}: ${question}`)
  const answer = await ask(cluster, name, order, options.timeout)
  console.log(printable(answer.message))
  process.exitCode = answer.outcome === 'Done' ? 0 : 2
}
