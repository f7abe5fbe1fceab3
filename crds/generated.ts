import { stringify } from 'yaml'
import type { z } from 'zod'
import { definition, spec, status } from './definition.ts'

type Schema = z.core.JSONSchema.JSONSchema

const itemsOf = (schema: Schema): Schema => (schema.items ?? schema) as Schema

function typeOf(schema: Schema): string {
  if (schema.enum) return schema.enum.map((value) => `\`${value}\``).join(', ')
  if (schema['x-kubernetes-int-or-string']) return 'quantity'
  if (schema.additionalProperties) return 'map of strings'
  return schema.type === 'array' ? `list of ${itemsOf(schema).type}s` : String(schema.type)
}

function defaultOf(schema: Schema, required: boolean): string {
  if (schema.default === undefined) return required ? 'required' : ''
  return schema.type === 'object' ? '' : `\`${schema.default}\``
}

function rows(parent: Schema, path: string, defaults: boolean): string[] {
  return Object.entries((parent.properties ?? {}) as Record<string, Schema>).flatMap(([name, field]) => [
    `| ${[`\`${path}${name}\``, typeOf(field), ...(defaults ? [defaultOf(field, parent.required?.includes(name) ?? false)] : []), field.description].join(' | ')} |`,
    ...rows(itemsOf(field), `${path}${name}${field.items ? '[]' : ''}.`, defaults),
  ])
}

const reference = `# ConsumerGroup fields

Generated from the schema by \`npm run generate\`. [The resource](resource.md) has examples and tasks.

## spec

Durations are written as \`45s\` or \`1m30s\`, from \`1s\` to \`1h\`.

| Field | Type | Default | Meaning |
|---|---|---|---|
${rows(spec, '', true).join('\n')}

## status

| Field | Type | Meaning |
|---|---|---|
${rows(status, '', false).join('\n')}
`

const manifest = `# Generated from seats/model/resource.ts and seats/model/status.ts by \`npm run generate\`.
${stringify(definition, { aliasDuplicateObjects: false, lineWidth: 0, version: '1.1' })}`

/** Every file that is made from the schema, by its path. */
export const generated: Record<string, string> = {
  'crds/seatkeeper.dev_consumergroups.yaml': manifest,
  'charts/seatkeeper/files/crd.yaml': manifest,
  'deploy/manifests/crd.yaml': manifest,
  'docs/fields.md': reference,
}
