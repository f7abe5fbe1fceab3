import { expect, test } from 'vitest'
import { KafkaFailure } from '../../../kafka/cluster-api.ts'
import { diagnosed, groupAtRest, timed } from '../../simulation/fixed.ts'
import { comeToRest } from '../../simulation/rest.ts'

const unreachable = new KafkaFailure('BrokerUnreachable', 'No answer.')
const releaseEvents = ({ witness }) => witness.events.filter(({ reason }) => reason === 'SeatReleased')

/** Changes the next removal only. */
function onceInstead({ client }, instead) {
  const { remove } = client
  client.remove = (...request) => {
    client.remove = remove
    return instead(() => remove(...request))
  }
}

test.for([
  ['is lost', (remove) => remove().then(() => Promise.reject(unreachable))],
  ['is lost, and whose repetition finds nobody', (remove) => remove().then(remove)],
])('a release whose answer %s is recorded once', async ([, instead]: any) => {
  const { history, operator, witness, set } = await groupAtRest()
  onceInstead(operator, instead)
  set.edit({ replicas: 1 })
  await comeToRest(history)
  expect([witness.releases.length, releaseEvents(history).length]).toEqual([1, 1])
  expect(history.status.recentRebalances.at(-1).cause).toBe('SeatReleased')
})

test('a release whose answer is lost is recorded, although the pass that learns of it fails', async () => {
  const { history, operator, set } = await groupAtRest()
  const { term } = operator
  const { plan } = term
  const failOnce = (world) => {
    term.plan = plan
    if (world.kafka.members.length === 1) throw operator.apiFailure
    return plan(world)
  }
  onceInstead(operator, async (remove) => {
    await remove()
    term.plan = failOnce
    throw unreachable
  })
  set.edit({ replicas: 1 })
  await comeToRest(history)
  expect([term.plan, releaseEvents(history).length]).toEqual([plan, 1])
})

test('a release that never arrived is not recorded, and is sent again', async () => {
  const { history, operator, witness, set, stage } = await groupAtRest()
  onceInstead(operator, () => Promise.reject(unreachable))
  set.spec.template.timing = timed()
  set.edit({ replicas: 1 })
  await stage.clock.runUntil(() => witness.releases.length > 0 || releaseEvents(history).length > 0, 5000, 1)
  expect([witness.releases.length, releaseEvents(history).length]).toEqual([1, 0])
  await comeToRest(history)
  expect(releaseEvents(history)).toHaveLength(1)
})

test('a release that Kafka refuses is diagnosed', async () => {
  const { history, operator, set } = await groupAtRest()
  operator.client.remove = () => Promise.reject(new KafkaFailure('AclMissing', 'Grant Read.'))
  set.edit({ replicas: 1 })
  await history.run(5000)
  expect([diagnosed(history), releaseEvents(history)]).toEqual([['AclMissing'], []])
})

test('a scale-down that a deaf cache does not see undone removes nobody', async () => {
  const { history, operator, witness, set, last, stage } = await groupAtRest()
  set.spec.template.timing = timed({ startMs: 3000 })
  operator.slowestCallMs = 400
  set.edit({ replicas: 1 })
  await stage.clock.runUntil(() => !last.app.alive, 5000, 1)
  const { pods } = operator.term.confirm
  let confirmed = 0
  operator.term.confirm.pods = (...request) => {
    operator.deaf = true
    set.edit({ replicas: 2 })
    confirmed++
    return pods(...request)
  }
  await history.run(2500)
  expect([confirmed, witness.releases]).toEqual([1, []])
})

test('nothing is removed while the API server cannot confirm it', async () => {
  const { history, operator, witness, set } = await groupAtRest()
  operator.term.confirm.pods = () => Promise.reject(operator.apiFailure)
  set.edit({ replicas: 1 })
  await history.run(10_000)
  expect(witness.releases).toEqual([])
})

test('a leader that is deposed while it confirms neither acts nor writes', async () => {
  const { history, operator, witness, set } = await groupAtRest()
  const { term } = operator
  const { pods } = term.confirm
  let version
  term.confirm.pods = (...request) => {
    term.leads = () => false
    version ??= history.resource.version
    return pods(...request)
  }
  set.edit({ replicas: 1 })
  await history.run(10_000)
  expect([witness.releases, history.resource.version]).toEqual([[], version])
})

test('once a broker has failed, no gate waits for it to fail again, and its return is noticed', async () => {
  const { history, operator, stage, set } = await groupAtRest()
  const { observe } = operator.term
  const { group } = observe
  const problem = { reason: 'BrokerUnreachable', message: 'No answer.' }
  observe.group = () => new Promise((resolve) => stage.clock.setTimer(12_000, () => resolve({ problem })))
  await history.run(20_000)
  set.edit({ replicas: 3 })
  await history.run(200)
  expect([diagnosed(history), set.pods.get(2).pod.shutGates]).toEqual([['BrokerUnreachable'], []])
  observe.group = group
  await history.run(15_000)
  expect(diagnosed(history)).toEqual([])
})

test('a deleted resource opens its gates and ends its holds', async () => {
  const { history, stage, witness, set, last } = await groupAtRest()
  set.spec.template.timing = timed({ startMs: 60_000 })
  last.delete()
  await history.run(4000)
  expect(set.pods.get(1).pod.shutGates).toEqual(['group'])
  stage.api.put('resources', 'group', undefined)
  await history.run(200)
  const { actions } = witness
  await history.run(5000)
  expect([set.pods.get(1).pod.shutGates, witness.actions]).toEqual([[], actions])
})

test('a KIP-848 member that is back before the lost answer to its removal is missed is not removed again', async () => {
  const { history, operator, witness, set, last } = await groupAtRest({ spec: { protocol: 'Consumer' } })
  onceInstead(operator, async (remove) => {
    await remove()
    await new Promise((resolve) => history.stage.clock.setTimer(4000, resolve))
    throw unreachable
  })
  witness.zombies.add(last.app)
  set.edit({ replicas: 1 })
  last.forget()
  await history.run(12_000)
  expect(witness.releases).toHaveLength(1)
})

test("an id that was freed is recorded although the request for its neighbour's fails", async () => {
  const { history, operator, seat, last } = await groupAtRest({ spec: { protocol: 'Consumer' }, threads: 2 })
  const { vacate } = operator.client
  let calls = 0
  operator.client.vacate = (...request) => (calls++ === 0 ? vacate(...request) : Promise.reject(unreachable))
  history.blocked.set('app-1', 'ImagePullBackOff')
  history.witness.zombies.add(last.app)
  last.forget()
  await history.runUntil(() => calls > 0, 5000, 10)
  await history.run(100)
  expect(
    seat('app-1')
      .joins.filter(({ vacated }) => vacated)
      .flatMap(({ members }) => members),
  ).toHaveLength(1)
})
