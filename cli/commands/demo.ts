import type { Command } from 'commander'
import { consume, topic } from '../../demo/consumer.ts'
import { paintFor } from '../output/terminal.ts'

export function define(command: Command): void {
  command
    .description(
      'Roll and scale down the same kafkajs app with and without Seatkeeper, as local processes on loopback.',
    )
    .action(run)
  command
    .command('consumer <port> <group> <name>', { hidden: true })
    .action((port: string, groupId: string, name: string) => consume(Number(port), groupId, name))
}

async function run(): Promise<void> {
  // Loaded here, so that the consumers start without them.
  const [{ compare, replicas }, { report }, { podStartMs }] = await Promise.all([
    import('../../demo/comparison.ts'),
    import('../output/demo.ts'),
    import('../../demo/side.ts'),
  ])
  const paint = paintFor(process.stdout)
  console.log(
    `Two groups of ${replicas} kafkajs consumers read ${topic.partitions} partitions from the bundled coordinator.\n` +
      `One group runs behind Seatkeeper's sidecar. A restarted pod stays away for ${podStartMs / 1000} s.\n`,
  )
  const comparison = await compare((side, step) =>
    console.log(`${paint('dim', `${process.uptime().toFixed(0).padStart(3)} s`)}  ${side.padEnd(7)}  ${step}`),
  )
  console.log(
    [
      '',
      ...report(comparison, paint),
      '',
      "A kept seat's records wait for their pod, while the other consumers carry on.",
      "The demo released the scaled-down seat itself, with the operator's request. `make demo` runs the operator.",
    ].join('\n'),
  )
}
