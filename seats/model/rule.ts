import type { z } from 'zod'

/** A check that the schema's types cannot express, once for the API server and once for everything else. */
export interface Rule<T> {
  cel: string
  holds: (value: T) => boolean
  message: string
}

export function withRules<S extends z.ZodType>(schema: S, description: string, rules: Rule<z.output<S>>[]): S {
  return schema
    .superRefine((value, context) => {
      for (const { holds, message } of rules) if (!holds(value)) context.addIssue({ code: 'custom', message })
    })
    .meta({ description, 'x-kubernetes-validations': rules.map(({ cel, message }) => ({ rule: cel, message })) })
}

/** CEL reads a string as JSON does. */
export const matches = (field: string, pattern: string): string => `${field}.matches(${JSON.stringify(pattern)})`
