import type { Settings } from '../../coordinator/settings.ts'
import type { Status } from '../../seats/model/status.ts'
import { groupId } from '../group/broker.ts'
import type { SetController } from '../kubernetes/stateful-set.ts'
import type { Template, Timing } from '../kubernetes/template.ts'
import { Operator } from '../operator.ts'
import { SoundChannel } from '../proxy/channel.ts'
import { seeded } from '../random.ts'
import { Stage } from '../stage.ts'
import { type Question, type ScenarioName, type Setup, shortestTimeoutMs } from './question.ts'
import { restartsOf } from './sample.ts'
import { ThriftyOperator } from './thrifty-operator.ts'
import { Timeline } from './timeline.ts'

export interface Played {
  rebalances: number
  timeline: Timeline
  /** The pods whose member was removed or expired. */
  unseated: string[]
  /** With Seatkeeper: the status before and after. */
  before?: Status
  after?: Status
}

const identities = { dynamic: 'none', static: 'pod name', seatkeeper: 'injected' } as const
const dayMs = 86_400_000

const disturbances: Record<ScenarioName, (sets: SetController[], question: Question) => void> = {
  rollout(sets) {
    for (const set of sets) set.edit({ template: { ...set.spec.template } })
  },
  'scale-down': ([set], { scaleDownTo }) => set?.edit({ replicas: scaleDownTo }),
  'scale-up': ([set], { scaleUpTo }) => set?.edit({ replicas: scaleUpTo }),
  crash: ([set]) => set?.pods.get(set.spec.start)?.crash(),
}

/** The slowest first, so that it always counts. Of more times than pods, an even selection. */
function restartTimes(question: Question): () => number {
  const times = question.restartTimesMs.toSorted((a, b) => b - a)
  const step = Math.max(1, times.length / Math.max(1, restartsOf(question)))
  let restarts = 0
  return () => times[Math.floor(restarts++ * step) % times.length] ?? 0
}

function timingFor(question: Question, scenario: ScenarioName, isWarm: () => boolean): Template['timing'] {
  const next = restartTimes(question)
  const stopMs = Math.min(question.stopTimeMs, Math.min(...question.restartTimesMs) / 2)
  // A pod outlasts its process. That changes nothing in a rollout, where it would only cost a reconcile for each pod.
  const goneMs = scenario === 'rollout' ? 0 : Math.round((stopMs * 2) / 3)
  const startMs = (crashes: number): number => {
    if (!isWarm()) return 0
    // A client that Kafka turns away crashes again, and then waits for the kubelet's backoff.
    if (crashes > 1) return 0
    return crashes === 1 ? next() : next() - stopMs
  }
  return (crashes): Timing => ({
    startMs: startMs(crashes),
    joinMs: 0,
    threadMs: 0,
    closeMs: 0,
    exitMs: stopMs - goneMs,
    goneMs,
    reportMs: 0,
  })
}

function settingsFor({ clientTimeoutMs, brokerMaxTimeoutMs, resource }: Question): Partial<Settings> {
  const learntMs = resource.status?.sessionTimeoutMs ?? 45_000
  return {
    'group.max.session.timeout.ms': brokerMaxTimeoutMs,
    'group.consumer.max.session.timeout.ms': brokerMaxTimeoutMs,
    'group.consumer.min.session.timeout.ms': Math.max(shortestTimeoutMs, Math.min(45_000, learntMs, clientTimeoutMs)),
    'group.consumer.session.timeout.ms': clientTimeoutMs,
  }
}

/** Brings a group to rest, disturbs it once, and records all until it is at rest again. */
export async function play(
  question: Question,
  setup: Setup,
  scenario: ScenarioName,
  Loop: new (stage: Stage, namespace: string) => Operator = question.resource.spec.spares > 0
    ? Operator
    : ThriftyOperator,
): Promise<Played> {
  const { resource, partitions, assignor, leavesOnClose, clientTimeoutMs: sessionTimeoutMs } = question
  const { protocol } = resource.spec
  const state = { restoreMs: question.restoreTimeMs, onVolume: question.keepsState, warmsUp: assignor === 'stream' }
  const settings = settingsFor(question)
  const stage = new Stage(seeded(1), { protocol, partitions, assignor, leavesOnClose, state, settings })
  const { clock, broker } = stage
  const operator = setup === 'seatkeeper' ? new Loop(stage, resource.namespace) : undefined
  const status = (): Status | undefined => operator?.statuses.get(resource.name)
  // Without spares a sidecar changes nothing that a forecast shows.
  if (operator && resource.spec.spares > 0) stage.channel = new SoundChannel(clock, operator)
  stage.api.apply({ ...resource, spec: { ...resource.spec, groupId } })
  operator?.start()
  const comeToRest = async (): Promise<void> => {
    if (!(await clock.runUntil(() => stage.atRest, 30 * dayMs)))
      throw new Error(`The simulated ${scenario} never ended.`)
    await clock.run(1000)
  }

  let warm = false
  const timing = timingFor(question, scenario, () => warm)
  const template = {
    labelled: setup === 'seatkeeper',
    containers: [{ name: 'app', consumes: true }],
    identity: stage.channel ? 'none' : identities[setup],
    sessionTimeoutMs,
    threads: 1,
    timing,
  }
  for (const set of question.sets) stage.deploy({ ...set, ordered: false, minReadyMs: 0, template })
  await comeToRest()
  // Until the operator has seen the group at rest, and no longer takes its members for newcomers.
  await clock.run(10_000)
  for (const [index, set] of question.sets.entries()) stage.sets[index]?.edit(set)
  await comeToRest()
  warm = true

  const [earlier, before] = [broker.rebalances, status()]
  const timeline = new Timeline(partitions, clock.now)
  const unseated = new Set<string>()
  broker.ledger.reader = timeline
  broker.watchers.push(({ event, memberId = '' }) => {
    if (event === 'member-removed') unseated.add(broker.holderOf(memberId)?.host.podName ?? memberId)
  })
  disturbances[scenario](stage.sets, question)
  await comeToRest()
  return {
    rebalances: broker.rebalances - earlier,
    timeline,
    unseated: [...unseated],
    before,
    after: status(),
  }
}
