import { join } from 'node:path'
import { build } from 'esbuild'
import { execaNode } from 'execa'
import { expect, test } from 'vitest'
import { plan } from '../../../seats/plan.ts'
import { play } from '../../simulation/play.ts'
import { scratch } from '../../support/scratch.ts'

test('2,000 random histories keep every promise', { timeout: 900_000 }, async () => {
  // Bundled, because calls between modules are much slower inside the test runner.
  const outfile = join(scratch(), 'histories.mjs')
  await build({ entryPoints: ['test/simulation/main.ts'], outfile, bundle: true, platform: 'node', format: 'esm' })
  const { stdout, stderr } = await execaNode(outfile, ['--count', '2000'], { reject: false })
  expect(stdout + stderr).toBe('2000 histories, 0 failed.')
})

test('a seed always gives the same history, and another seed another', async () => {
  const traceOf = async (seed) => {
    const lines: string[] = []
    await play(seed, { trace: (line) => lines.push(line) })
    return lines
  }
  expect(await traceOf(7)).toEqual(await traceOf(7))
  expect(await traceOf(7)).not.toEqual(await traceOf(8))
})

const without = (type) => (world) => {
  const planned = plan(world)
  return { ...planned, actions: planned.actions.filter((action) => action.type !== type) }
}
const misled = (change) => (world) => plan({ ...world, ...change(world) })

const broken = {
  'takes a terminating pod for stopped': [
    'No member of a running process is removed',
    misled(({ pods }) => ({ pods: pods.filter(({ deletedAt }) => deletedAt === undefined) })),
  ],
  'never releases': ['A seat nobody returns to is released within 2 s', without('release')],
  'never holds': ['A planned restart causes no rebalance', (world) => ({ ...plan(world), hold: undefined })],
  'never frees a KIP-848 id': ['A crashed pod keeps its seat', without('vacate')],
  'overlooks lost nodes': ['A seat on a lost node reads Unknown', misled(() => ({ unreachableNodes: [] }))],
  'forgets whom it has released': [
    'A member that came back is not removed again',
    misled(({ resource }) => ({
      resource: { ...resource, status: resource.status && { ...resource.status, released: undefined } },
    })),
  ],
  'keeps gates shut while Kafka is down': [
    'No pod waits at its gate while Kafka cannot be observed',
    (world) => (world.kafka ? plan : without('openGate'))(world),
  ],
  'stamps its status with the time': [
    'A group at rest is left alone',
    (world) => {
      const planned = plan(world)
      planned.status.conditions[0].lastTransitionTime = new Date(world.now).toISOString()
      return planned
    },
  ],
}

test.for(Object.keys(broken))('the histories catch a planner that %s', { timeout: 900_000 }, async (fault) => {
  const [invariant, planner] = broken[fault]
  let seed = 1
  while (seed <= 2000 && !(await play(seed, { planner }))?.startsWith(invariant)) seed++
  expect(seed).toBeLessThanOrEqual(2000)
  expect(await play(seed)).toBeUndefined()
})
