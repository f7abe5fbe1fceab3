import { z } from 'zod'
import { api, longestName, specSchema } from '../seats/model/resource.ts'
import { matches } from '../seats/model/rule.ts'
import { statusSchema } from '../seats/model/status.ts'

type Schema = z.core.JSONSchema.JSONSchema

/** The API server refuses a value by quoting its `pattern`. A rule can say what is wanted instead. */
function explainPattern({ _zod: { def } }: z.core.$ZodType, schema: Schema): void {
  const check = def.checks?.find(({ _zod }) => _zod.def.check === 'string_format')
  const message = check?._zod.def.error?.(undefined as never)
  if (!schema.pattern || typeof message !== 'string') return
  const rules = (schema['x-kubernetes-validations'] ?? []) as object[]
  schema['x-kubernetes-validations'] = [{ rule: matches('self', schema.pattern), message }, ...rules]
  delete schema.pattern
}

/** A structural schema: the API server prunes unknown fields itself, and forbids saying so. */
function structural(schema: z.ZodType, optional: boolean): Schema {
  return z.toJSONSchema(schema, {
    target: 'openapi-3.0',
    io: 'input',
    override: ({ zodSchema, jsonSchema }) => {
      explainPattern(zodSchema, jsonSchema)
      if (jsonSchema.properties) delete jsonSchema.additionalProperties
      delete jsonSchema.propertyNames
      if (optional) delete jsonSchema.required
      if (jsonSchema.type === 'integer') jsonSchema.format = 'int64'
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER)
        Object.assign(jsonSchema, { minimum: undefined, maximum: undefined })
      if (jsonSchema['x-kubernetes-int-or-string']) delete jsonSchema.anyOf
      // The keys of a list map must be required.
      const keys = jsonSchema['x-kubernetes-list-map-keys']
      if (keys) Object.assign(jsonSchema.items ?? {}, { required: keys })
    },
  })
}

export const spec = structural(specSchema, false)
export const status = structural(statusSchema, true)

const ready = '.status.conditions[?(@.type=="Ready")]'

export const definition = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${api.plural}.${api.group}` },
  spec: {
    group: api.group,
    scope: 'Namespaced',
    names: {
      kind: api.kind,
      listKind: `${api.kind}List`,
      plural: api.plural,
      singular: 'consumergroup',
      shortNames: ['cg'],
    },
    versions: [
      {
        name: api.version,
        served: true,
        storage: true,
        subresources: { status: {} },
        additionalPrinterColumns: [
          { name: 'Group', type: 'string', jsonPath: '.spec.groupId' },
          { name: 'Mode', type: 'string', jsonPath: '.spec.mode' },
          { name: 'Ready', type: 'string', jsonPath: `${ready}.status` },
          { name: 'Reason', type: 'string', jsonPath: `${ready}.reason` },
          { name: 'Seated', type: 'string', jsonPath: '.status.seated' },
          { name: 'Spares', type: 'string', jsonPath: '.status.spares', priority: 1 },
          { name: 'Behind', type: 'integer', jsonPath: '.status.lag' },
          { name: 'Timeout', type: 'string', jsonPath: '.status.sessionTimeout' },
          { name: 'Rebalances', type: 'integer', jsonPath: '.status.rebalances' },
          { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
          { name: 'Message', type: 'string', jsonPath: `${ready}.message`, priority: 1 },
        ],
        schema: {
          openAPIV3Schema: {
            type: 'object',
            description: 'Makes the pods of StatefulSets static members of a Kafka consumer group.',
            required: ['spec'],
            'x-kubernetes-validations': [
              {
                rule: `self.metadata.name.size() <= ${longestName}`,
                message: `the name may have at most ${longestName} characters, as it becomes part of a readiness gate`,
              },
            ],
            properties: {
              apiVersion: { type: 'string', description: 'The versioned schema of this object.' },
              kind: { type: 'string', description: 'The kind of this object.' },
              metadata: { type: 'object' },
              spec,
              // Without a default, kstatus takes a resource that the operator has not seen yet for healthy.
              status: { ...status, default: { observedGeneration: -1 } },
            },
          },
        },
      },
    ],
  },
}
