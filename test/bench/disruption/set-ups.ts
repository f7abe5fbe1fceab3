import { sidecarHooks } from '../../../seats/admission/sidecar-hooks.ts'
import type { Variation } from '../../e2e/harness/manifests.ts'
import type { BenchApp } from '../apps.ts'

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
  ({ example }: BenchApp): Variation => ({
    seatkeeper: false,
    env: { KAFKA_SESSION_TIMEOUT_MS: timeoutMs },
    edit:
      example === 'kafkajs'
        ? addSidecar
        : ({ statefulSet }) => statefulSet.spec.template.spec.containers[0].env.push(podName),
  })

const TUNED_STREAMS = { LEAVE_ON_CLOSE: 'true', KAFKA_NUM_STANDBY_REPLICAS: 1 }

/** Each gives undefined for an app that cannot be set up that way. */
export const SET_UPS: Record<string, (app: BenchApp) => Variation | undefined> = {
  Dynamic: () => ({ seatkeeper: false }),
  'Dynamic, KIP-848': ({ example }) =>
    example === 'java' ? { seatkeeper: false, env: { KAFKA_GROUP_PROTOCOL: 'consumer' } } : undefined,
  'Dynamic, tuned': ({ example }) => ({
    seatkeeper: false,
    env: { KAFKA_HEARTBEAT_INTERVAL_MS: 500, ...(example === 'streams' && TUNED_STREAMS) },
  }),
  'Hand-set, 45 s': handSet(45_000),
  'Hand-set, 5 min': handSet(300_000),
  Seatkeeper: () => ({}),
  'With a spare': ({ example }) => (example === 'streams' ? undefined : { spec: { mode: 'Proxy', spares: 1 } }),
}
