import type { Command } from 'commander'
import { consume, topic } from '../../demo/consumer.ts'
import { paintFor } from '../output/terminal.ts'

export function define(command: Command): void {
  command
    .description(
      'Roll and scale down the same kafkajs app without Seatkeeper, with it and with a spare, as local processes on loopback.',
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
    `Three groups of ${replicas} kafkajs consumers read ${topic.partitions} partitions from the bundled coordinator.\n` +
      `Two run under Seatkeeper, and one of those keeps its last pod as a spare. A restarted pod stays away for ${podStartMs / 1000} s.\n`,
  )
  const comparison = await compare((side, step) =>
    console.log(`${paint('dim', `${process.uptime().toFixed(0).padStart(3)} s`)}  ${side.padEnd(7)}  ${step}`),
  )
  console.log(
    [
      '',
      ...report(comparison, paint),
      '',
      "A kept seat's records wait for their pod, unless a spare reads them meanwhile.",
      "The operator's loop and the sidecars were the real ones. `make demo` runs them on Kubernetes.",
    ].join('\n'),
  )
}
