import { execa } from 'execa'
import { call, kube, pathOf, ref } from './kube.ts'
import type { Scenario } from './scenario.ts'
import { until } from './until.ts'

const RBAC = 'rbac.authorization.k8s.io'

/** A service account whose only rights are these, in the scenario's namespace. */
export async function accountWith({ namespace }: Scenario, name: string, rules: any[]) {
  const [metadata, apiVersion] = [{ namespace, name }, `${RBAC}/v1`]
  const account = await kube.create(ref('ServiceAccount', namespace, name))
  await kube.create({ apiVersion, kind: 'Role', metadata, rules })
  const binding = {
    roleRef: { apiGroup: RBAC, kind: 'Role', name },
    subjects: [{ kind: 'ServiceAccount', ...metadata }],
  }
  await kube.create({ apiVersion, kind: 'RoleBinding', metadata, ...binding })
  const user = `system:serviceaccount:${namespace}:${name}`
  const [{ verbs, resources }] = rules
  await until(
    `the rights of ${name}`,
    () => execa`kubectl auth can-i ${verbs[0]} ${resources[0]} --as ${user} --namespace ${namespace}`,
  )
  const token = async () =>
    (await call(`${pathOf(account)}/token`, { method: 'POST', body: { spec: {} } })).status.token
  return { user, token }
}
