import { expect, test } from 'vitest'
import { api, apiVersion } from '../../seats/model/resource.ts'
import { argoHealth } from '../support/argocd.ts'
import { conditions, snapshot } from '../support/snapshots.ts'

const object = (changes) => ({ apiVersion, kind: api.kind, ...snapshot(changes).object })

test.each([
  ['Ready', 'Seated', 'Healthy'],
  ['Reconciling', 'Restarting', 'Progressing'],
  ['Stalled', 'NotStatic', 'Degraded'],
  ['Reconciling', 'StatefulSetMissing', 'Healthy'],
  ['Stalled', 'NotAStatefulSet', 'Healthy'],
  ['Stalled', 'LabelMissing', 'Healthy'],
  ['Stalled', 'ContainerMissing', 'Healthy'],
])('%s with the reason %s is %s in Argo CD, with its message', async (holding, reason, status) => {
  const message = 'Cause, and "fix".'
  expect(await argoHealth(object({ conditions: conditions(holding, reason, message) }))).toEqual({ status, message })
})

test.each([
  ['no status', { ...object({}), status: undefined }],
  ["the CRD's default status", { ...object({}), status: { observedGeneration: -1 } }],
  ['a Ready status of an earlier spec', object({ observedGeneration: 0 })],
])('%s is Progressing', async (_, resource) => {
  expect((await argoHealth(resource)).status).toBe('Progressing')
})
