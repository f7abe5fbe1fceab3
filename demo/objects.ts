import type { StoredResource } from '../reconciler/ports.ts'
import { injectionDigest } from '../seats/admission/injection.ts'
import { sidecarName } from '../seats/admission/sidecar-container.ts'
import type { Resource } from '../seats/model/resource.ts'
import type { Container, Pod, StatefulSet } from '../seats/model/workload.ts'

/** What an API server would hold for one StatefulSet whose pods are local processes. */
export class Objects {
  resources: StoredResource[]
  statefulSet: StatefulSet
  readonly pods = new Map<number, Pod>()
  /** The StatefulSet, a pod or a spec has changed. */
  onChange = (): void => {}

  constructor(name: string, resources: Resource[]) {
    this.resources = resources.map((resource) => ({ ...resource, version: '0' }))
    const plain = { deleting: false, ordered: false, rolling: false, labelled: true }
    this.statefulSet = { name, start: 0, replicas: 0, partition: 0, minReadyMs: 0, containers: ['app'], ...plain }
  }

  scale(replicas: number): void {
    this.statefulSet = { ...this.statefulSet, replicas }
    this.onChange()
  }

  /** Returns the new version, unless the resource is no longer at the given one. */
  update(name: string, version: string, change: Partial<Resource>): string | undefined {
    const at = this.resources.findIndex((each) => each.name === name && each.version === version)
    const stored = this.resources[at]
    if (!stored) return undefined
    this.resources[at] = { ...stored, ...change, version: String(Number(version) + 1) }
    if (change.spec) this.onChange()
    return this.resources[at].version
  }

  /** An injected pod whose sidecar runs, and whose app is yet to start. */
  createPod(
    ordinal: number,
    { uid, instanceId, sessionTimeoutMs }: Pick<Pod, 'uid' | 'instanceId' | 'sessionTimeoutMs'>,
  ): void {
    this.pods.set(ordinal, {
      name: `${this.statefulSet.name}-${ordinal}`,
      uid,
      createdAt: Date.now(),
      finished: false,
      unschedulable: false,
      ready: false,
      labelled: true,
      instanceId,
      sessionTimeoutMs,
      injections: Object.fromEntries(this.resources.map(({ name, spec }) => [name, injectionDigest(spec)])),
      shutGates: this.resources.map(({ name }) => name),
      containers: [{ name: 'app', state: 'waiting', reason: 'PodInitializing', runs: 0 }],
      initContainers: [{ name: sidecarName, state: 'running', runs: 1 }],
    })
    this.onChange()
  }

  setApp(ordinal: number, state: Container['state'], reason?: string): void {
    const runs = (this.pods.get(ordinal)?.containers[0]?.runs ?? 0) + Number(state === 'running')
    this.#change(ordinal, { containers: [{ name: 'app', state, reason, runs }] })
  }

  markDeleted(ordinal: number): void {
    this.#change(ordinal, { deletedAt: Date.now(), ready: false })
  }

  removePod(ordinal: number): void {
    this.pods.delete(ordinal)
    this.onChange()
  }

  openGate(resource: string, uid: string): boolean {
    const [ordinal, pod] = [...this.pods].find(([, each]) => each.uid === uid) ?? []
    if (ordinal === undefined || !pod) return false
    const shutGates = pod.shutGates.filter((gate) => gate !== resource)
    this.#change(ordinal, { shutGates, ready: shutGates.length === 0 })
    return true
  }

  #change(ordinal: number, change: Partial<Pod>): void {
    const pod = this.pods.get(ordinal)
    if (pod) this.pods.set(ordinal, { ...pod, ...change })
    this.onChange()
  }
}
