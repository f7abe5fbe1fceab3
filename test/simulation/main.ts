// npm run histories -- [--count N] [--from SEED] [--replay SEED] [--storm DISTURBANCE] [--episode NAME] [--spares N]
import { parseArgs } from 'node:util'
import { play } from './play.ts'
import { disturbances } from './storm.ts'

const { values } = parseArgs({
  options: {
    count: { type: 'string', default: '10000' },
    from: { type: 'string', default: '1' },
    storm: { type: 'string' },
    episode: { type: 'string' },
    spares: { type: 'string' },
    replay: { type: 'string' },
  },
})
const [from, count] = values.replay ? [Number(values.replay), 1] : [Number(values.from), Number(values.count)]
if (!Number.isInteger(from) || !(count >= 1))
  throw new Error('Give whole numbers: --count 50000 --from 1, or --replay 17')
if (values.storm && !Object.hasOwn(disturbances, values.storm))
  throw new Error(`--storm takes one of: ${Object.keys(disturbances).join(', ')}`)

const options = {
  storm: values.storm,
  episode: values.episode,
  spares: values.spares === undefined ? undefined : Number(values.spares),
  trace: values.replay ? console.log : undefined,
}
let failures = 0
for (let seed = from; seed < from + count; seed++) {
  const violation = await play(seed, options)
  if (!violation) continue
  failures++
  console.log(`seed ${seed}: ${violation.slice(0, values.replay ? undefined : 200)}`)
}
console.log(
  `${count} histories, ${failures} failed.${failures > 0 && !values.replay ? ' See one with: npm run histories -- --replay SEED' : ''}`,
)
process.exitCode = failures > 0 ? 1 : 0
