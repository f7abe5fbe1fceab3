import { Api } from '../kubernetes/api.ts'
import { pathOf } from '../kubernetes/paths.ts'
import { openGates } from '../seats/decide/gates.ts'
import { enabledLabel } from '../seats/model/workload.ts'
import { podOf } from './kubernetes/views.ts'
import { openGate } from './kubernetes/writes.ts'

/** Opens every gate that is still shut, for when the operator is gone. Returns how many. */
export async function openAllGates(namespaces: string[]): Promise<number> {
  const api = new Api()
  let opened = 0
  for (const namespace of namespaces) {
    const { items } = await api.list(pathOf('pods', namespace), { labelSelector: `${enabledLabel}=true` }, podOf)
    for (const pod of items.filter((item) => item !== undefined))
      for (const resource of pod.shutGates)
        for (const action of openGates(resource, [pod], () => 'NotManaged'))
          opened += Number(await openGate(api, pod.namespace, resource, action))
  }
  return opened
}
