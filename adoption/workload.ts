// The parts of a StatefulSet or Deployment that say how its app reaches Kafka.
import { z } from 'zod'
import { configMapsOf } from '../seats/model/environment.ts'
import { container } from '../simulator/manifests/schemas.ts'

const mostContainers = 100
const mostVolumes = 500

const words = z.array(z.coerce.string()).default([])
const items = z.array(z.object({ key: z.string(), path: z.string() })).optional()
const source = z.object({ name: z.string().optional(), secretName: z.string().optional(), items }).optional()
const sources = z.object({ configMap: source, secret: source })

export const workloadSchema = z.object({
  kind: z.string(),
  metadata: z.object({ name: z.string(), namespace: z.string().optional() }),
  spec: z.object({
    podManagementPolicy: z.string().optional(),
    template: z.object({
      metadata: z.object({ labels: z.record(z.string(), z.unknown()).default({}) }).prefault({}),
      spec: z.object({
        hostNetwork: z.boolean().optional(),
        os: z.object({ name: z.string() }).optional(),
        nodeSelector: z.record(z.string(), z.unknown()).default({}),
        containers: z
          .array(
            container.extend({
              command: words,
              args: words,
              volumeMounts: z
                .array(z.object({ name: z.string() }))
                .max(mostVolumes)
                .default([]),
            }),
          )
          .min(1)
          .max(mostContainers),
        volumes: z
          .array(
            sources.extend({
              name: z.string(),
              projected: z.object({ sources: z.array(sources).default([]) }).optional(),
            }),
          )
          .max(mostVolumes)
          .default([]),
      }),
    }),
  }),
})

export type Workload = z.output<typeof workloadSchema>
export type Container = Workload['spec']['template']['spec']['containers'][number]

export interface Mounted {
  name: string
  /** If only some of its keys are mounted. */
  keys?: string[]
}

export function mountedIn({ volumeMounts }: Container, { spec }: Workload, kind: 'configMap' | 'secret'): Mounted[] {
  const mounted = new Set(volumeMounts.map(({ name }) => name))
  return spec.template.spec.volumes
    .filter(({ name }) => mounted.has(name))
    .flatMap((volume) => [volume, ...(volume.projected?.sources ?? [])])
    .flatMap(({ [kind]: found }) =>
      found ? { name: found.secretName ?? found.name ?? '', keys: found.items?.map(({ key }) => key) } : [],
    )
}

/** The ConfigMaps and Secrets that a container's settings may be in. */
export function referencesOf(container: Container, workload: Workload): Record<'configMaps' | 'secrets', string[]> {
  const { env = [], envFrom = [] } = container
  const mounted = (kind: 'configMap' | 'secret'): string[] =>
    mountedIn(container, workload, kind).map(({ name }) => name)
  const secrets = [...envFrom.map(({ secretRef }) => secretRef), ...env.map(({ valueFrom }) => valueFrom?.secretKeyRef)]
  return {
    configMaps: [...new Set([...configMapsOf(container), ...mounted('configMap')])],
    secrets: [...new Set([...secrets.flatMap((each) => each?.name ?? []), ...mounted('secret')])],
  }
}
