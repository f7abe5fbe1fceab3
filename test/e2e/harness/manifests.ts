import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseAllDocuments } from 'yaml'
import { NODES, SPARE_TAINT } from '../../lab/clusters/cluster.ts'
import { JVM_FLAGS } from '../../lab/kafka/index.ts'
import { ROOT } from '../../lab/places.ts'
import { WHOLE_MATRIX } from '../../matrix/rows.ts'
import { preload } from './preload.ts'

export interface Manifests {
  resource: any
  statefulSet: any
  budget: any
}

export interface Variation {
  /** Of the StatefulSet, the ConsumerGroup and the budget. */
  name?: string
  replicas?: number
  policy?: 'Parallel' | 'OrderedReady'
  /** Replaces fields of the ConsumerGroup's spec. */
  spec?: Record<string, unknown>
  /** In place of the example's own. */
  image?: string
  /** Added to the app's variables. */
  env?: Record<string, string | number>
  /** False leaves out the label and the ConsumerGroup. */
  seatkeeper?: boolean
  /** Runs the pods on the node that tests may cut off. */
  onSpareNode?: boolean
  /** The app's process starts this long after its pod. */
  startDelaySeconds?: number
  /** Any other change. */
  edit?(manifests: Manifests): void
}

export const ENABLED = 'seatkeeper.dev/enabled'

const FRUGAL_JAVA = {
  JAVA_TOOL_OPTIONS: [...JVM_FLAGS, '-Xmx96m', '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn'].join(' '),
  KAFKA_ENABLE_METRICS_PUSH: 'false',
  KAFKA_METRIC_REPORTERS: '',
}

/** An init container that only takes time. The lab's kafkajs image has Node. */
const delay = (seconds: number, securityContext: unknown) => ({
  name: 'delay',
  image: 'localhost/kafkajs-consumer:lab',
  command: ['node', '-e', `process.on('SIGTERM', () => process.exit()); setTimeout(() => {}, ${seconds * 1000})`],
  securityContext,
})

export function setVariables(container: any, variables: Record<string, string | number>) {
  const kept = container.env.filter(({ name }: any) => !(name in variables))
  container.env = [...kept, ...Object.entries(variables).map(([name, value]) => ({ name, value: String(value) }))]
}

/** The manifests of examples/EXAMPLE, moved to a scenario's namespace, group and topic. */
export function manifestsOf(
  example: string,
  { namespace, groupId, topic }: { namespace: string; groupId: string; topic: string },
  { name = 'app', replicas = 2, policy, spec, env, seatkeeper = true, ...variation }: Variation = {},
): Manifests {
  const source = readFileSync(join(ROOT, 'examples', example, 'manifests.yaml'), 'utf8')
  const objects = parseAllDocuments(source).map((document) => document.toJS())
  const [resource, statefulSet, budget] = ['ConsumerGroup', 'StatefulSet', 'PodDisruptionBudget'].map((kind) =>
    Object.assign(
      objects.find((object) => object.kind === kind),
      { metadata: { name, namespace } },
    ),
  )
  const selector = { matchLabels: { app: name } }
  const { metadata, spec: pod } = statefulSet.spec.template
  Object.assign(resource.spec, { groupId, statefulSets: [name] }, spec)
  Object.assign(statefulSet.spec, { replicas, selector }, policy && { podManagementPolicy: policy })
  budget.spec.selector = selector
  metadata.labels.app = name
  if (!seatkeeper) delete metadata.labels[ENABLED]

  const [app] = pod.containers
  app.image = variation.image ?? app.image
  const groupVariable = example === 'streams' ? 'KAFKA_APPLICATION_ID' : 'KAFKA_GROUP_ID'
  setVariables(app, { [groupVariable]: groupId, TOPICS: topic, ...FRUGAL_JAVA, ...preload(), ...env })
  if (variation.startDelaySeconds) pod.initContainers = [delay(variation.startDelaySeconds, app.securityContext)]
  if (variation.onSpareNode) {
    Object.assign(pod, { nodeSelector: { 'kubernetes.io/hostname': NODES[1] }, tolerations: [SPARE_TAINT] })
  }
  variation.edit?.({ resource, statefulSet, budget })
  return { resource, statefulSet, budget }
}

/** For a scenario that does not turn on the client. `make test` plays it with one example, and `make test-e2e` with both. */
export const eitherExample = (always: 'kafkajs' | 'java') => (WHOLE_MATRIX ? ['kafkajs', 'java'] : [always])
