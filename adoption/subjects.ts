// Gets workloads, and the ConfigMaps and Secrets that they refer to, from manifests or from a cluster.
import { failedWith } from '../kubernetes/api.ts'
import { manifestsIn } from '../simulator/manifests/documents.ts'
import { type Fault, Refusal } from '../simulator/manifests/fault.ts'
import { Inventory } from '../simulator/manifests/inventory.ts'
import type { Source } from '../simulator/manifests/sources.ts'
import { metadataOf, validate } from '../simulator/manifests/validation.ts'
import type { Cluster } from '../status/cluster.ts'
import type { Subject } from './proposal.ts'
import { referencesOf, workloadSchema } from './workload.ts'

export interface Target {
  kind: 'StatefulSet' | 'Deployment'
  name: string
}

export function subjectsIn(sources: Source[], input: string, target?: Target, namespace?: string): Subject[] {
  const inventory = new Inventory(manifestsIn(sources), namespace)
  const manifests = inventory.workloads.filter(
    (each) => !target || (each.value.kind === target.kind && metadataOf(each).name === target.name),
  )
  if (manifests.length === 0) {
    const wanted = target ? `${target.kind} ${target.name}` : 'StatefulSet or Deployment'
    throw new Refusal({ file: input, message: `there is no ${wanted} in it. Pass the consumer's manifests.` })
  }
  const faults: Fault[] = []
  const subjects = manifests.flatMap((manifest) => {
    const workload = validate(workloadSchema, manifest, faults)
    return workload ? { workload, sources: inventory.sourcesIn(inventory.namespaceOf(manifest)) } : []
  })
  if (faults.length > 0) throw new Refusal(...faults)
  return subjects
}

export async function liveSubject(
  cluster: Pick<Cluster, 'read' | 'namespace'>,
  { kind, name }: Target,
): Promise<Subject> {
  const object = await cluster.read(kind === 'StatefulSet' ? 'statefulsets' : 'deployments', name)
  if (!object)
    throw new Error(`there is no ${kind} "${name}" in the namespace ${cluster.namespace}. Choose another with -n.`)
  const workload = workloadSchema.parse(object)
  const references = workload.spec.template.spec.containers.map((container) => referencesOf(container, workload))

  /** One that the user may not read is reported as unread. */
  async function dataOf(plural: 'configmaps' | 'secrets', names: string[]) {
    const read = (each: string) =>
      cluster
        .read<{ data?: Record<string, string> }>(plural, each)
        .catch((error) => (failedWith(error, 403) ? undefined : Promise.reject(error)))
    return new Map(
      await Promise.all([...new Set(names)].map(async (each) => [each, (await read(each))?.data] as const)),
    )
  }
  const [configMaps, secrets] = await Promise.all([
    dataOf(
      'configmaps',
      references.flatMap((each) => each.configMaps),
    ),
    dataOf(
      'secrets',
      references.flatMap((each) => each.secrets),
    ),
  ])
  const secretKeys = (each: string): string[] | undefined => secrets.get(each) && Object.keys(secrets.get(each) ?? {})
  return { workload, sources: { configMap: (each) => configMaps.get(each), secretKeys } }
}
