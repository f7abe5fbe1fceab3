import { sidecarHooks } from '../../../seats/admission/sidecar-hooks.ts'
import type { Variation } from '../../e2e/harness/manifests.ts'

export const CLIENTS = {
  kafkajs: { example: 'kafkajs', env: {} },
  'Java, eager': { example: 'java', env: {} },
  'Java, cooperative': {
    example: 'java',
    env: { KAFKA_PARTITION_ASSIGNMENT_STRATEGY: 'org.apache.kafka.clients.consumer.CooperativeStickyAssignor' },
  },
}

export type Client = (typeof CLIENTS)[keyof typeof CLIENTS]

const podName = { name: 'KAFKA_GROUP_INSTANCE_ID', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } }

/** kafkajs ignores an instance id, so it gets the sidecar, set up by hand and with no operator behind it. */
function addSidecar({ resource, statefulSet }) {
  const { spec } = statefulSet.spec.template
  const [app] = spec.containers
  const upstream = app.env.find(({ name }) => name === 'KAFKA_BOOTSTRAP_SERVERS')
  const flags = [`--upstream=${upstream.value}`, `--group=${resource.spec.groupId}`, `--instance-id=$(${podName.name})`]
  upstream.value = '127.0.0.1:19092'
  spec.initContainers = [
    {
      name: 'seatkeeper',
      image: 'localhost/seatkeeper:lab',
      args: ['sidecar', '--http-port=19090', ...flags],
      env: [podName],
      restartPolicy: 'Always',
      lifecycle: sidecarHooks(19090),
      securityContext: app.securityContext,
    },
  ]
}

const handSet =
  (timeoutMs: number) =>
  ({ example, env }: Client): Variation => ({
    seatkeeper: false,
    env: { ...env, KAFKA_SESSION_TIMEOUT_MS: timeoutMs },
    edit:
      example === 'kafkajs'
        ? addSidecar
        : ({ statefulSet }) => statefulSet.spec.template.spec.containers[0].env.push(podName),
  })

export const SET_UPS: Record<string, (client: Client) => Variation> = {
  Dynamic: ({ env }) => ({ seatkeeper: false, env }),
  'Hand-set, 45 s': handSet(45_000),
  'Hand-set, 5 min': handSet(300_000),
  Seatkeeper: ({ env }) => ({ env }),
}
