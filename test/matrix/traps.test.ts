import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, type TestContext, test, vi } from 'vitest'
import { sharedKafka } from '../lab/kafka/index.ts'
import { type App, topicOf } from './app.ts'
import { franzGo, kafkajs, librdkafka, platformatic } from './clients/build.ts'
import { SPRING, STREAMS, WHOLE_MATRIX } from './rows.ts'
import { StatefulSet, WAIT } from './stateful-set.ts'

const UNDECLARED = { suffixes: [], undeclared: true } satisfies App['second']

describe.concurrent('what the client page warns of', () => {
  test.runIf(WHOLE_MATRIX)('in Env mode two Spring listeners get one id, and one stops for good', async (context) => {
    const set = new StatefulSet(context, { mode: 'Env', ...SPRING, second: 'SameGroup' }, sharedKafka('three'))
    await set.start(1)
    const { lines } = set.pods[0]!.app!
    await vi.waitUntil(() => lines.some((line) => line.includes('Fatal consumer exception; stopping container')), WAIT)
    expect(lines.join()).toContain('FencedInstanceIdException')
  })

  test.runIf(WHOLE_MATRIX)('in Env mode a group that nobody declared turns static too', async (context) => {
    const set = new StatefulSet(context, { mode: 'Env', ...SPRING, second: UNDECLARED }, sharedKafka('three'))
    const members = await undeclaredMembers(set)
    expect(members).toEqual([expect.objectContaining({ instanceId: expect.stringContaining(set.name) })])
    await set.pods[0]!.stop()
    expect((await set.cluster.describe(set.groups[1]!.id)).members).toEqual(members)
  })

  test("in Env mode franz-go's restarted leader asks for a rebalance under its default balancer", async (context) => {
    const set = new StatefulSet(context, { mode: 'Env', program: franzGo }, sharedKafka('three'))
    await set.start(2)
    await set.settled()
    await set.rollOut()
    await set.until(() => expect(set.rebalanceReasons().join()).toContain('group leader restarted'))
  })

  test('in Proxy mode a group that nobody declared stays dynamic', async (context) => {
    const set = new StatefulSet(context, { mode: 'Proxy', program: kafkajs, second: UNDECLARED }, sharedKafka('three'))
    expect((await undeclaredMembers(set)).map((member) => member.instanceId)).toEqual([undefined])
    await set.settled()
    await set.pods[0]!.stop()
    expect((await set.cluster.describe(set.groups[1]!.id)).members).toEqual([])
    expect((await set.cluster.describe(set.name)).members).toHaveLength(1)
  })
})

describe.concurrent.runIf(WHOLE_MATRIX)('what a client does without Seatkeeper too', () => {
  for (const [client, program] of Object.entries({ kafkajs, platformatic })) {
    test(`${client} gives a member its leader's topic in place of its own`, async (context) => {
      const set = await startTwoReleases(context, { mode: 'Off', program }, 'b')
      const topic = topicOf(set.name, 'a')
      await set.until(async () => {
        const { members } = await set.cluster.describe(set.name)
        expect(members.map(({ assignment }) => Object.keys(assignment))).toEqual([[topic], [topic]])
      })
    })
  }

  test('Kafka Streams keeps rebalancing while its members have different topics', async (context) => {
    const set = await startTwoReleases(context, { mode: 'Off', ...STREAMS }, 'b')
    const refusals = () =>
      set.rebalanceReasons().filter((line) => line.includes('does not match the current subscription'))
    await set.until(() => expect(refusals().length).toBeGreaterThan(2))
  })

  test('@platformatic/kafka with autocommit, its default, exits after a rebalance that takes a moment', async (context) => {
    const app: App = { mode: 'Off', program: platformatic, args: ['consume', 'autocommit=true'] }
    const set = await startTwoReleases(context, app, 'a')
    const state = async () => (await set.cluster.describe(set.name)).state
    await set.until(() => expect(set.pods[1]!.values()).not.toEqual([]))
    set.pods[1]!.app!.signal('SIGSTOP')
    await set.startPod(2)
    await set.until(async () => expect(await state()).toBe('PreparingRebalance'))
    // Pod 0 hears of it with its next heartbeat, and goes on committing while it waits for pod 1.
    await sleep(4000)
    set.pods[1]!.app!.signal('SIGCONT')
    const failed = await vi.waitUntil(() => set.pods.find((pod) => !pod.app!.running()), WAIT)
    expect(await failed.app!.exited).toBe(1)
    expect(failed.app!.lines.join()).toContain('ILLEGAL_GENERATION')
  })
})

describe.concurrent('librdkafka refuses a session timeout above its max.poll.interval.ms', () => {
  for (const mode of ['Env', 'Proxy'] as const) {
    test(`in ${mode} mode it still starts after a restart of ten minutes was measured`, async (context) => {
      const app: App = {
        mode,
        program: librdkafka,
        staticSettings: true,
        sessionTimeout: { max: '20m' },
        restartsMs: [600_000],
      }
      const set = new StatefulSet(context, app, sharedKafka('three'))
      await set.start(1)
      const exited = set.pods[0]!.app!.exited.then(() => 'exited')
      expect(await Promise.race([set.settled().then(() => 'reading'), exited])).toBe('reading')
    })
  }

  test('it does not start in Env mode if the spec itself asks for more than five minutes', async (context) => {
    const app: App = { mode: 'Env', program: librdkafka, sessionTimeout: { initial: '301s', max: '20m' } }
    const set = new StatefulSet(context, app, sharedKafka('three'))
    await set.start(1)
    const { exited, lines } = set.pods[0]!.app!
    expect(await exited).toBe(1)
    expect(lines.join()).toContain('max.poll.interval.ms')
  })
})

async function undeclaredMembers(set: StatefulSet) {
  await set.start(1)
  const { id, topics } = set.groups[1]!
  await vi.waitUntil(() => set.pods[0]!.partitionsRead().includes(`${topics[0]}/0`), WAIT)
  return (await set.cluster.describe(id)).members
}

/** Pod 0 leads and reads topic `a`. Pod 1 then joins for `topic`. */
async function startTwoReleases(context: TestContext, app: App, topic: string) {
  const set = new StatefulSet(context, app, sharedKafka('three'))
  await set.start(1)
  await set.until(() => expect(set.values()).not.toEqual([]))
  await set.setTopics([topic])
  await set.startPod(1)
  return set
}
