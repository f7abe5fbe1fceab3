import type { ContainerManifest, Handler, PodSpec } from './pod-manifest.ts'

const runScript = (script: string) => ({ exec: { command: ['/nodejs/bin/node', '-e', script] } })

export const sidecarHooks = (httpPort: number) => ({
  // The kubelet starts the app once postStart has returned. A startup probe would do as well, but a second later.
  postStart: runScript(`setTimeout(process.exit, 120000, 1)
const knock = () => net.connect(${httpPort}, '127.0.0.1', process.exit).on('error', () => setTimeout(knock, 20))
knock()`),
  // An httpGet hook would come from the node, and the sidecar takes this call only from inside the pod.
  preStop: runScript(`setTimeout(process.exit, 5000, 1)
http.get('http://127.0.0.1:${httpPort}/terminating', ({ statusCode }) => process.exit(statusCode === 200 ? 0 : 1))`),
})

const handoverPath = '/handed-over'

/** Keeps SIGTERM from the app until a spare has its seat. It takes at most a third of the pod's grace period. */
export function handoverHook({ terminationGracePeriodSeconds = 30 }: PodSpec, httpPort: number): Handler {
  const withinMs = Math.min(10_000, Math.floor((terminationGracePeriodSeconds * 1000) / 3))
  return { httpGet: { port: httpPort, path: `${handoverPath}?withinMs=${withinMs}` } }
}

export function withoutHandoverHook(container: ContainerManifest): ContainerManifest {
  const { preStop, ...lifecycle } = container.lifecycle ?? {}
  return preStop?.httpGet?.path?.startsWith(`${handoverPath}?withinMs=`) ? { ...container, lifecycle } : container
}
