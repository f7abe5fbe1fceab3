import { type Command, InvalidArgumentError, Option } from 'commander'
import { mostSeats } from '../../seats/model/resource.ts'
import { type ScenarioName, scenarioNames, shortestTimeoutMs } from '../../simulator/forecast/question.ts'
import { assignorNames } from '../../simulator/group/assignors.ts'
import { type Choices, mostPartitions } from '../../simulator/manifests/assumptions.ts'
import { describe, Refusal } from '../../simulator/manifests/fault.ts'
import { readGroups, simulate } from '../../simulator/manifests/simulate.ts'
import { nameOfInput, readSources } from '../../simulator/manifests/sources.ts'
import * as argument from '../arguments.ts'
import { render } from '../output/forecast.ts'
import { paintFor, printable } from '../output/terminal.ts'

interface Options extends Choices {
  filename: string[]
  namespace?: string
  output: 'table' | 'json'
  timeline: ScenarioName
}

const upTo = (most: number) => argument.wholeNumber(1, most)
const durationFrom = (leastMs: number) => argument.duration(leastMs, 3_600_000)

function restartTimes(text: string): number[] {
  const times = text
    .trim()
    .split(/[\s,]+/)
    .filter(Boolean)
    .map(durationFrom(100))
  if (times.length === 0 || times.length > 1000)
    throw new InvalidArgumentError('Give 1 to 1000 durations, such as 8s,41s.')
  return times
}

async function run(options: Options): Promise<void> {
  const json = options.output === 'json'
  try {
    const input = nameOfInput(options.filename)
    const groups = await simulate(readGroups(await readSources(options.filename), input, options.namespace), options)
    const passed = groups.every((group) => group.passed)
    if (json) console.log(JSON.stringify({ passed, errors: [], groups }, undefined, 2))
    else console.log(groups.map((group) => render(group, options.timeline, paintFor(process.stdout))).join('\n\n'))
    process.exitCode = passed ? 0 : 2
  } catch (error) {
    if (!(error instanceof Refusal)) throw error
    for (const fault of error.faults) console.error(printable(describe(fault)))
    if (json) console.log(JSON.stringify({ passed: false, errors: error.faults, groups: [] }, undefined, 2))
    process.exitCode = 1
  }
}

export function define(command: Command): void {
  const duration = (flags: string, description: string, leastMs: number): Option =>
    new Option(`${flags} <duration>`, description).argParser(durationFrom(leastMs))
  command
    .description(
      'Validates manifests, then plays a rollout, a scale-down, a scale-up and a crash in virtual time, for dynamic members, hand-set ids and Seatkeeper.',
    )
    .requiredOption('-f, --filename <paths...>', 'files or folders of manifests, or - for standard input')
    .option('-n, --namespace <name>', 'the namespace of objects that name none')
    .option(
      '--restart-times <list>',
      "from a pod's deletion to its replacement's join, such as 8s,41s (default: from status, or 10s)",
      argument.each(restartTimes),
    )
    .option(
      '--partitions <count>',
      'of all subscribed topics (default: from status, or two for each pod)',
      upTo(mostPartitions),
    )
    .addOption(
      new Option('--assignor <name>', "stream is Kafka Streams' (default: from status, or Kafka's)").choices(
        assignorNames,
      ),
    )
    .option('--scale-down-to <replicas>', 'of the first StatefulSet (default: two fewer)', upTo(mostSeats))
    .option('--scale-up-to <replicas>', 'of the first StatefulSet (default: two more)', upTo(mostSeats))
    .addOption(duration('--stop-time', 'the part of a restart until the old pod is gone', 0).default(3000, '3s'))
    .addOption(
      duration('--restore-time', 'how long a pod takes to load the state of a partition that it gets (default: 0s)', 0),
    )
    .addOption(
      new Option(
        '--on-close <habit>',
        'what a dynamic member does as it closes (default: stays for Kafka Streams, or else leaves)',
      ).choices(['leaves', 'stays']),
    )
    .addOption(
      duration('--client-timeout', 'the session timeout without Seatkeeper', shortestTimeoutMs).default(45_000, '45s'),
    )
    .addOption(
      duration(
        '--broker-max-timeout',
        "the broker's longest session timeout (default: 30m, or 1m under KIP-848)",
        shortestTimeoutMs,
      ),
    )
    .addOption(new Option('--timeline <scenario>', 'the scenario to draw').choices(scenarioNames).default('rollout'))
    .addOption(
      new Option('-o, --output <format>', 'how to print the forecast').choices(['table', 'json']).default('table'),
    )
    .addHelpText(
      'after',
      `
Exit codes:
  0  the rollout would cause no rebalance
  1  the input is invalid
  2  the rollout would rebalance: the output says why`,
    )
    .action(run)
}
