import { execa } from 'execa'
import { cli } from '../../support/cli.ts'
import { percentile } from '../results.ts'

const RUNS = 5
const COMMANDS = {
  bareNodeMs: ['--eval', ''],
  helpMs: [cli, '--help'],
  initMs: [cli, 'init', '-f', 'examples/java/manifests.yaml'],
  statusOfAllMs: [cli, 'status', '-A'],
}

/** The median time of each whole command. `status` asks the real API server. */
export async function timeCommands() {
  const figures: Record<string, number> = {}
  for (const [name, options] of Object.entries(COMMANDS)) {
    const times: number[] = []
    while (times.length < RUNS) times.push((await execa(process.execPath, options)).durationMs)
    figures[name] = percentile(times, 0.5)
  }
  return figures
}
