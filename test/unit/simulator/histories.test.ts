import { join } from 'node:path'
import { build } from 'esbuild'
import { execaNode } from 'execa'
import { expect, test } from 'vitest'
import { plan } from '../../../seats/plan.ts'
import { play } from '../../simulation/play.ts'
import { scratch } from '../../support/scratch.ts'

const banner = { js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);" }

test('2,000 random histories keep every promise', { timeout: 900_000 }, async () => {
  // Bundled, because calls between modules are much slower inside the test runner.
  const outfile = join(scratch(), 'histories.mjs')
  await build({
    entryPoints: ['test/simulation/main.ts'],
    outfile,
    bundle: true,
    platform: 'node',
    format: 'esm',
    banner,
  })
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

const withSlots =
  (change) =>
  ({ reports }) => ({
    reports: new Map([...reports].map(([uid, report]) => [uid, { ...report, slots: report.slots.map(change) }])),
  })

/** For each fault: where it shows, the invariant that it breaks, and the planner. */
const broken = {
  'takes a terminating pod for stopped': [
    { episode: 'scaleDown' },
    'No member of a running consumer is removed',
    misled(({ pods }) => ({ pods: pods.filter(({ deletedAt }) => deletedAt === undefined) })),
  ],
  'takes every slot for left': [
    { episode: 'rollout' },
    'No member of a running consumer is removed',
    misled(withSlots((slot) => ({ ...slot, state: 'Left' }))),
  ],
  "takes a pod's first container for all of it": [
    { episode: 'helperCrashLoop' },
    'No member of a running consumer is removed',
    misled(({ pods }) => ({ pods: pods.map((pod) => ({ ...pod, containers: pod.containers.slice(0, 1) })) })),
  ],
  'never releases': [
    { episode: 'scaleDown' },
    'A seat nobody returns to is released within a second',
    without('release'),
  ],
  'never holds': [
    { episode: 'deletion' },
    'A restart causes no rebalance',
    (world) => ({ ...plan(world), hold: undefined }),
  ],
  'never frees a KIP-848 id': [{ episode: 'crash' }, 'A restart causes no rebalance', without('vacate')],
  'overlooks minReadySeconds': [
    { episode: 'twoPodsDown' },
    'A restart causes no rebalance',
    misled(({ statefulSets }) => ({ statefulSets: statefulSets.map((set) => ({ ...set, minReadyMs: 0 })) })),
  ],
  'overlooks lost nodes': [
    { episode: 'nodeLoss' },
    'A seat on a lost node reads Unknown',
    misled(() => ({ unreachableNodes: [] })),
  ],
  'overlooks an older resource for the group': [
    { storm: 'duplicate' },
    'A younger duplicate acts on nothing',
    misled(() => ({ overlapping: [] })),
  ],
  "overlooks the sidecars' reports": [
    { episode: 'closedConsumer' },
    "A closed consumer's partitions move",
    misled(() => ({ reports: new Map() })),
  ],
  'forgets whom it has released': [
    { storm: 'forcedDeletion' },
    'A member that came back is not removed again',
    misled(({ resource }) => ({
      resource: { ...resource, status: resource.status && { ...resource.status, released: undefined } },
    })),
  ],
  'believes that every heartbeat is accepted': [
    { episode: 'deletion' },
    'A seat reads Held only while its heartbeats are accepted',
    misled(({ kafka }) => ({ held: new Set(kafka?.members.map(({ memberId }) => memberId)) })),
  ],
  'keeps gates shut while Kafka is down': [
    { episode: 'rolloutWithoutKafka' },
    'No pod waits at its gate while Kafka cannot be observed',
    (world) => (world.kafka ? plan : without('openGate'))(world),
  ],
  'stamps its status with the time': [
    {},
    'A group at rest is left alone',
    (world) => {
      const planned = plan(world)
      planned.status.conditions[0].lastTransitionTime = new Date(world.now).toISOString()
      return planned
    },
  ],
}

test.for(Object.keys(broken))('the histories catch a planner that %s', { timeout: 900_000 }, async (fault) => {
  const [where, invariant, planner] = broken[fault]
  let seed = 1
  while (seed <= 500 && !(await play(seed, { spares: 0, ...where, planner }))?.startsWith(invariant)) seed++
  expect(seed).toBeLessThanOrEqual(500)
  expect(await play(seed, { spares: 0, ...where })).toBeUndefined()
})
