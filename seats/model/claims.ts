import { digest } from './digest.ts'
import type { Resource } from './resource.ts'

const byAge = (a: Resource, b: Resource): number =>
  a.createdAt - b.createdAt || (`${a.namespace}/${a.name}` < `${b.namespace}/${b.name}` ? -1 : 1)

const sharedSet = (a: Resource, b: Resource): string | undefined =>
  a.namespace === b.namespace ? a.spec.statefulSets.find((name) => b.spec.statefulSets.includes(name)) : undefined

/** Whether two resources could be in each other's way. */
export const overlap = (a: Resource, b: Resource): boolean =>
  a.uid !== b.uid && (a.spec.groupId === b.spec.groupId || sharedSet(a, b) !== undefined)

function onOneCluster(a: Resource, b: Resource): boolean {
  const [first, second] = [a, b].map(({ status }) => status?.group?.kafkaClusterId)
  if (first !== undefined && second !== undefined) return first === second
  // A short host name means another Service in each namespace.
  return a.namespace === b.namespace && digest(a.spec.kafka) === digest(b.spec.kafka)
}

/** Ids that carry the namespace cannot collide, so such resources may share a group across namespaces. */
function claimOneGroup(a: Resource, b: Resource): boolean {
  if (a.spec.groupId !== b.spec.groupId || !onOneCluster(a, b)) return false
  return a.namespace === b.namespace || ![a, b].some(({ spec }) => spec.instanceIdTemplate.includes('{namespace}'))
}

function disagreement({ spec: a }: Resource, { spec: b }: Resource): string | undefined {
  if (a.mode !== b.mode) return 'mode'
  if (a.instanceIdTemplate !== b.instanceIdTemplate) return 'instanceIdTemplate'
  // A pod has one sidecar, and that has one upstream.
  return a.mode === 'Proxy' && digest(a.kafka) !== digest(b.kafka) ? 'kafka' : undefined
}

function clash(younger: Resource, older: Resource): string | undefined {
  const other = `The older ConsumerGroup ${older.namespace}/${older.name}`
  if (claimOneGroup(younger, older)) {
    const fix =
      younger.namespace === older.namespace
        ? 'List all StatefulSets in one resource and delete the other.'
        : 'Put {namespace} in instanceIdTemplate, so that their ids cannot collide.'
    return `${other} manages this group on this Kafka cluster. ${fix}`
  }
  const set = sharedSet(younger, older)
  const field = set && disagreement(younger, older)
  return field && `${other} also names the StatefulSet ${set}, with another spec.${field}. Make the two agree.`
}

/** Why this resource must stand back, if it must. The older wins, unless it has itself lost. */
export function conflictOf(resource: Resource, overlapping: Resource[]): string | undefined {
  const elders = overlapping.filter((other) => byAge(other, resource) < 0).sort(byAge)
  const winners: Resource[] = []
  for (const elder of elders) if (!winners.some((winner) => clash(elder, winner))) winners.push(elder)
  return winners.map((winner) => clash(resource, winner)).find((message) => message !== undefined)
}

/** The resources that a StatefulSet's pods are injected for, oldest first. */
export function claimantsOf(namespace: string, statefulSet: string, all: Resource[]): Resource[] {
  return all
    .filter((resource) => resource.namespace === namespace && resource.spec.statefulSets.includes(statefulSet))
    .filter(
      (resource) =>
        !conflictOf(
          resource,
          all.filter((other) => overlap(resource, other)),
        ),
    )
    .sort(byAge)
}
