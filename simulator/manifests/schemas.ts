// What the API server checks of the objects that a forecast reads. The rest of a pod template is not looked at.
import { z } from 'zod'
import { api, apiVersion, longestName, specSchema } from '../../seats/model/resource.ts'

const count = z.int().min(0)
const unread = z.unknown().optional()
const labels = z.record(z.string(), z.string())
const namePattern = /^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/
const name = z.string().regex(namePattern, 'must be a Kubernetes name: lower-case letters, digits, "-" and "."')

const metadata = z.looseObject({
  name: name.max(longestName),
  namespace: name.max(63).or(z.literal('')).optional(),
  labels: labels.optional(),
  annotations: labels.optional(),
  creationTimestamp: z.string().optional(),
})

/** What the operator has learnt. Another version of it may have written more, or less. */
const learnt = z.object({
  sessionTimeoutMs: count.optional(),
  effectiveSessionTimeoutMs: count.optional(),
  sizing: z.object({ samplesMs: z.array(count).max(1000).optional() }).optional(),
  group: z.object({ partitions: count.optional(), assignor: z.string().optional() }).optional(),
  seats: z.array(z.object({ pod: z.string(), state: z.string().optional() })).optional(),
})

export const consumerGroup = z.strictObject({
  apiVersion: z.literal(apiVersion),
  kind: z.literal(api.kind),
  metadata,
  spec: specSchema,
  status: learnt.optional(),
})

const named = z.object({ name: z.string().optional() })
const keyReference = named.extend({ key: z.string() }).optional()
const valueFrom = z.object({
  configMapKeyRef: keyReference,
  secretKeyRef: keyReference,
  fieldRef: z.object({ fieldPath: z.string() }).optional(),
})

export const container = z.looseObject({
  name,
  env: z
    .array(z.object({ name: z.string(), value: z.string().optional(), valueFrom: valueFrom.optional() }))
    .optional(),
  envFrom: z
    .array(z.object({ prefix: z.string().optional(), configMapRef: named.optional(), secretRef: named.optional() }))
    .optional(),
  readinessProbe: z.looseObject({ periodSeconds: count.optional() }).optional(),
})

const share = z.union(
  [z.int().min(1), z.string().regex(/^(100|[1-9]\d?)%$/)],
  'must be at least 1, or a share such as "25%"',
)

const statefulSetSpec = z.strictObject({
  replicas: count.optional(),
  ordinals: z.strictObject({ start: z.int32().min(0).optional() }).optional(),
  podManagementPolicy: z.enum(['OrderedReady', 'Parallel']).optional(),
  minReadySeconds: count.optional(),
  updateStrategy: z
    .strictObject({
      type: z.enum(['RollingUpdate', 'OnDelete']).optional(),
      rollingUpdate: z.strictObject({ partition: count.optional(), maxUnavailable: share.optional() }).optional(),
    })
    .optional(),
  selector: z.strictObject({ matchLabels: labels.optional(), matchExpressions: unread }),
  template: z.strictObject({
    metadata: z.looseObject({ labels, annotations: labels.optional() }),
    spec: z.looseObject({ containers: z.array(container).min(1) }),
  }),
  serviceName: unread,
  revisionHistoryLimit: unread,
  volumeClaimTemplates: z.array(z.unknown()).optional(),
  persistentVolumeClaimRetentionPolicy: unread,
})

export const statefulSet = z.strictObject({
  apiVersion: z.literal('apps/v1'),
  kind: z.literal('StatefulSet'),
  metadata,
  spec: statefulSetSpec.superRefine(({ selector, template }, context) => {
    for (const [key, value] of Object.entries(selector.matchLabels ?? {}))
      if (template.metadata.labels[key] !== value)
        context.addIssue({
          code: 'custom',
          path: ['template', 'metadata', 'labels'],
          message: `must match spec.selector: add ${key}: ${value}`,
        })
  }),
  status: unread,
})

const target = z.object({ name: z.string(), kind: z.string().optional() })

/** A HorizontalPodAutoscaler, or KEDA's ScaledObject, with the defaults of each. */
export const autoscaler = z.union([
  z
    .object({ scaleTargetRef: target, minReplicas: count.default(1), maxReplicas: count })
    .transform((spec) => ({ target: spec.scaleTargetRef, min: spec.minReplicas, max: spec.maxReplicas })),
  z
    .object({ scaleTargetRef: target, minReplicaCount: count.default(0), maxReplicaCount: count.default(100) })
    .transform((spec) => ({ target: spec.scaleTargetRef, min: spec.minReplicaCount, max: spec.maxReplicaCount })),
])

export type ConsumerGroupObject = z.output<typeof consumerGroup>
export type StatefulSetObject = z.output<typeof statefulSet>
export type Autoscaler = z.output<typeof autoscaler>
