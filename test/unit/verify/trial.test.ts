import { expect, test } from 'vitest'
import { ApiError } from '../../../kubernetes/api.ts'
import { runTrial } from '../../../verify/group/trial.ts'
import { conditions, secondsAgo, snapshot } from '../../support/snapshots.ts'

const seatOf = (seen, name) => seen.object.status.seats.find(({ pod }) => pod === name)

function goesDown(seen, name) {
  Object.assign(
    seen.pods.find((pod) => pod.name === name),
    { uid: `second-${name}`, createdAt: seen.now, ready: false },
  )
  Object.assign(seatOf(seen, name), { state: 'Held', podUid: `second-${name}` })
  seen.object.status.conditions = conditions('Reconciling', 'Restarting', 'A pod restarts.')
}

function comesBack(seen, name) {
  seen.pods.find((pod) => pod.name === name).ready = true
  Object.assign(seatOf(seen, name), {
    state: 'Seated',
    podUid: `second-${name}`,
    joins: [{ at: secondsAgo(0), members: [`new-${name}`] }],
    lastRestart: { at: secondsAgo(0), durationMs: 7000, outcome: 'Kept' },
  })
  seen.object.status.conditions = conditions('Ready')
}

function rebalances({ object: { status } }) {
  status.rebalances++
  status.recentRebalances.push({ at: secondsAgo(0), cause: 'ClientLeft', count: 1, message: 'It sent LeaveGroup.' })
}

/** A cluster in virtual time. `script` says what happens so many seconds after each eviction. */
function cluster(script: object = { 1: goesDown, 8: comesBack }, seen = snapshot()) {
  const evicted: string[] = []
  let due: { at: number; happen: () => void }[] = []
  const world = {
    seen,
    evicted,
    mostDown: 0,
    observe: async () => structuredClone(seen),
    async evict({ name }) {
      evicted.push(name)
      for (const [seconds, step] of Object.entries(script))
        due.push({ at: seen.now + Number(seconds) * 1000, happen: () => step(seen, name) })
    },
    confirm: async () => {},
    progress: () => {},
    now: () => seen.now,
    async sleep(ms) {
      seen.now += ms
      for (const { at, happen } of due) if (at <= seen.now) happen()
      due = due.filter(({ at }) => at > seen.now)
      world.mostDown = Math.max(world.mostDown, seen.pods.filter(({ ready }) => !ready).length)
    },
  }
  return world
}

async function verify(world, choice = {}) {
  const { result, lines } = await runTrial(world, { timeoutMs: 120_000, ...choice })
  return `${result}: ${lines.join(' ')}`
}

test.for([
  ['a follower that has partitions, and the leader', { leader: 'payments-0' }, ['payments-1', 'payments-0']],
  ['every pod if the leader is not known', {}, ['payments-2', 'payments-1', 'payments-0']],
  ['one pod under KIP-848, which has no leader', { protocol: 'Consumer' }, ['payments-1']],
] as const)('it restarts %s', async ([, group, pods]) => {
  const world = cluster()
  seatOf(world.seen, 'payments-2').partitions = undefined
  Object.assign(world.seen.object.status.group, group)
  expect(await verify(world)).toMatch(
    /^Passed: \d restarts?, 0 rebalances, and every pod has the partitions that it had.$/,
  )
  expect(world.evicted).toEqual(pods)
})

test('a pass with --pod says that it may have left the leader out', async () => {
  expect(await verify(cluster(), { pod: 'payments-1' })).toMatch(/^Passed: .*leader may not have been among them/)
})

test('--all goes from the top down, one pod at a time', async () => {
  const world = cluster()
  expect(await verify(world, { all: true })).toMatch(/^Passed: 3 restarts/)
  expect(world).toMatchObject({ evicted: ['payments-2', 'payments-1', 'payments-0'], mostDown: 1 })
})

const andThen = (change) => (seen, name) => {
  comesBack(seen, name)
  change(seatOf(seen, name), seen)
}

test.each([
  ['a rebalance during the restart', { 1: goesDown, 2: rebalances, 8: comesBack }, /1 time. ClientLeft: It sent/],
  ['a rebalance just after the join', { 1: goesDown, 8: comesBack, 11: rebalances }, /rebalanced 1 time/],
  ['a pod that never returns', { 1: goesDown }, /Gave up after 2m: payments-2 is Held/],
  [
    'other partitions',
    { 1: goesDown, 8: andThen((seat) => Object.assign(seat, { partitions: 'orders:7' })) },
    /had orders:2 and now has orders:7/,
  ],
  [
    'a lost seat',
    { 1: goesDown, 8: andThen((seat) => Object.assign(seat.lastRestart, { outcome: 'Expired' })) },
    /lost its seat/,
  ],
  [
    'a thread that does not join again',
    { 1: goesDown, 8: andThen((seat) => seat.joins[0].members.push('old-2')) },
    /not every consumer/,
  ],
])('it fails on %s, and restarts no other pod', async (_, script, why) => {
  const world = cluster(script)
  const verdict = await verify(world, { all: true })
  expect(verdict).toMatch(/^Failed/)
  expect(verdict).toMatch(why)
  expect(world.evicted).toEqual(['payments-2'])
})

test('it fails on a group that is not static without restarting anything', async () => {
  const world = cluster({}, snapshot({ conditions: conditions('Stalled', 'NotStatic', 'Pass the id.') }))
  expect(await verify(world)).toBe('Failed: NotStatic: Pass the id. No pod was restarted.')
  expect(world.evicted).toEqual([])
})

test('a status that never changes proves nothing', async () => {
  expect(await verify(cluster({}))).toMatch(/^Inconclusive: .*has not yet reported the restart/)
})

test('a count that is a lower bound gives what was proved, and no pass', async () => {
  const verdict = await verify(cluster(undefined, snapshot({ rebalancesExact: false })))
  expect(verdict).toMatch(/^Inconclusive: Proved: .* Not proved: that no rebalance happened/)
})

test('with a lower bound, an assignment that status cuts short is not claimed whole', async () => {
  const seen = snapshot({ rebalancesExact: false })
  seatOf(seen, 'payments-0').partitions = 'orders:0 refu…'
  expect(await verify(cluster(undefined, seen))).toContain('as far as status lists them')
})

test('a ConsumerGroup that is made anew, and so counts from zero, proves nothing', async () => {
  const anew = andThen((_, seen) => Object.assign(seen.object.metadata, { uid: 'another' }))
  expect(await verify(cluster({ 1: goesDown, 8: anew }))).toMatch(/^Inconclusive: The ConsumerGroup was replaced/)
})

test('it waits for a disruption budget, and gives up at the timeout', async () => {
  for (const [refusals, expected] of [
    [3, /^Passed/],
    [Infinity, /^Inconclusive: .*budget.* No pod was restarted/],
  ] as const) {
    const world = cluster()
    const { evict } = world
    let tries = 0
    world.evict = (pod) => (tries++ < refusals ? Promise.reject(new ApiError(429, 'budget')) : evict(pod))
    expect(await verify(world)).toMatch(expected)
  }
})

test('a refusal at the question, or a pod of another group, restarts nothing', async () => {
  const world = cluster()
  await expect(verify(world, { pod: 'refunds-0' })).rejects.toThrow('--pod names no pod of this group')
  world.confirm = () => Promise.reject(new Error('cancelled'))
  await expect(verify(world)).rejects.toThrow('cancelled')
  expect(world.evicted).toEqual([])
})

test('a spare is restarted too, and is back once it is parked', async () => {
  const park = (seen) =>
    Object.assign(seatOf(seen, 'payments-2'), { state: 'Parked', spare: true, joins: undefined, partitions: undefined })
  const world = cluster({ 1: goesDown, 8: (seen, name) => [comesBack(seen, name), park(seen)] })
  park(world.seen)
  expect(await verify(world, { all: true })).toMatch(/^Passed: 3 restarts/)
})
