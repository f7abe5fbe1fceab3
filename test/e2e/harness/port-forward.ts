import { execa } from 'execa'
import type { Reference } from './kube.ts'

/** Runs a kubectl command that serves on loopback until the signal aborts, and returns the port that it took. */
async function serving(args: string[], signal: AbortSignal) {
  const kubectl = execa('kubectl', args, { cancelSignal: signal, reject: false, buffer: { stdout: false } })
  const port = new Promise<number>((resolve) =>
    kubectl.stdout.on('data', (text) => resolve(Number(/127\.0\.0\.1:(\d+)/.exec(text)?.[1]))),
  )
  return Promise.race([port, kubectl.then(({ stderr }) => Promise.reject(new Error(stderr)))])
}

/** A loopback port that leads through the API server to a pod's. */
export const forwardPort = ({ metadata }: Reference, port: number, signal: AbortSignal) =>
  serving(
    ['port-forward', '--address=127.0.0.1', `--namespace=${metadata.namespace}`, metadata.name!, `:${port}`],
    signal,
  )

/** A loopback port at which the API server answers plain HTTP, for the paths that lead to pods' metrics. */
export const proxyMetrics = (signal: AbortSignal) =>
  serving(['proxy', '--port=0', '--accept-paths=/proxy/metrics$'], signal)
