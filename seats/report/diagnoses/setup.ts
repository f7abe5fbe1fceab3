import type { Reinjection } from '../../decide/reinjection.ts'
import { conflictOf } from '../../model/claims.ts'
import { mostMembers, mostSeats } from '../../model/resource.ts'
import { appOf, enabledLabel } from '../../model/workload.ts'
import type { World } from '../../model/world.ts'
import { namedSets } from '../../observe/roster.ts'
import { about, type Finding } from './finding.ts'

/** These pass with no change to the resource, as when things are applied in any order. */
const passing = new Set(['BrokerUnreachable', 'SecretMissing', 'KubernetesUnreachable'])

function problemFindings({ problem }: World): Finding[] {
  return problem ? [{ ...problem, severity: passing.has(problem.reason) ? 'Waiting' : 'Stalled' }] : []
}

/** What is wrong between the resource and its StatefulSets. It needs no broker. */
export function workloadFindings(world: Pick<World, 'resource' | 'statefulSets' | 'deployments'>): Finding[] {
  const { spec } = world.resource
  const sets = namedSets(world)
  const absent = spec.statefulSets.filter((name) => !sets.some((set) => set.name === name))
  const appless = sets.filter(
    ({ containers }) =>
      appOf(
        containers.map((name) => ({ name })),
        spec.containers,
      ).length === 0,
  )
  return [
    ...about(
      absent.filter((name) => world.deployments.includes(name)),
      'Stalled',
      'NotAStatefulSet',
      (names) => `${names} is a Deployment, whose pods have no lasting identity. Run the consumer as a StatefulSet.`,
    ),
    ...about(
      absent.filter((name) => !world.deployments.includes(name)),
      'Waiting',
      'StatefulSetMissing',
      (names) => `The StatefulSet ${names} does not exist in this namespace. Create it, or correct spec.statefulSets.`,
    ),
    ...about(
      sets.filter(({ labelled }) => !labelled).map(({ name }) => name),
      'Stalled',
      'LabelMissing',
      (names) => `The pod template of ${names} has not opted in. Add the label ${enabledLabel}: "true" to it.`,
    ),
    ...about(
      appless.map(({ name }) => name),
      'Stalled',
      'ContainerMissing',
      (names) => `No container of ${names} is the app. Name one that it has in spec.containers.`,
    ),
  ]
}

export function injectionFindings({ missed, missedAgain }: Reinjection): Finding[] {
  if (missedAgain) {
    const message = `${missedAgain} was replaced and missed injection again, so the API server cannot reach the webhook. Check the operator's Service, network policies and firewall, then delete that pod.`
    return [{ reason: 'WebhookUnreachable', severity: 'Stalled', message }]
  }
  return about(
    missed,
    'Waiting',
    'InjectionMissed',
    (names) =>
      `${names} started without injection. Such pods are replaced one at a time, within the disruption budget, unless spec.suspend is set.`,
  )
}

function sidecarFindings({ pods }: World): Finding[] {
  const obstacle = pods.find(({ sidecarObstacle }) => sidecarObstacle)?.sidecarObstacle
  const names = pods.filter((pod) => obstacle && pod.sidecarObstacle === obstacle).map(({ name }) => name)
  return about(
    names.sort(),
    'Stalled',
    'NoSidecar',
    (some) => `${some} has no sidecar and is left as it is. ${obstacle}`,
  )
}

function protocolFindings({ kafka, resource: { spec } }: World): Finding[] {
  const mismatch = (message: string): Finding[] => [{ reason: 'ProtocolMismatch', severity: 'Stalled', message }]
  if (kafka?.protocol === 'Other')
    return mismatch(
      'This is a streams-protocol, share or Connect group, which Seatkeeper cannot manage. Correct spec.groupId, or run Kafka Streams with group.protocol=classic.',
    )
  if (!kafka?.members.length || kafka.protocol === spec.protocol) return []
  return mismatch(
    `The group uses the ${kafka.protocol} protocol and the spec says ${spec.protocol}. Set spec.protocol to ${kafka.protocol}, or change the app's group.protocol.`,
  )
}

export const setupFindings = (world: World): Finding[] => [
  ...protocolFindings(world),
  ...workloadFindings(world),
  ...problemFindings(world),
  ...sidecarFindings(world),
]

/** Why this resource must act on nothing, if it must. */
export function refusalOf(world: World): Finding | undefined {
  const conflict = conflictOf(world.resource, world.overlapping)
  if (conflict) return { reason: 'Conflict', severity: 'Stalled', message: conflict }
  const pods = namedSets(world).reduce((sum, { replicas }) => sum + replicas, 0)
  if (pods <= mostSeats && (world.kafka?.members.length ?? 0) <= mostMembers) return undefined
  const message = `One ConsumerGroup manages at most ${mostSeats} pods and ${mostMembers} members. Scale down, or split the group.`
  return { reason: 'TooManyPods', severity: 'Stalled', message }
}
