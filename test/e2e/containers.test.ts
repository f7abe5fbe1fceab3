import { untilReporting } from './harness/channel.ts'
import { seatkeeper } from './harness/commands.ts'
import { eitherExample, test, until } from './harness/index.ts'
import { pinned, releaseReasons, releases, seatOf, untilSeat } from './harness/story.ts'
import { openTurnstile } from './harness/turnstile.ts'

const PATIENCE_MS = 8000
const JAVA = "exec java -cp '/app/*' example.Consumer"

test.concurrent.for(eitherExample('java'))(
  'beside a second container, %s is released when it cannot start or crash-loops, and never when the other does',
  async (example, { scenario, expect }) => {
    const [traffic, turnstile] = await Promise.all([scenario.produce(), openTurnstile(scenario)])
    const app = await scenario.deploy(example, {
      spec: { ...pinned('5m'), patience: `${PATIENCE_MS / 1000}s` },
      env: turnstile.env,
      edit({ statefulSet }) {
        const { containers } = statefulSet.spec.template.spec
        const [{ securityContext }] = containers
        if (example === 'java') containers[0].command = turnstile.command(JAVA)
        const command = turnstile.command('read <> <(:)', '/shipper')
        const shipper = { name: 'shipper', image: 'localhost/java-consumer:lab', command, securityContext }
        // With a sidecar's report, even the order of the containers does not matter.
        containers[example === 'java' ? 'push' : 'unshift'](shipper)
      },
    })
    const restartsOf = (ordinal: number, container: string) =>
      app.pod(ordinal).status.containerStatuses.find(({ name }) => name === container).restartCount
    if (example === 'kafkajs') await untilReporting(scenario, 2)

    // The shipper of app-0 crash-loops for as long as all that follows takes.
    turnstile.crash('app-0/shipper')
    await app.signal(0, 'SIGKILL', 'shipper')

    // With no sidecar to ask, it takes two joins that each follow a restart to tell which container is the consumer.
    for (const loop of example === 'java' ? [1, 2] : []) {
      const { lastRestart } = await untilSeat(app, 1, 'Seated')
      await app.signal(1, 'SIGKILL', 'app')
      await until(`return number ${loop}`, () => seatOf(app, 1)!.lastRestart?.at !== lastRestart?.at)
    }
    turnstile.crash('app-1')
    await app.signal(1, 'SIGKILL', 'app')
    await until('the first release', () => releases(scenario)[0])
    // One reconcile may find the obstacle and release the seat, and it stores the status last.
    await app.untilDiagnosed('ReplacementBlocked')
    expect(app.condition()).toMatchObject({
      status: 'False',
      reason: 'ReplacementBlocked',
      message: expect.stringMatching(/^app-1 \(CrashLoopBackOff: app exited with code \d+\) cannot/),
    })
    await traffic.audit()
    turnstile.open('app-1')
    await scenario.stable(2)
    await untilSeat(app, 1, 'Seated')

    // The obstacle shows only after the init container, and the patience does not wait for that.
    await app.editTemplate(({ spec }) => {
      const { image, securityContext } = spec.containers.find(({ name }) => name === 'shipper')
      spec.initContainers = [
        { name: 'slow', image, command: ['bash', '-c', 'read -t 2 <> <(:); true'], securityContext },
      ]
      const consumer = spec.containers.find(({ name }) => name === 'app')
      Object.assign(consumer, { image: 'localhost/absent', imagePullPolicy: 'Never' })
    })
    const { at } = await until('the second release', () => releases(scenario)[1])
    const { stoppedAt, blockedSince } = seatOf(app, 1)!.restart!
    expect(at - Date.parse(stoppedAt!)).toBeGreaterThanOrEqual(PATIENCE_MS)
    expect(at - Date.parse(blockedSince!)).toBeLessThan(PATIENCE_MS)
    expect((await app.untilDiagnosed('ReplacementBlocked')).message).toMatch(/^app-1 \(ErrImageNeverPull\) cannot/)
    await traffic.audit()

    await until('the shipper to have crashed often', () => restartsOf(0, 'shipper') > 3)
    expect(releaseReasons(scenario)).toEqual(['ReplacementCannotStart', 'ReplacementCannotStart'])
    expect(releases(scenario).filter(({ id }) => !id.endsWith('.1'))).toEqual([])
    expect([restartsOf(0, 'app'), seatOf(app, 0)!.state]).toEqual([0, 'Seated'])
  },
)

test.concurrent('an app in Env mode that keeps its own short timeout is named when a session runs out', async ({
  scenario,
  expect,
}) => {
  const [traffic, turnstile] = await Promise.all([scenario.produce(), openTurnstile(scenario)])
  const app = await scenario.deploy('java', {
    replicas: 1,
    spec: { env: { sessionTimeout: 'UNREAD' } },
    env: { KAFKA_SESSION_TIMEOUT_MS: 10_000 },
    edit: ({ statefulSet }) =>
      Object.assign(statefulSet.spec.template.spec.containers[0], { command: turnstile.command(JAVA) }),
  })
  await app.untilReady()
  expect((await seatkeeper('status', 'app', '--namespace', scenario.namespace)).stdout).toContain('1m assumed')

  turnstile.shut('app-0')
  await app.signal(0, 'SIGKILL')
  expect((await app.untilDiagnosed('TimeoutIgnored')).message).toMatch(/app-0 ran out .* Pass UNREAD/)
  turnstile.open('app-0')
  await traffic.audit()
})
