#!/usr/bin/env node
import { Command } from 'commander'
import manifest from '../package.json' with { type: 'json' }

// A bundled library's deprecation is nothing that a user can fix, and it would break the JSON logs.
process.noDeprecation = true

const summaries: Record<string, string> = {
  demo: 'Compare a rollout with and without Seatkeeper, as local processes',
  init: 'Write a ConsumerGroup for a StatefulSet',
  simulate: 'Validate manifests and forecast a rollout, with no cluster',
  status: 'Explain a live ConsumerGroup',
  verify: 'Prove static membership with real restarts',
  release: "Hand an absent pod's partitions to the others now",
  forget: 'Forget the measured restarts',
  operator: 'Run the controller and the admission webhook',
  sidecar: 'Run the proxy that makes any Kafka client a static member',
  coordinator: 'Serve the bundled group coordinator on loopback',
}

const program = new Command('seatkeeper')
  .description(manifest.description)
  .version(manifest.version)
  .showHelpAfterError('(add --help for usage)')
const [first, second] = process.argv.slice(2)
const asked = first === 'help' ? second : first

for (const [name, summary] of Object.entries(summaries)) {
  const command = program.command(name).summary(summary)
  // Only the command asked for is loaded: the sidecar runs in every pod and must stay small.
  if (name === asked) {
    const { define }: { define: (command: Command) => void } = await import(`./commands/${name}.ts`)
    define(command)
  }
}

try {
  await program.parseAsync()
} catch (error) {
  const { printableLines } = await import('./output/terminal.ts')
  console.error(printableLines(`seatkeeper: ${error instanceof Error ? error.message : error}`))
  process.exit(1)
}
