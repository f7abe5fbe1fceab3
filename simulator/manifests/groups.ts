import { variableNames } from '../../seats/admission/variables.ts'
import { conflictOf, overlap } from '../../seats/model/claims.ts'
import { type Template, templateOf } from '../../seats/model/client-settings.ts'
import type { Resource } from '../../seats/model/resource.ts'
import { mostSeats } from '../../seats/model/resource.ts'
import { brokerFindings, groupMismatch, groupsInTemplates } from '../../seats/report/diagnoses/drift.ts'
import { workloadFindings } from '../../seats/report/diagnoses/setup.ts'
import { type Warning, warning } from '../forecast/advice.ts'
import type { Manifest } from './documents.ts'
import { type Fault, Refusal } from './fault.ts'
import type { Inventory } from './inventory.ts'
import { type ConsumerGroupObject, consumerGroup, statefulSet } from './schemas.ts'
import { faultAt, validate } from './validation.ts'
import { type Workload, workloadFromSeats, workloadOf } from './workloads.ts'
import type { Path } from './yaml.ts'

interface Declared {
  manifest: Manifest
  object: ConsumerGroupObject
  resource: Resource
}

/** A ConsumerGroup that the API server and the operator would both accept. */
export interface Group extends Declared {
  workloads: [Workload, ...Workload[]]
  templates: Template[]
  warnings: Warning[]
}

const mostGroups = 200

function declare(manifest: Manifest, index: number, inventory: Inventory, faults: Fault[]): Declared[] {
  const object = validate(consumerGroup, manifest, faults)
  if (!object) return []
  const { name, creationTimestamp = '' } = object.metadata
  // Those not yet applied are the youngest, in the order written.
  const createdAt = Date.parse(creationTimestamp) || Number.MAX_SAFE_INTEGER / 2 + index
  const namespace = inventory.namespaceOf(manifest)
  return [
    {
      manifest,
      object,
      resource: { name, namespace, uid: String(index), generation: 1, createdAt, spec: object.spec },
    },
  ]
}

/** Finds one of a group's StatefulSets, and asks the operator's own rules about it. */
function workloadFor(
  { manifest, object, resource }: Declared,
  name: string,
  inventory: Inventory,
  faults: Fault[],
): Workload[] {
  const { namespace, spec } = resource
  const written = inventory.find('StatefulSet', namespace, name)
  const set = written && validate(statefulSet, written, faults)
  if (written && !set) return []
  const workload = set ? workloadOf(set, inventory.autoscalerOf(namespace, name)) : workloadFromSeats(name, object)
  const findings = workloadFindings({
    resource: { ...resource, spec: { ...spec, statefulSets: [name] } },
    statefulSets: workload ? [workload.set] : [],
    deployments: inventory.find('Deployment', namespace, name) ? [name] : [],
  })
  const entry = ['spec', 'statefulSets', spec.statefulSets.indexOf(name)]
  const absent = `The input has no StatefulSet ${name} in the namespace ${namespace}. Pass its manifest too, or correct the name.`
  const places: Record<string, [Manifest, Path]> = {
    LabelMissing: [written ?? manifest, ['spec', 'template', 'metadata', 'labels']],
    ContainerMissing: [manifest, ['spec', 'containers']],
  }
  for (const { reason, message } of findings) {
    const [where, path] = places[reason] ?? [manifest, entry]
    faults.push(faultAt(where, path, reason === 'StatefulSetMissing' ? absent : message))
  }
  return workload ? [workload] : []
}

/** What the pod templates tell the app, and where that differs from the resource. */
function templatesOf(
  resource: Resource,
  workloads: Workload[],
  inventory: Inventory,
): Pick<Group, 'templates' | 'warnings'> {
  const { spec, namespace } = resource
  const wanted = { containers: spec.containers, also: variableNames(spec).bootstrapServers }
  const templates = workloads.map(({ set: { name }, variables }) =>
    templateOf({ name, variables }, wanted, inventory.sourcesIn(namespace)),
  )
  const others = groupsInTemplates(resource, templates)
  const warnings = [
    ...brokerFindings(resource, templates).map(({ reason, message }) => ({ reason, message })),
    ...warning(others.length, 'GroupMismatch', groupMismatch(others, resource)),
    ...workloads.flatMap((workload) => workload.warnings),
  ]
  return { templates, warnings }
}

/** Every group in the input, or a refusal with all that is wrong. */
export function groupsIn(inventory: Inventory, input: string): Group[] {
  const { length } = inventory.groups
  if (length === 0)
    throw new Refusal({
      file: input,
      message: 'there is no ConsumerGroup (seatkeeper.dev) in it. Pass one, with its StatefulSet.',
    })
  if (length > mostGroups)
    throw new Refusal({ file: input, message: `it has more than ${mostGroups} ConsumerGroups. Pass fewer at a time.` })
  const faults: Fault[] = []
  const declared = inventory.groups.flatMap((manifest, index) => declare(manifest, index, inventory, faults))
  const groups = declared.flatMap((group): Group[] => {
    const { manifest, resource } = group
    const overlapping = declared.map((other) => other.resource).filter((other) => overlap(resource, other))
    const conflict = conflictOf(resource, overlapping)
    if (conflict) faults.push(faultAt(manifest, ['spec'], conflict))
    const workloads = resource.spec.statefulSets.flatMap((name) => workloadFor(group, name, inventory, faults))
    if (workloads.reduce((sum, { set }) => sum + set.replicas, 0) > mostSeats)
      faults.push(
        faultAt(
          manifest,
          ['spec', 'statefulSets'],
          `have more than ${mostSeats} pods, which is the most for one ConsumerGroup. Scale down, or split the group.`,
        ),
      )
    const [first, ...rest] = workloads
    return first ? [{ ...group, workloads: [first, ...rest], ...templatesOf(resource, workloads, inventory) }] : []
  })
  if (faults.length > 0) throw new Refusal(...new Map(faults.map((fault) => [JSON.stringify(fault), fault])).values())
  return groups
}
