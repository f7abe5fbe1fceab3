import { execa } from 'execa'
import type { Status } from '../../../seats/model/status.ts'
import { inLab } from '../../lab/places.ts'
import { kube, type Reference, ref } from './kube.ts'
import { type Manifests, setVariables } from './manifests.ts'
import type { Scenario } from './scenario.ts'
import { until } from './until.ts'
import { provideVolumes } from './volumes.ts'

export const isReady = (pod: any) =>
  !pod.metadata.deletionTimestamp &&
  pod.status.conditions?.some(({ type, status }: any) => type === 'Ready' && status === 'True') === true

export const instanceIdOf = (pod: any): string | undefined => pod.metadata.annotations?.['seatkeeper.dev/instance-id']

export const timeoutOf = (pod: any) => Number(pod.metadata.annotations['seatkeeper.dev/session-timeout-ms'])

/** Signals a container's process from its node, as the kernel would. By default the first container's. */
export async function signalContainer({ metadata }: Reference, signal: string, container?: string) {
  // A sidecar can tell the operator of a new run's join before the kubelet has reported that run.
  const { spec, containerID } = await until(`a running container in ${metadata.name}`, async () => {
    const { spec, status } = await kube.get(ref('Pod', metadata.namespace, metadata.name))
    const statuses = [...status.containerStatuses, ...(status.initContainerStatuses ?? [])]
    const { state, containerID } = statuses.find(({ name }) => name === (container ?? spec.containers[0].name))
    return state.running && { spec, containerID }
  })
  const id = containerID.replace('containerd://', '')
  await execa`${inLab('on-node')} ${spec.nodeName} ctr --namespace k8s.io tasks kill --signal ${signal} ${id}`
}

/** One StatefulSet and the ConsumerGroup of the same name. Getters read a watch's copy, which may lag a moment. */
export class App {
  name: string
  manifests: Manifests
  #scenario: Scenario
  #generation = 0

  constructor(scenario: Scenario, manifests: Manifests) {
    this.name = manifests.statefulSet.metadata.name
    this.manifests = manifests
    this.#scenario = scenario
  }

  get statefulSet() {
    return this.#scenario.statefulSets.get(this.name)
  }

  /** Whether the StatefulSet has been created and not deleted. */
  get exists() {
    return this.#generation > 0
  }

  /** Undefined until the operator has written one. */
  get status(): Status | undefined {
    const status = this.#scenario.resources.get(this.name)?.status
    return status?.conditions && status
  }

  get pods() {
    return this.#scenario.pods.all().filter((pod) => pod.metadata.labels?.app === this.name)
  }

  /** How many of its pods are no spares. */
  get seats() {
    const { spares = 0 } = this.#scenario.resources.get(this.name)?.spec ?? {}
    return Math.min(this.pods.length, Math.max(1, this.pods.length - spares))
  }

  pod(ordinal: number) {
    return this.#scenario.pods.get(`${this.name}-${ordinal}`)
  }

  /** The app container's processes for one ordinal, oldest first. */
  runs(ordinal: number) {
    const { name } = this.manifests.statefulSet.spec.template.spec.containers[0]
    return this.#scenario.output.runs.filter((run) => run.pod === `${this.name}-${ordinal}` && run.container === name)
  }

  /** When the ordinal's latest process printed its last word, which is just before its exit. */
  async stoppedAt(ordinal: number) {
    const lastWord = () =>
      this.runs(ordinal)
        .at(-1)!
        .lines.find(({ fields }) => fields.event === 'stopped')
    return (await until(`${this.name}-${ordinal} to stop`, lastWord)).at
  }

  condition(type = 'Ready') {
    return this.status?.conditions.find((condition) => condition.type === type)
  }

  untilReady() {
    return until(`${this.name} to be Ready`, () => this.condition()?.status === 'True')
  }

  untilDiagnosed(reason: string) {
    return until(`the diagnosis ${reason}`, () => this.status?.diagnoses.find((found) => found.reason === reason))
  }

  async createResource() {
    await kube.apply(this.manifests.resource)
    await until(`the operator to see ${this.name}`, () => this.status)
  }

  async createStatefulSet() {
    await kube.apply(this.manifests.budget)
    await provideVolumes(this.manifests.statefulSet)
    this.#generation = (await kube.apply(this.manifests.statefulSet)).metadata.generation
  }

  async deleteStatefulSet() {
    await kube.delete(this.manifests.statefulSet)
    this.#generation = 0
  }

  /** Merges into the StatefulSet's spec. Like scale, restart and editTemplate, it does not wait. */
  async patch(spec: unknown) {
    this.#generation = (await kube.patch(this.manifests.statefulSet, { spec })).metadata.generation
  }

  scale(replicas: number) {
    return this.patch({ replicas })
  }

  /** What `kubectl rollout restart` does. */
  restart() {
    const annotations = { 'kubectl.kubernetes.io/restartedAt': new Date().toISOString() }
    return this.patch({ template: { metadata: { annotations } } })
  }

  /** To remove a label or another field, set it to null. */
  async editTemplate(edit: (template: any) => void) {
    const { template } = (await kube.get(this.manifests.statefulSet)).spec
    edit(template)
    await this.patch({ template })
  }

  setVariables(variables: Record<string, string | number>) {
    return this.editTemplate((template) => setVariables(template.spec.containers[0], variables))
  }

  /** Merges into the ConsumerGroup's spec, and waits until the operator has seen it. */
  async configure(spec: unknown) {
    const { generation } = (await kube.patch(this.manifests.resource, { spec })).metadata
    await until('the new spec to be observed', () => this.status!.observedGeneration >= generation)
  }

  /** Waits for exactly the wanted pods, each Ready and of the latest revision. */
  rolledOut(deadlineMs = 420_000) {
    const done = () => {
      const { spec, status } = this.statefulSet
      const current = (pod: any) => pod.metadata.labels['controller-revision-hash'] === status.updateRevision
      return (
        status.observedGeneration >= this.#generation &&
        this.pods.length === spec.replicas &&
        this.pods.every((pod) => isReady(pod) && current(pod))
      )
    }
    return until(`${this.name} to roll out`, done, { deadlineMs })
  }

  /** Deletes or evicts pods at once, and waits until they are gone. */
  async replace(ordinals: number[], how: 'delete' | 'evict' = 'delete') {
    const pods = ordinals.map((ordinal) => this.pod(ordinal))
    const remove = (pod: any) => until(`leave to ${how} ${pod.metadata.name}`, () => kube[how](pod))
    await Promise.all(pods.map(remove))
    const stillThere = ({ metadata }: any) => this.pods.some((pod) => pod.metadata.uid === metadata.uid)
    await until('the old pods to go', () => !pods.some(stillThere))
  }

  signal(ordinal: number, signal: string, container?: string) {
    return signalContainer(ref('Pod', this.#scenario.namespace, `${this.name}-${ordinal}`), signal, container)
  }
}
