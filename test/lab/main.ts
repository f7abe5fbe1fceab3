// What the Makefile's lab targets run.
import { program } from 'commander'
import { IMAGES, MORE_IMAGES } from './images/catalogue.ts'
import { addImage, checkForTests, down, installChart, up } from './lab.ts'
import { inLab } from './places.ts'
import { asProgram, inForeground, say } from './shell.ts'

const everything = { withKafka: true, images: Object.values(IMAGES) }

program.command('check').action(() => checkForTests('micromamba', 'pip', 'go'))

program.command('up').action(async () => {
  await checkForTests()
  await up(everything)
  say('up, with Apache Kafka at kafka.kafka.svc:9092. Try `.lab/exec kubectl get pods -A`; end with `make lab-down`.')
})

program.command('down').action(down)

program.command('install').action(async () => {
  await addImage(IMAGES.seatkeeper)
  // The tag never changes, so an annotation makes the operator's pods roll.
  await installChart('--set-string', `podAnnotations.installed=${Date.now()}`)
})

program.command('image <name>').action((name) => addImage({ ...IMAGES, ...MORE_IMAGES }[name]))

program.command('run <command...>').action(async (command) => {
  await checkForTests()
  await up(everything)
  try {
    await inForeground(inLab('unrouted'), ...command)
  } finally {
    await down()
  }
})

await asProgram(() => program.parseAsync())
