// Times the built command, start-up included, on 200 pods with 2,000 partitions and on ten times that.
import { execaNode } from 'execa'
import { cli } from '../../support/cli.ts'
import { objectsWith } from '../../unit/simulator/example.ts'
import { REPEATS, save, shown, spread } from '../results.ts'

async function secondsFor(pods: number, spares: number) {
  const input = JSON.stringify(objectsWith({ set: { replicas: pods }, spec: { spares } }))
  const options = ['simulate', '-f', '-', '--partitions', `${pods * 10}`, '-o', 'json']
  return (await execaNode(cli, options, { input })).durationMs / 1000
}

await execaNode('build.js')
const figures = {}
for (const [pods, spares] of [
  [6, 0],
  [200, 0],
  [2000, 0],
  [50, 1],
] as const) {
  const runs: number[] = []
  while (runs.length < REPEATS) runs.push(await secondsFor(pods, spares))
  figures[`${pods} pods, ${spares} spares`] = spread(runs)
  console.log(`${pods} pods, ${spares} spares: ${shown(spread(runs))} s`)
}
save('simulate', figures)
