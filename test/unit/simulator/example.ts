import { readFileSync } from 'node:fs'
import { parseAllDocuments } from 'yaml'
import { questionFor } from '../../../simulator/manifests/assumptions.ts'
import { readGroups } from '../../../simulator/manifests/simulate.ts'

export const example = readFileSync('examples/kafkajs/manifests.yaml', 'utf8')

/** The example's ConsumerGroup and StatefulSet, with fields of their specs replaced. */
export function objectsWith({ spec = {}, set = {} } = {}) {
  const objects = parseAllDocuments(example).map((document) => document.toJS())
  const [group, statefulSet] = ['ConsumerGroup', 'StatefulSet'].map((kind) =>
    objects.find((each) => each.kind === kind),
  )
  Object.assign(group.spec, spec)
  Object.assign(statefulSet.spec, { replicas: 6, podManagementPolicy: 'Parallel' }, set)
  return [group, statefulSet]
}

export const groupsOf = (input) =>
  readGroups([{ file: 'in.yaml', text: typeof input === 'string' ? input : JSON.stringify(input) }], 'in.yaml')

export const defaults = { stopTime: 3000, clientTimeout: 45_000 }

export const ask = (input, choices = {}) => questionFor(groupsOf(input)[0], { ...defaults, ...choices }).question
