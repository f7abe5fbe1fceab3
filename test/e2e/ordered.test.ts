import { eitherExample, instanceIdOf, test } from './harness/index.ts'

const FIVE_MINUTES = { sessionTimeout: { initial: '5m', min: '5m' } }

/** The app goes on consuming in a terminating pod, where a release would be too early. */
function linger({ statefulSet }: any) {
  statefulSet.spec.template.spec.containers[0].lifecycle = { preStop: { sleep: { seconds: 2 } } }
}

test.concurrent.for(eitherExample('kafkajs'))(
  'under OrderedReady, %s keeps the seats of two deleted pods, and loses the others only once they have stopped consuming',
  async (example, { scenario, expect }) => {
    const traffic = await scenario.produce()
    const app = await scenario.deploy(example, {
      replicas: 6,
      policy: 'OrderedReady',
      spec: FIVE_MINUTES,
      edit: linger,
    })
    await traffic.audit()
    const { group } = scenario
    const ids = [0, 1, 2, 3, 4, 5].map((ordinal) => instanceIdOf(app.pod(ordinal)))
    const [rebalances, owners] = [group.rebalances(), await group.owners()]

    await app.replace([1, 4])
    await scenario.settled()
    await traffic.audit()
    expect(group.rebalances()).toBe(rebalances)
    expect(await group.owners()).toEqual(owners)

    async function expectReleased(ordinals: number[], act: () => Promise<void>) {
      const earlier = group.removals().length
      await act()
      await scenario.settled()
      const removals = group.removals().slice(earlier)
      expect(removals.map(({ id }) => ids.indexOf(id)).sort()).toEqual(ordinals)
      for (const { id, at } of removals) {
        const ordinal = ids.indexOf(id)
        const stoppedAt = await app.stoppedAt(ordinal)
        // A sidecar tells of the app's leave, which comes after its last record and before its exit.
        const lastRecordAt = traffic.processed().findLast(({ pod }) => pod === `app-${ordinal}`)!.at
        expect(at, id).toBeGreaterThanOrEqual(example === 'java' ? stoppedAt : lastRecordAt)
      }
    }

    await expectReleased([3, 4, 5], () => app.scale(3))
    await traffic.audit()
    await expectReleased([0, 1, 2], () => app.scale(0))
    await app.untilReady()

    await app.scale(2)
    await scenario.settled()
    await traffic.audit()
    await expectReleased([0, 1], () => app.deleteStatefulSet())
  },
)
