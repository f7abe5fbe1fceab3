// What sidecars and the operator show of the channel between them.
import { call, kube, pathOf, ref } from './kube.ts'
import { leaseHolder, metricOf } from './leader.ts'
import { RELEASE } from './operator.ts'
import type { Scenario } from './scenario.ts'
import { until } from './until.ts'

export const CHANNEL = { host: `${RELEASE}.${RELEASE}.svc`, port: 9444 }

const leadersMetric = async (series: string) =>
  metricOf(await kube.get(ref('Pod', RELEASE, await leaseHolder())), series)

/** Waits until the leader counts so many of the app's running sidecars as reporting, and so many as not. */
export function untilReporting({ namespace }: Scenario, reporting: number, silent = 0) {
  const count = (value: boolean) =>
    leadersMetric(`seatkeeper_sidecars{namespace="${namespace}",consumergroup="app",reporting="${value}"}`)
  return until(
    `${reporting} sidecars that report and ${silent} that do not`,
    async () => (await count(true)) === reporting && (await count(false)) === silent,
  )
}

/** A token for the pod's service account, as the kubelet would ask for one. */
export async function tokenFor({ metadata }: any, spec: object): Promise<string> {
  const path = `${pathOf(ref('ServiceAccount', metadata.namespace, 'default'))}/token`
  return (await call(path, { method: 'POST', body: { spec } })).status.token
}
export const boundTo = ({ metadata: { name, uid } }: any) => ({
  boundObjectRef: { apiVersion: 'v1', kind: 'Pod', name, uid },
})
