import { formatPartitions } from '../../seats/model/partitions.ts'
import { statusSchema } from '../../seats/model/status.ts'
import { topic } from '../../simulator/group/broker.ts'
import type { History } from './history.ts'

export const conditionOf = ({ status }: History, wanted = 'Ready') =>
  status?.conditions.find(({ type }) => type === wanted)

export const consumersOf = ({ containers }) => containers.flatMap(({ app }) => app?.consumers ?? [])

/** Which pod really reads what. */
export const owners = ({ kubelets }: History) =>
  kubelets
    .map(
      (kubelet) =>
        `${kubelet.pod.name}=${formatPartitions(consumersOf(kubelet).map(({ reading }) => ({ [topic]: reading })))}`,
    )
    .sort()
    .join(' ')

/** Every container that should consume has all its threads running. */
export const isWhole = ({ containers, template }) =>
  containers.every(
    ({ spec, app }) => !spec.consumes || app?.consumers.filter(({ running }) => running).length === template.threads,
  )

function statusIsTrue(history: History) {
  const { status, seated, spares } = history
  const stateOf = (name) => (spares.some(({ pod }) => pod.name === name) ? 'Parked' : 'Seated')
  if (conditionOf(history)?.status !== 'True' || status.seats.some(({ pod, state }) => state !== stateOf(pod)))
    return false
  const told = status.seats
    .map(({ pod, partitions = '' }) => `${pod}=${partitions}`)
    .sort()
    .join(' ')
  return (
    told === owners(history) &&
    status.group?.state === history.stage.broker.observe().state &&
    status.group.members === history.stage.broker.unparked &&
    status.seated === `${seated.length}/${seated.length}` &&
    status.spares === (spares.length > 0 ? `${spares.length}/${spares.length}` : undefined)
  )
}

/** Once nothing disturbs it, every pod is injected and seated, no other member of ours is left, and status says so. */
export async function comeToRest(history: History) {
  const { stage } = history
  const rested = await history.runUntil(
    () =>
      stage.atRest &&
      stage.kubelets.every(isWhole) &&
      history.kubelets.every(({ pod }) => pod.instanceId) &&
      (!history.hadSpares ||
        stage.broker.consumers.size - stage.broker.unparked === history.spares.flatMap(consumersOf).length),
    400_000,
  )
  history.expect(rested, 'The group comes to rest', () => `${owners(history)} ${conditionOf(history)?.message}`)
  // Of several containers, the one that has crashed may have held the member. Only its session's end would show that.
  const lagMs = 6000 + (history.hasOneApp ? 0 : 27_000)
  const truthful = statusIsTrue(history) || (await history.runUntil(() => statusIsTrue(history), lagMs))
  history.expect(
    truthful,
    'Status at rest is true',
    () => `${conditionOf(history)?.reason} ${owners(history)} ${JSON.stringify(history.status)}`,
  )
  history.log(() => 'at rest')
}

/** Looking at a group never changes it, and a group at rest costs no writes. */
export async function stayQuiet(history: History) {
  const { witness, stage } = history
  const before = [witness.actions, stage.broker.rebalances]
  // Status may say for half a minute, give or take a poll at each end, that a kubelet could still report a restart.
  await history.run(41_000)
  before.push(witness.statusWrites)
  await history.run(11_000)
  const after = [witness.actions, stage.broker.rebalances, witness.statusWrites]
  history.expect(
    `${before}` === `${after}`,
    'A group at rest is left alone',
    () => `actions, rebalances, writes: ${before} became ${after}`,
  )
  history.expect(statusIsTrue(history), 'Status at rest stays true', () => JSON.stringify(history.status))
  const { error } = statusSchema.safeParse(history.status)
  history.expect(!error, 'Status fits its schema', () => error.message)
}
