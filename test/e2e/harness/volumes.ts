import { execa } from 'execa'
import { NODES } from '../../lab/clusters/cluster.ts'
import { inLab } from '../../lab/places.ts'
import { kube, ref } from './kube.ts'

/** Room for a scale-up. */
const SPARE_VOLUMES = 2

/** The lab has no provisioner. This makes a directory on the node for each of a StatefulSet's claims, and binds it. */
export async function provideVolumes({ metadata: { namespace, name }, spec }: any) {
  for (const template of spec.volumeClaimTemplates ?? []) {
    template.spec.storageClassName = ''
    const claims = Array.from(
      { length: spec.replicas + SPARE_VOLUMES },
      (_, at) => `${template.metadata.name}-${name}-${at}`,
    )
    const pathOf = (claim: string) => `/var/lib/kubelet/volumes/${namespace}/${claim}`
    await execa`${inLab('on-node')} ${NODES[0]} mkdir --parents --mode=777 ${claims.map(pathOf)}`
    for (const claim of claims) {
      const volume = {
        capacity: template.spec.resources.requests,
        accessModes: template.spec.accessModes,
        hostPath: { path: pathOf(claim) },
        claimRef: { namespace, name: claim },
      }
      await kube.apply({ ...ref('PersistentVolume', undefined, `${namespace}-${claim}`), spec: volume })
    }
  }
}
