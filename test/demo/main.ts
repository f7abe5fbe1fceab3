// What `make demo` runs.
import { join } from 'node:path'
import { Option, program } from 'commander'
import { IMAGES, MORE_IMAGES } from '../lab/images/catalogue.ts'
import { check, down, up } from '../lab/lab.ts'
import { inLab } from '../lab/places.ts'
import { asProgram, inForeground, say } from '../lab/shell.ts'
import { Unsupported } from '../lab/tools.ts'
import { cli } from '../support/cli.ts'

const { broker, keep } = program
  .addOption(new Option('--broker <kind>').choices(['bundled', 'kafka']).default('bundled'))
  .option('--keep', 'leave the cluster up')
  .parse()
  .opts()

await asProgram(async () => {
  try {
    await check(...(broker === 'kafka' ? ['java' as const] : []))
    const images = [IMAGES.seatkeeper, IMAGES.kafkajs, ...(broker === 'kafka' ? [MORE_IMAGES.kafka] : [])]
    await up({ images, withKafka: false })
  } catch (error) {
    if (!(error instanceof Unsupported)) throw error
    say(error.message)
    say('Running the comparison as local processes instead.')
    return inForeground(process.execPath, cli, 'demo')
  }
  try {
    const compare = join(import.meta.dirname, 'compare.ts')
    await inForeground(inLab('unrouted'), process.execPath, '--import', 'tsx', compare, broker)
  } finally {
    if (keep && !process.exitCode)
      say('still up. Try `.lab/exec kubectl get consumergroups -A`; end with `make lab-down`.')
    else await down()
  }
})
