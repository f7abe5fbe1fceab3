import type { Image } from '../images/catalogue.ts'
import type { Need } from '../needs.ts'

/** The second node is tainted, so it runs only the pods that ask for it, and tests may cut it off. */
export const NODES = ['seatkeeper-control-plane', 'seatkeeper-worker'] as const
export const SPARE_TAINT = { key: 'lab/spare', effect: 'NoSchedule' }

/** One way to have a cluster. */
export interface Cluster {
  /** What the machine must have, since `prepare` cannot install it. */
  needs(): Promise<Need[]>
  /** Installs what it lacks. Throws where it cannot work. */
  prepare(): Promise<void>
  /** Writes .lab/kubeconfig and the scripts, and returns the address at which pods reach `.lab/exec` commands. */
  up(): Promise<string>
  /** Removes only what `up` made. Safe after a failed `up`, and twice. */
  down(): Promise<void>
  build(image: Image, archive: string): Promise<void>
  restartApiServer(): Promise<void>
}

/** Many pods start at once, and tests cannot wait minutes for a backoff or for a node to be missed. */
export const KUBELET_TUNING = {
  maxPods: 200,
  kubeAPIQPS: 200,
  kubeAPIBurst: 400,
  eventRecordQPS: 200,
  nodeLeaseDurationSeconds: 12,
  featureGates: { KubeletCrashLoopBackOffMax: true },
  crashLoopBackOff: { maxContainerRestartPeriod: '5s' },
}

export const CONTROLLER_TUNING = {
  'kube-api-qps': '200',
  'kube-api-burst': '400',
  'node-monitor-period': '2s',
  'node-monitor-grace-period': '20s',
}
