import { execaNode } from 'execa'
import { expect, test } from 'vitest'
import { cli } from '../../support/cli.ts'

// It needs only Node, but takes too long for the unit tests.
test('the demo measures rebalances in a rollout without Seatkeeper, and none with it or with a spare', async () => {
  const { stdout, stderr } = await execaNode(cli, ['demo'])
  const rows = (label: string) =>
    [...stdout.matchAll(new RegExp(`^  ${label} +(\\d+) +(\\d+) +(\\d+)$`, 'gm'))].map((row) =>
      row.slice(1).map(Number),
    )
  const [rollout, scaleDown] = rows('rebalances')
  // On a busy machine a pod's leave and its return can share one rebalance.
  expect(rollout![0], stdout).toBeGreaterThanOrEqual(4)
  expect([rollout!.slice(1), scaleDown], stdout).toEqual([
    [0, 0],
    [1, 1, 1],
  ])
  for (const label of ['running consumers interrupted', 'partitions that changed seat'])
    expect(rows(label)[0]!.slice(1), stdout).toEqual([0, 0])
  const produced = Number(/Of (\d+) records/.exec(stdout)![1])
  expect([rows('processed'), stderr]).toEqual([[[produced, produced, produced]], ''])
})
