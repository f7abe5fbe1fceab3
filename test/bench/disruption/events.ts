import type { App } from '../../e2e/harness/app.ts'
import { untilTime } from '../../e2e/harness/story.ts'
import { until } from '../../e2e/harness/until.ts'
import { pause, SHELL } from '../apps.ts'

export const PODS = 3
export const PARTITIONS = 6
const SLOW_SECONDS = 60
/** Somebody notices a broken release and rolls it back. Without that, some set-ups would never read again. */
const ROLLBACK_MS = 60_000

export interface Event {
  /** Resolves once there is little left to do but wait. */
  play(app: App): Promise<unknown>
  finish?(app: App, since: number): Promise<unknown>
  /** It is mostly waiting, so the groups go through it side by side. */
  long?: boolean
}

const podOf = (app: App) => app.manifests.statefulSet.spec.template.spec

/** Only the first pod waits, which a rollout reaches last. */
const slowStart = (app: App) => ({
  name: 'slow',
  image: SHELL,
  command: ['bash', '-c', `[[ $HOSTNAME != *-0 ]] || { ${pause(SLOW_SECONDS)}; }`],
  securityContext: podOf(app).containers[0].securityContext,
})

const roll = (app: App, initContainers: object[] = []) =>
  app.editTemplate((template) => {
    template.metadata.annotations = { rolledAt: new Date().toISOString() }
    template.spec.initContainers = [...initContainers, ...(podOf(app).initContainers ?? [])]
  })

async function untilReplaced(app: App, ordinal: number, change: () => Promise<unknown>) {
  const { uid } = app.pod(ordinal).metadata
  await change()
  await until('the replacement', () => app.pod(ordinal).metadata.uid !== uid)
}

const setApp = (app: App, change: object) => app.editTemplate(({ spec }) => Object.assign(spec.containers[0], change))

const brokenRelease = (change: object): Event => ({
  long: true,
  play: (app) => untilReplaced(app, PODS - 1, () => setApp(app, change)),
  async finish(app, since) {
    await untilTime(since + ROLLBACK_MS)
    await setApp(app, { image: podOf(app).containers[0].image, command: null })
  },
})

/** In the order in which they are played. Each leaves the group as the next one needs it. */
export const EVENTS: Record<string, Event> = {
  // What the machine and the producer's pace leave of any figure.
  'At rest': { long: true, play: async () => {}, finish: (_, since) => untilTime(since + 15_000) },
  Rollout: { play: (app) => roll(app).then(() => app.rolledOut()) },
  // The kernel ends a process that is out of memory with this signal.
  'OOM kill': {
    async play(app) {
      const before = app.runs(1).length
      await app.signal(1, 'SIGKILL')
      await until('the container to start again', () => app.runs(1).length > before)
    },
  },
  'Missing image': brokenRelease({ image: 'localhost/missing:lab' }),
  'Release that hangs': brokenRelease({ image: SHELL, command: ['bash', '-c', pause(3600)] }),
  'Slow restart': { long: true, play: (app) => untilReplaced(app, 0, () => roll(app, [slowStart(app)])) },
  'Scale-up': { play: (app) => app.scale(app.pods.length + 1).then(() => app.rolledOut()) },
  'Scale-down': { play: (app) => app.scale(app.pods.length - 1).then(() => app.rolledOut()) },
}
