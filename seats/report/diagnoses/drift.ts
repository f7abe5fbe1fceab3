// Where the pods, their template and the spec no longer say the same.
import { injectionDigest } from '../../admission/injection.ts'
import { variableNames } from '../../admission/variables.ts'
import { addressesIn, isLoopback, type Template } from '../../model/client-settings.ts'
import type { Observed } from '../../model/context.ts'
import { some } from '../../model/notice.ts'
import type { Resource } from '../../model/resource.ts'
import type { World } from '../../model/world.ts'
import { namedSets } from '../../observe/roster.ts'
import type { Seat } from '../../observe/seats.ts'
import { isFailing } from '../../observe/situation.ts'
import { about, type Finding } from './finding.ts'

/** A Service has several names. */
function serviceOf(address: string, namespace: string): string {
  const [host = '', port] = address.toLowerCase().split(/:(?=\d+$)/)
  const name = host.replace(/\.svc(\..*)?$|\.$/, '')
  return `${name.endsWith(`.${namespace}`) ? name.slice(0, -namespace.length - 1) : name}:${port}`
}

/** In Proxy mode the sidecar's address replaces the template's, so the spec decides what the app reads. */
export function brokerFindings({ spec, namespace }: Resource, templates: Template[]): Finding[] {
  const wanted = spec.kafka.bootstrapServers
  if (!wanted) return []
  const replaced = variableNames(spec).bootstrapServers
  const isWanted = (address: string): boolean =>
    wanted.some((each) => serviceOf(each, namespace) === serviceOf(address, namespace))
  for (const { statefulSet, settings } of templates) {
    const lists = settings
      .filter(({ variable, kind }) => (spec.mode === 'Proxy' ? variable === replaced : kind === 'brokers'))
      .map(({ variable, value }) => ({
        variable,
        addresses: addressesIn(value.replaceAll('{namespace}', namespace)) ?? [],
      }))
      .filter(({ addresses }) => !addresses.every(isLoopback))
    const [first] = lists
    if (!first || lists.some(({ addresses }) => addresses.some(isWanted))) continue
    const effect =
      spec.mode === 'Proxy'
        ? "The sidecar connects to the spec's, so the template's is used only by a pod that misses injection."
        : "The app connects to the template's, and the operator looks at the spec's."
    const message = `${first.variable} in ${statefulSet} is ${some(first.addresses)}, and spec.kafka.bootstrapServers is ${some(wanted)}. ${effect} Change both together, and write them alike if they are one cluster.`
    return [{ reason: 'BrokerMismatch', severity: 'Warning', message }]
  }
  return []
}

/** The groups that the templates name, unless one of them is the spec's. */
export function groupsInTemplates({ spec }: Resource, templates: Template[]): string[] {
  return templates.flatMap(({ settings }) => {
    const named = settings.filter(({ kind }) => kind === 'group' || kind === 'applicationId')
    const sure = named.filter(({ value }) => !/\$[({]|\{(pod|ordinal|namespace)\}/.test(value))
    return sure.length < named.length || named.some(({ value }) => value === spec.groupId)
      ? []
      : sure.map(({ value }) => value)
  })
}

/** The groups that these pods, which have no member, are seen in. Failing that, those that their template names. */
export function otherGroupsOf(seats: Seat[], world: Observed): string[] {
  const { kafka, reports, resource, overlapping, templates = [] } = world
  const seen = seats.flatMap(({ pod }) => [
    ...(reports.get(pod?.uid ?? '')?.otherGroups ?? []),
    ...(kafka.groupsByBaseId?.get(pod?.instanceId ?? '') ?? []),
  ])
  const declared = [resource, ...overlapping].map(({ spec }) => spec.groupId)
  // An app whose other pods have joined this group simply has several.
  const others = kafka.members.length === 0 ? seen : []
  const groups = [...others, ...groupsInTemplates(resource, templates)].filter((group) => !declared.includes(group))
  return [...new Set(groups)].map((group) => group.slice(0, 120)).sort()
}

export const groupMismatch = (groups: string[], { spec }: World['resource']): string =>
  `The app is set to the group ${some(groups)}, and spec.groupId is ${spec.groupId}. Correct the app's setting, or create a ConsumerGroup for its group in place of this one.`

function outdatedFindings(seats: Seat[], world: Observed): Finding[] {
  const { name, spec } = world.resource
  if (namedSets(world).some(({ rolling }) => rolling)) return []
  const wanted = injectionDigest(spec)
  const outdated = seats.filter(
    ({ wantedBy, home, pod }) =>
      wantedBy?.labelled && home.staying && pod?.instanceId && pod.injections[name] !== wanted,
  )
  return about(
    outdated.map((seat) => seat.name),
    'Warning',
    'RestartNeeded',
    (pods) =>
      `The spec has changed since ${pods} started, and a pod takes it up only as it starts. Run: kubectl rollout restart statefulset/${outdated[0]?.wantedBy?.name}`,
  )
}

export function driftFindings(seats: Seat[], world: Observed): Finding[] {
  const { resource, templates = [] } = world
  // In Env mode, pods that join the group show that both addresses lead to one cluster.
  const doubted = resource.spec.mode === 'Proxy' || seats.some(({ situation }) => isFailing(situation))
  return [...(doubted ? brokerFindings(resource, templates) : []), ...outdatedFindings(seats, world)]
}
