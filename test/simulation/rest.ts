import { formatPartitions } from '../../seats/model/partitions.ts'
import { statusSchema } from '../../seats/model/status.ts'
import { topic } from '../../simulator/group/broker.ts'
import type { History } from './history.ts'

export const conditionOf = ({ status }: History, wanted = 'Ready') =>
  status?.conditions.find(({ type }) => type === wanted)

const readBy = ({ app }) => app?.consumers.map(({ reading }) => ({ [topic]: reading })) ?? []

/** Which pod really reads what. */
export const owners = ({ kubelets }: History) =>
  kubelets
    .map((kubelet) => `${kubelet.pod.name}=${formatPartitions(readBy(kubelet))}`)
    .sort()
    .join(' ')

const isWhole = ({ app, template, pod }) =>
  pod.instanceId !== undefined && app?.consumers.filter(({ running }) => running).length === template.threads

function statusIsTrue(history: History) {
  const { status, kubelets } = history
  if (!status || status.group?.state !== history.stage.broker.observe().state) return false
  const told = status.seats
    .map(({ pod, partitions = '' }) => `${pod}=${partitions}`)
    .sort()
    .join(' ')
  return (
    told === owners(history) &&
    status.group.members === history.stage.broker.consumers.size &&
    status.seated === `${kubelets.length}/${kubelets.length}` &&
    status.seats.every(({ state }) => state === 'Seated') &&
    (conditionOf(history).status === 'True' || history.excuses?.includes(conditionOf(history).reason))
  )
}

/** Once nothing disturbs it, every pod is injected and seated, no other member of ours is left, and status says so. */
export async function comeToRest(history: History) {
  const { stage } = history
  const rested = await stage.clock.runUntil(
    () => history.kubelets.every(isWhole) && stage.kubelets.every(({ app }) => app?.consumers.length) && stage.atRest,
    240_000,
  )
  history.expect(rested, 'The group comes to rest', () => `${owners(history)} ${conditionOf(history)?.message}`)
  const truthful = statusIsTrue(history) || (await stage.clock.runUntil(() => statusIsTrue(history), 6000))
  history.expect(truthful, 'Status at rest is true', () => `${owners(history)} ${JSON.stringify(history.status)}`)
  history.log(() => 'at rest')
}

/** Looking at a group never changes it, and a group at rest costs no writes. */
export async function stayQuiet(history: History) {
  const { witness, stage } = history
  await history.run(6000)
  const before = [witness.actions, stage.broker.rebalances, 0]
  witness.countsWrites = true
  await history.run(11_000)
  const after = [witness.actions, stage.broker.rebalances, witness.statusWrites]
  history.expect(
    `${before}` === `${after}`,
    'A group at rest is left alone',
    () => `actions, rebalances, writes: ${before} became ${after}`,
  )
  const { error } = statusSchema.safeParse(history.status)
  history.expect(!error, 'Status fits its schema', () => error.message)
}
